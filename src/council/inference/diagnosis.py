"""Trying servers with real requests, for `council doctor` and `council pool status`."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import httpx

from council.engines.metrics import Load, parse_metrics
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
_STATUS_SECONDS = 15
_RATE_SECONDS = 2


class Check(NamedTuple):
    target: str
    check: str
    result: Literal["ok", "note", "failed"]
    detail: str


class _Unguessable(Reply):
    word: Literal["quillwort"]


# The prompt does not hint at the schema, so only a server that enforces it can pass.
_SCHEMA_TEST = Ask("doctor_schema", "You are brief.", "Say hello.", _Unguessable, 0.7, 48)
_LOGPROBS_TEST = choice(
    "doctor_logprobs", "You are brief.", "Is water wet? Answer yes or no.", "answer", ("yes", "no")
)


class _Trial:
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
    trial = _Trial(endpoint, served, own, seconds)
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


async def _abilities(trial: _Trial, served: Served) -> AsyncGenerator[Check, None]:
    bare = trial.dialect.embedded
    try:
        parse_choice((await trial.ask(_SCHEMA_TEST)).choices[0], _SCHEMA_TEST, bare)
        yield Check("", "schema", "ok", "enforced")
    except faults.InvalidReplyError:
        fix = "Upgrade the server, or turn its structured output on; `council pool up` sets the flags."
        yield Check("", "schema", "failed", f"Replies are not held to their JSON schema. {fix}")
    yield await _context(trial, served)
    if len((await trial.ask(_SCHEMA_TEST, count=2)).choices) == 2:
        yield Check("", "n", "ok", "several samples a request")
    else:
        yield Check(
            "", "n", "note", "Not supported. Classic sampling will send one request a sample."
        )
    try:
        completion = await trial.ask(_LOGPROBS_TEST)
        parse_choice(completion.choices[0], _LOGPROBS_TEST, bare)
        yield Check("", "logprobs", "ok", "probability sampling")
    except faults.InvalidReplyError:
        fix = "vLLM and llama.cpp give them."
        yield Check("", "logprobs", "note", f"None usable, so scans need classic sampling. {fix}")


async def _context(trial: _Trial, served: Served) -> Check:
    if served.context:
        if served.context >= SMALLEST_CONTEXT:
            return Check("", "context", "ok", f"{served.context:,} tokens")
        fix = f"Serve it with at least {SMALLEST_CONTEXT:,} (--max-model-len for vLLM, -c for llama.cpp)."
        return Check("", "context", "failed", f"Only {served.context:,} tokens. {fix}")
    long = replace(_SCHEMA_TEST, user="word " * 6000 + _SCHEMA_TEST.user)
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


async def status(endpoint: Endpoint, own: ModelSettings) -> dict[str, Any]:
    """Health, from a real completion, and load, from two readings of /metrics."""
    async with endpoint.client() as client:
        before, started = await _load(client, endpoint), time.monotonic()
        await asyncio.sleep(_RATE_SECONDS if before.output_tokens is not None else 0)
        after, seconds = await _load(client, endpoint), time.monotonic() - started

    def rate(earlier: float | None, later: float | None) -> int | None:
        return None if earlier is None or later is None else round((later - earlier) / seconds)

    model, health = await _health(endpoint, own)
    if health.startswith("no answer") and rate(before.output_tokens, after.output_tokens):
        health = "busy"
    hits, queries = after.prefix_hits, after.prefix_queries
    return {
        "endpoint": endpoint.url,
        "model": model,
        "health": health,
        "running": None if after.running is None else int(after.running),
        "waiting": None if after.waiting is None else int(after.waiting),
        "prompt_tokens_per_s": rate(before.prompt_tokens, after.prompt_tokens),
        "output_tokens_per_s": rate(before.output_tokens, after.output_tokens),
        "prefix_cache_hit_rate": round(hits / queries, 3) if hits is not None and queries else None,
    }


async def _load(client: httpx.AsyncClient, endpoint: Endpoint) -> Load:
    try:
        return parse_metrics((await client.get(f"{endpoint.root}/metrics", timeout=5)).text)
    except httpx.HTTPError:
        return parse_metrics("")


async def _health(endpoint: Endpoint, own: ModelSettings) -> tuple[str | None, str]:
    model = own.model
    try:
        served = await endpoint.served(model)
        model, trial = served.name, _Trial(endpoint, served, own, _STATUS_SECONDS)
        try:
            await trial.ask(_SCHEMA_TEST)
        finally:
            await trial.server.close()
    except (faults.AttemptError, CouncilError) as error:
        return model, str(error)
    return model, "ok"
