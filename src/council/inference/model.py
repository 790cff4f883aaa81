"""The one interface between council and a language model."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from council.errors import CallError, ConfigError
from council.inference.requests import Messages, ModelRequest, ModelResponse
from council.settings import Sampling

if TYPE_CHECKING:
    from council.inference.server import Server

Generated = ModelResponse | CallError


@dataclass
class ModelProfile:
    """What a model can do. A pool narrows it when its servers refuse something."""

    probabilities: bool = True
    """It gives the probability of each option."""
    plain: bool = False
    """It can be held to a bare word or sentence, which costs fewer tokens than JSON."""
    samples: bool = True
    """It draws several samples of one request together."""
    tools: bool = False
    """It makes tool calls of its own. Otherwise it is given the tools as a choice."""
    batches: bool = False
    """It answers different requests together, so they need not take turns."""
    prompts: bool = False
    """One call can hold several prompts, if they want the same kind of reply."""
    context: int | None = None
    billions: float | None = None
    """Of parameters, where that is known."""
    capacity: int = 16
    """How many requests it can work on at once."""

    def calls(self, requests: Sequence[ModelRequest]) -> Iterator[list[ModelRequest]]:
        """Runs of requests that one call can answer."""
        group: list[ModelRequest] = []
        for request in requests:
            if group and not self._can_follow(group[-1], request):
                yield group
                group = []
            group.append(request)
        yield from filter(None, [group])

    def _can_follow(self, one: ModelRequest, other: ModelRequest) -> bool:
        if one.key == other.key:
            return self.samples and other.sample == one.sample + 1
        # A batch has one seed, so nothing in it may depend on that.
        is_greedy = not (one.temperature or other.temperature)
        are_words = self.prompts and is_greedy and one.is_one_word and other.is_one_word
        return are_words and sorted(one.options) == sorted(other.options)


@dataclass(eq=False)
class ServerLease:
    """Keeps requests that follow one another on the server that has their prefix cached.

    A pool fills it with the first request. A model that has no servers can ignore it.
    """

    priority: tuple[int, ...] = ()
    """Lower ones are served first."""
    prefix: str = ""
    heavy: bool = False
    """Its prompts are several times the usual size."""
    server: "Server | None" = None
    failed_on: "Server | None" = None
    give_back: Callable[[], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        give_back, self.give_back, self.server = self.give_back, None, None
        if give_back:
            give_back()


class Model(ABC):
    """A language model: a pool of servers, an engine in this process, or a layer around another.

    A request with `options` wants their `probabilities`, and any other a `reply` of its shape.

    ```python
    class Mine(Model):
        async def generate(self, requests, lease=None):
            return [ModelResponse(reply=..., probabilities=..., call=...) for one in requests]

    council.evaluate(records, model=Mine("mine", ModelProfile()))
    ```
    """

    def __init__(self, name: str, profile: ModelProfile, identity: str | None = None) -> None:
        self.name = name
        self.profile = profile
        self.identity = identity or name
        """Changes with whatever is known to change its answers, such as its weights' path."""
        self.spent: Counter[str] = Counter()
        """Requests and tokens, failed attempts included."""

    @abstractmethod
    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        """For each request in order, a valid response or why there is none.

        An `AttemptError` is tried again. Raise only what must stop the whole scan.
        """

    async def answers(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[ModelResponse]:
        """As `generate`, but the first failure is raised."""
        responses = []
        for generated in await self.generate(requests, lease):
            if isinstance(generated, CallError):
                raise generated
            responses.append(generated)
        return responses

    async def answer(
        self, request: ModelRequest, lease: ServerLease | None = None
    ) -> ModelResponse:
        return (await self.answers([request], lease))[0]

    async def count_tokens(self, messages: Messages) -> int | None:
        """A prompt's length, if that can be had without running the model."""
        return None

    @property
    def is_starved(self) -> bool:
        """It has room, and nothing waits for it, so a scan should begin a further batch."""
        return False

    def unused_servers(self) -> list[ServerLease]:
        """A lease on each server that has not answered yet, so that it can be probed too."""
        return []

    async def close(self) -> None:  # noqa: B027
        """Let go of connections and memory."""

    def sampling(self, wanted: Sampling | None) -> Sampling:
        """The user's choice, or else the best that it allows."""
        if wanted == "probability" and not self.profile.probabilities:
            raise ConfigError(
                f"{self.name} gives no token probabilities at its endpoint. "
                "Pass --sampling classic, or leave --sampling out."
            )
        return wanted or ("probability" if self.profile.probabilities else "classic")


class WrapperModel(Model):
    """A layer around a model, such as the cache. All that it does not override is the inner one's."""

    def __init__(self, wrapped: Model) -> None:
        super().__init__(wrapped.name, wrapped.profile, wrapped.identity)
        self.wrapped = wrapped
        self.spent = wrapped.spent

    async def count_tokens(self, messages: Messages) -> int | None:
        return await self.wrapped.count_tokens(messages)

    @property
    def is_starved(self) -> bool:
        return self.wrapped.is_starved
