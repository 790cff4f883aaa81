"""Trying a server with real requests, for `council doctor`."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from council.errors import CouncilError, TooLongError
from council.inference import faults
from council.inference.asks import Ask, Reply, choice
from council.inference.dialect import Dialect
from council.inference.endpoints import Endpoint, Served
from council.inference.replies import Completion, parse_choice
from council.inference.server import Server
from council.inference.truncation import TruncationGuard
from council.settings import ModelSettings

SMALLEST_CONTEXT = 2048


class Check(NamedTuple):
    target: str
    check: str
    result: Literal["ok", "note", "failed"]
    detail: str


class _Unguessable(Reply):
    word: Literal["quillwort"]


# The prompt does not hint at the schema, so only a server that enforces it can pass.
SCHEMA_TEST = Ask("doctor_schema", "You are brief.", "Say hello.", _Unguessable, 0.7, 48)
_LOGPROBS_TEST = choice(
    "doctor_logprobs", "You are brief.", "Is water wet? Answer yes or no.", "answer", ("yes", "no")
)


class Trial:
    def __init__(
        self, endpoint: Endpoint, served: Served, own: ModelSettings, seconds: float
    ) -> None:
        self.server = Server(endpoint, 1, seconds)
        self.dialect = Dialect(own, served, lambda _: None)
        self._model = served.name
        self._seconds = seconds

    def body(self, ask: Ask, count: int = 1) -> dict[str, Any]:
        return self.dialect.body(self._model, ask, 1, count, ask.temperature, 1)

    async def send(self, body: dict[str, Any]) -> Completion:
        return await self.server.complete(body, self.dialect, self._seconds)

    async def require_valid(self, ask: Ask) -> None:
        parse_choice((await self.ask(ask)).choices[0], ask, self.body(ask))

    async def ask(self, ask: Ask, count: int = 1) -> Completion:
        """Adapts to what the server refuses, as a scan would."""
        while True:
            body = self.body(ask, count)
            try:
                completion = await self.send(body)
            except faults.AdaptedError:
                continue
            if not (completion.spent_on_thinking and self.dialect.allow_thinking(body)):
                return completion


async def examine(
    endpoint: Endpoint, own: ModelSettings, seconds: float, embedded: Served | None = None
) -> list[Check]:
    target = "embedded engine" if embedded else endpoint.url
    try:
        served = embedded or await endpoint.served(own.model)
    except faults.UnavailableError as error:
        return [
            Check(target, "reachable", "failed", f"{error}. Start the server, or correct the URL.")
        ]
    except CouncilError as error:
        return [Check(target, "model", "failed", str(error))]
    checks = [Check(target, "reachable", "ok", ""), Check(target, "model", "ok", served.name)]
    trial = Trial(endpoint, served, own, seconds)
    try:
        async with aclosing(_abilities(trial, served)) as abilities:
            async for check in abilities:
                checks.append(check._replace(target=target))
    except faults.AttemptError as error:
        checks.append(
            Check(target, "completion", "failed", f"{error}. Read its log, and restart it.")
        )
    except CouncilError as error:
        checks.append(Check(target, "completion", "failed", str(error)))
    finally:
        await trial.server.close()
    return checks


async def _abilities(trial: Trial, served: Served) -> AsyncGenerator[Check, None]:
    try:
        await trial.require_valid(SCHEMA_TEST)
        yield Check("", "schema", "ok", "enforced")
    except faults.InvalidReplyError:
        fix = "Upgrade the server, or turn its structured output on; `council pool up` sets the flags."
        yield Check("", "schema", "failed", f"Replies are not held to their JSON schema. {fix}")
    yield await _context(trial, served)
    if len((await trial.ask(SCHEMA_TEST, count=2)).choices) == 2:
        yield Check("", "n", "ok", "several samples a request")
    else:
        yield Check(
            "", "n", "note", "Not supported. Classic sampling will send one request a sample."
        )
    try:
        await trial.require_valid(_LOGPROBS_TEST)
        yield Check("", "logprobs", "ok", "probability sampling")
    except faults.InvalidReplyError:
        fix = "vLLM and llama.cpp give them."
        yield Check("", "logprobs", "note", f"None usable, so scans need classic sampling. {fix}")


async def _context(trial: Trial, served: Served) -> Check:
    if served.context:
        if served.context >= SMALLEST_CONTEXT:
            return Check("", "context", "ok", f"{served.context:,} tokens")
        fix = f"Serve it with at least {SMALLEST_CONTEXT:,} (--max-model-len for vLLM, -c for llama.cpp)."
        return Check("", "context", "failed", f"Only {served.context:,} tokens. {fix}")
    long = replace(SCHEMA_TEST, user="word " * 6000 + SCHEMA_TEST.user)
    try:
        counted = (await trial.ask(long)).usage.prompt_tokens
    except TooLongError:
        return Check("", "context", "note", "Under 6,000 tokens. Set `context` in council.toml.")
    if not counted:
        detail = (
            "With no token counts, a cut prompt would go unnoticed. Set `context` in council.toml."
        )
        return Check("", "context", "note", detail)
    try:
        await TruncationGuard(trusted=False).check(trial.body(long), counted, trial.send)
    except TooLongError as error:
        return Check("", "context", "failed", f"Of 6,000 tokens, {error}.")
    return Check("", "context", "ok", "not stated, but 6,000 tokens fit")
