"""Getting valid answers from a model: stored ones first, then requests with retries."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

from council.errors import CallError, ConfigError, TooLongError
from council.hashing import digest
from council.inference import faults
from council.inference.answers import AnswerStore
from council.inference.asks import Answer, Ask, Call, Usage
from council.inference.offsets import without_offset
from council.inference.pool import LONG_PAUSE, ModelPool
from council.inference.replies import Completion, parse_choice
from council.inference.routing import Priority
from council.inference.server import Server
from council.settings import Sampling

# The most attempts that a call may lose to each kind of failure. An outage uses up few: the pool
# ejects a server that fails for everyone, and calls then wait for it.
_MOST_FAILURES = {
    faults.TimedOutError: 2,
    faults.InvalidReplyError: 3,
    faults.ServerFaultError: 5,
    faults.BusyError: 8,
    faults.UnavailableError: 20,
}
# A seed is block * _BLOCK + the sample's index, which is how servers number the choices of one
# request. So two samples never share a seed, and each retry takes a block that is new.
_BLOCK = 128
_FIRST_BLOCKS = 2**23
_RETRY_TEMPERATURE = 0.3


class ProbabilitiesUnavailableError(Exception):
    """The model gives no token probabilities, so the caller should sample the classic way."""


@dataclass
class Client:
    """What the conversations of one scan share."""

    store: AnswerStore
    seed: int
    sampling: Sampling | None
    spent: Counter[str] = field(default_factory=Counter)
    """Requests, and the tokens that servers reported, failed attempts included."""
    needed: Counter[str] | None = None
    """If set, it counts the tokens of the answers that were used, whoever paid for them."""
    failed_keys: set[str] = field(default_factory=set)
    retry_blocks: "count[int]" = field(default_factory=lambda: count(random.randrange(2**22)))

    def sampling_for(self, model: ModelPool) -> Sampling:
        return self.sampling or (
            "classic" if "logprobs" in model.dialect.refused else "probability"
        )


class Conversation:
    """Asks that share a prompt prefix. They keep to one server, which has that prefix cached."""

    def __init__(
        self, client: Client, model: ModelPool, priority: Priority, prefix: str, weight: int = 1
    ) -> None:
        """`weight` is how many of the server's places it takes."""
        self._weight = weight
        self.model = model
        self.sampling = client.sampling_for(model)
        self._client = client
        self._priority = priority
        self._prefix = hash(prefix)
        self._server: Server | None = None
        self._failed_on: Server | None = None
        self._label, self._offsets = model.label, model.offsets

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._leave_server()

    async def ask(self, ask: Ask) -> Answer:
        (answer,) = await self.draw(ask, 1)
        if offset := self._offsets.get(ask.question_key):
            answer.probabilities = without_offset(answer.probabilities, offset)
        return answer

    async def draw(self, ask: Ask, samples: int) -> list[Answer]:
        """So many valid answers, each stored as it arrives. Only missing ones are requested."""
        model, store = self.model, self._client.store
        self._label, self._offsets = model.label, model.offsets
        own = (model.own.extra_body, model.own.thinking_tokens)
        key = digest(model.weights, self._label, *own, self._client.seed, ask.key)
        answers = {at: store.get(f"{key}/{at}") if ask.cached else None for at in range(samples)}
        failures: Counter[type[Exception]] = Counter()
        while missing := [index for index, answer in answers.items() if answer is None]:
            if model.label != self._label:  # It fell back to JSON, which has answers of its own.
                return await self.draw(ask, samples)
            together = len(missing) == samples and "n" not in self.model.dialect.refused
            try:
                await self._attempt(
                    ask, key, missing if together else missing[:1], answers, failures
                )
                failures.clear()
            except faults.AttemptError as error:
                await self._recover(error, key, failures)
        self._client.failed_keys.discard(key)
        drawn = [answer for answer in answers.values() if answer]
        if (needed := self._client.needed) is not None and ask.cached:
            for answer in drawn:
                needed.update(answer.call.model_dump(include=set(Usage.model_fields)))
        return drawn

    async def _attempt(
        self,
        ask: Ask,
        key: str,
        indexes: list[int],
        answers: dict[int, Answer | None],
        failures: Counter[type[Exception]],
    ) -> None:
        model, dialect = self.model, self.model.dialect
        self._refuse_overlong(ask)
        server = await self._take_server()
        self._require_probabilities(ask)
        if model.label != self._label:
            raise faults.AdaptedError("the form of its replies has changed")
        retried = key in self._client.failed_keys
        block = (
            _FIRST_BLOCKS + next(self._client.retry_blocks)
            if retried
            else int(key, 16) % _FIRST_BLOCKS
        )
        seed = block * _BLOCK + indexes[0]
        temperature = (
            max(ask.temperature, _RETRY_TEMPERATURE)
            if failures[faults.InvalidReplyError]
            else ask.temperature
        )
        room = 2 ** failures[faults.TruncatedReplyError]
        body = dialect.body(model.name, ask, seed, len(indexes), temperature, room)
        seconds = model.deadline(failures[faults.TimedOutError])
        try:
            completion, latency = await self._send(server, body, seconds)
            if completion.spent_on_thinking and dialect.allow_thinking(body):
                raise faults.AdaptedError("the model thinks before it answers")
            await model.guard.check(
                body, completion.usage.prompt_tokens, lambda other: self._resend(server, other)
            )
            if len(completion.choices) < len(indexes):
                dialect.refuse("n")
            invalid = None
            choices = list(zip(indexes, completion.choices, strict=False))
            for offset, (index, choice) in enumerate(choices):
                try:
                    parsed = parse_choice(choice, ask, body)
                except faults.InvalidReplyError as error:
                    invalid = error
                    continue
                # The choices of one request share its tokens, so that sums stay right.
                share = {name: (total + offset) // len(choices) for name, total in completion.usage}
                call = Call(
                    model=model.name, seed=seed + offset, latency_ms=latency * 1000, **share
                )
                answer = answers[index] = Answer(**parsed._asdict(), call=call)
                dialect.note_success(body)
                model.note_success(server, ask, latency)
                if ask.cached:
                    await self._client.store.put(f"{key}/{index}", answer)
            if invalid:
                raise invalid
        except faults.AttemptError as error:
            if isinstance(error, faults.NoProbabilitiesError):
                dialect.note_missing_logprobs()
            if not isinstance(error, faults.AdaptedError):
                model.note_failure(server, error, seconds)
            raise

    async def _recover(
        self, error: faults.AttemptError, key: str, failures: Counter[type[Exception]]
    ) -> None:
        """Count a failed attempt and get ready for the next, or give up."""
        unsettled = "logprobs" not in self.model.dialect.accepted
        if isinstance(error, faults.AdaptedError) or (
            isinstance(error, faults.NoProbabilitiesError) and unsettled
        ):
            return
        failures.update(kind for kind in type(error).__mro__ if issubclass(kind, Exception))
        # One hiccup of a server keeps the seed, so that it does not change the answer.
        if isinstance(error, faults.InvalidReplyError) or failures[faults.AttemptError] > 1:
            self._client.failed_keys.add(key)
        if any(failures[kind] >= most for kind, most in _MOST_FAILURES.items()):
            raise CallError(f"{error}, on the last of {failures[faults.AttemptError]} attempts")
        if not isinstance(error, faults.InvalidReplyError):
            self._failed_on = self._server
            self._leave_server()
            backoff = min(0.05 * 2 ** min(failures[faults.AttemptError], 10), 2)
            asked = error.retry_after if isinstance(error, faults.BusyError) else 0
            await asyncio.sleep(max(backoff * random.uniform(0.5, 1), min(asked, LONG_PAUSE)))

    async def _send(
        self, server: Server, body: dict[str, Any], seconds: float
    ) -> tuple[Completion, float]:
        await self.model.keep_to_rate()
        self._client.spent["requests"] += 1
        started = time.monotonic()
        completion = await server.complete(body, self.model.dialect, seconds)
        self._client.spent.update(dict(completion.usage))
        return completion, time.monotonic() - started

    async def _resend(self, server: Server, body: dict[str, Any]) -> Completion:
        return (await self._send(server, body, self.model.timeout))[0]

    async def _take_server(self) -> Server:
        if self._server and self._server.trouble:
            self._leave_server()
        if self._server is None:
            self._server = await self.model.acquire(
                self._priority, self._prefix, self._weight, self._failed_on
            )
        return self._server

    def _leave_server(self) -> None:
        if self._server:
            server, self._server = self._server, None
            self.model.router.release(server, self._weight)

    def _refuse_overlong(self, ask: Ask) -> None:
        """Refuse what cannot fit under any tokenizer. Closer cases are the server's to tell."""
        context = self.model.context
        if context and len(text := ask.text) > context and len(text.split()) > context:
            raise TooLongError(
                f"the prompt is longer than the model's context of {context:,} tokens"
            )

    def _require_probabilities(self, ask: Ask) -> None:
        if ask.options and "logprobs" in self.model.dialect.refused:
            if self._client.sampling is None:
                raise ProbabilitiesUnavailableError
            raise ConfigError(
                f"{self.model.name} gives no token probabilities at its endpoint. "
                "Pass --sampling classic, or leave --sampling out."
            )
