"""A model on OpenAI-compatible servers."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from aiolimiter import AsyncLimiter

from council.errors import CallError, RefusedError, TooLongError
from council.hashing import digest
from council.inference import faults
from council.inference.batching import BatchingClient
from council.inference.clients import ChatClient, Client
from council.inference.encoder import ChatEncoder, is_batch
from council.inference.endpoints import Endpoint, ModelInfo
from council.inference.health import Health
from council.inference.loop import gather
from council.inference.model import Generated, Model, ModelProfile, ServerLease
from council.inference.option_tokens import OptionTokens
from council.inference.replies import Completion, parse_choice
from council.inference.requests import Call, Messages, ModelRequest, ModelResponse
from council.inference.routing import Router
from council.inference.server import Server
from council.inference.truncation import TruncationGuard
from council.settings import ModelSettings, Settings

# Earlier ones take batches too, but then do not say how many tokens were cached.
_VLLM_WITH_BATCHES = (0, 36)


class ServerPool(Model):
    """The servers of one model. Each request gets one attempt, on the server that suits it best."""

    def __init__(
        self,
        info: ModelInfo,
        endpoints: list[Endpoint],
        own: ModelSettings,
        settings: Settings,
        warn: Callable[[str], None],
    ) -> None:
        ceiling = own.max_concurrency or min(info.slots or 10**6, settings.max_concurrency)
        self._rate = None
        if own.requests_per_minute:  # More at once than this would only queue for their turn.
            ceiling = min(ceiling, max(4, int(own.requests_per_minute / 4)))
            self._rate = AsyncLimiter(1, 60 / own.requests_per_minute)
        embedded, provider = info.engine == "embedded", endpoints[0].provider
        profile = ModelProfile(
            probabilities=provider not in ("anthropic", "mistral"),
            plain=embedded or (info.grammars and not own.thinking_tokens and not info.must_think),
            samples=not embedded and not provider,
            tools=not embedded,
            prompts=info.version >= _VLLM_WITH_BATCHES and bool(info.context),
            context=own.context or info.context,
            billions=info.billions,
            capacity=ceiling * len(endpoints),
        )
        identity = digest(info.identity, own.extra_body, own.thinking_tokens)[:16]
        super().__init__(info.name, profile, identity)
        self.router = Router(
            [
                Server(at, _client(at, info.name, own, profile), ceiling, settings.timeout)
                for at in endpoints
            ]
        )
        self.health = Health(info.name, self.router, settings, self._try_out, warn)
        self._encoder = ChatEncoder(own, info, profile, warn)
        self._guard = TruncationGuard(
            trusted=bool(info.context) or provider not in (None, "ollama")
        )
        self._option_tokens = OptionTokens(info.name)
        self._timeout = settings.timeout
        self._tokeniser = endpoints[0] if info.engine == "vllm" else None

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        if lease:
            return await self._draw(requests, lease)
        calls = self.profile.calls(requests)
        return [one for own in await gather(map(self._on_its_own, calls)) for one in own]

    async def count_tokens(self, messages: Messages) -> int | None:
        return len(await self._tokeniser.tokens(self.name, messages)) if self._tokeniser else None

    @property
    def is_starved(self) -> bool:
        return self.router.is_starved

    def unused_servers(self) -> list[ServerLease]:
        unused = (one for one in self.router.servers if not (one.last_success or one.trouble))
        return [ServerLease(server=server) for server in unused]

    async def close(self) -> None:
        await self.health.close()
        for server in self.router.servers:
            await server.close()

    async def _on_its_own(self, requests: list[ModelRequest]) -> list[Generated]:
        with ServerLease(prefix=requests[0].messages[0].content) as lease:
            return await self._draw(requests, lease)

    async def _draw(self, requests: Sequence[ModelRequest], lease: ServerLease) -> list[Generated]:
        """Learning what a server lacks is no failure, so that takes further calls here."""
        drawn: list[Generated] = []
        while missing := requests[len(drawn) :]:
            asked = next(self.profile.calls(missing))
            # A server numbers the seeds of one prompt's samples itself.
            if asked[0].key == asked[-1].key and asked[-1].seed - asked[0].seed != len(asked) - 1:
                asked = asked[:1]
            try:
                with suppress(faults.AdaptedError):
                    drawn += await self._attempt(asked, lease)
            except CallError as error:
                drawn += [error] * len(asked)
        return drawn

    async def _attempt(self, requests: list[ModelRequest], lease: ServerLease) -> list[Generated]:
        request, profile = requests[0], self.profile
        for one in requests:
            self._refuse_overlong(one)
        if lease.server is None or lease.server.trouble:
            lease.release()
            self.health.require_up()
            await self.router.acquire(lease)
        if (request.plain and not profile.plain) or (request.options and not profile.probabilities):
            raise faults.ProfileChangedError
        server = lease.server
        assert server is not None
        tokens: list[int] = []
        if self._encoder.wants_tokens(request):
            tokens = await self._option_tokens.of(request.options, server.endpoint)
        body = self._encoder.body(requests, tokens)
        seconds = self.health.deadline(request.time_outs)
        try:
            completion, latency = await self._send(server, body, seconds)
            if not tokens and completion.spent_on_thinking and self._encoder.allow_thinking(body):
                raise faults.AdaptedError("the model thinks before it answers")
            await self._guard.check(body, completion, lambda other: self._resend(server, other))
        except faults.AdaptedError:
            raise
        except faults.AttemptError as error:
            self.health.note_failure(server, error, seconds)
            lease.failed_on = server
            lease.release()
            raise
        if is_batch(body) and len(completion.choices) != len(requests):
            profile.prompts = False  # It cannot be told which answer is whose.
            return []
        if len(completion.choices) < len(requests):
            self._encoder.refuse("n")
        drawn = self._read(requests, completion, latency, constrained=not tokens)
        if invalid := next((one for one in drawn if isinstance(one, faults.AttemptError)), None):
            if self._encoder.doubts_tokens(body):
                return []
            self.health.note_failure(server, invalid, seconds)
            if isinstance(invalid, faults.NoProbabilitiesError) and self._encoder.doubts_logprobs():
                return []
        if any(isinstance(one, ModelResponse) for one in drawn):
            self._encoder.note_success(body)
            self.health.note_success(server, request, latency)
        return drawn

    def _read(
        self,
        requests: list[ModelRequest],
        completion: Completion,
        latency: float,
        constrained: bool,
    ) -> list[Generated]:
        drawn: list[Generated] = []
        for at, (request, choice) in enumerate(zip(requests, completion.choices, strict=False)):
            share = completion.part(at, at + 1).usage
            call = Call(model=self.name, seed=request.seed, latency_ms=latency * 1000, **share)
            try:
                drawn.append(ModelResponse(**parse_choice(choice, request, constrained), call=call))
            except (faults.InvalidReplyError, RefusedError) as error:
                drawn.append(error)
        return drawn

    async def _send(
        self, server: Server, body: dict[str, Any], seconds: float
    ) -> tuple[Completion, float]:
        if self._rate:
            await self._rate.acquire()
        self.spent["requests"] += len(body["messages"]) if is_batch(body) else 1
        started = time.monotonic()
        completion = await server.complete(body, self._encoder, seconds)
        self.spent.update(completion.usage)
        return completion, time.monotonic() - started

    async def _resend(self, server: Server, body: dict[str, Any]) -> Completion:
        return (await self._send(server, body, self._timeout))[0]

    async def _try_out(self, server: Server, request: ModelRequest, seconds: float) -> None:
        """A real completion, past the router: vLLM's /health stays green when its engine hangs."""
        await server.endpoint.describe(self.name)  # llama.cpp would answer for any model's name.
        body = self._encoder.body([request])
        parse_choice((await self._send(server, body, seconds))[0].choices[0], request)

    def _refuse_overlong(self, request: ModelRequest) -> None:
        """Refuse what cannot fit under any tokenizer. Closer cases are the server's to tell."""
        context = self.profile.context
        if context and len(text := request.text) > context and len(text.split()) > context:
            raise TooLongError(
                f"the prompt is longer than the model's context of {context:,} tokens"
            )


def _client(endpoint: Endpoint, name: str, own: ModelSettings, profile: ModelProfile) -> Client:
    if not endpoint.provider:
        return BatchingClient(ChatClient(endpoint), profile)
    from council.inference.hosted import HostedClient  # It takes a second to import.

    return HostedClient(endpoint, name, own)
