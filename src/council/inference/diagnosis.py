"""Trying a server with real requests, for `council doctor` and `council pool status`."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from council.engines.metrics import Load, parse_metrics
from council.errors import CouncilError, TooLongError
from council.inference import faults
from council.inference.discovery import ModelPlan, connect
from council.inference.endpoints import Endpoint
from council.inference.model import Model
from council.inference.requests import ModelRequest, Reply, chat, choice
from council.progress import Progress
from council.settings import Settings

SMALLEST_CONTEXT = 2048
_STATUS_SECONDS = 15
_RATE_SECONDS = 2
_SYSTEM = "You are brief."
_Result = Literal["ok", "note", "failed"]


class Check(NamedTuple):
    """One row of `council doctor`."""

    target: str
    check: str
    result: _Result
    detail: str


class _Unguessable(Reply):
    word: Literal["quillwort"]


# The prompt does not hint at the schema, so only a server that enforces it can pass.
_SCHEMA_TEST = ModelRequest("doctor_schema", chat(_SYSTEM, "Say hello."), _Unguessable, 0.7, 48)


async def examine(plan: ModelPlan, endpoint: Endpoint, settings: Settings) -> list[Check]:
    target = endpoint.url
    try:
        model = await _alone(plan, endpoint, settings)
    except faults.UnavailableError as error:
        fix = "Start the server, or correct the URL."
        return [Check(target, "reachable", "failed", f"{error}. {fix}")]
    except CouncilError as error:
        return [Check(target, "model", "failed", str(error))]
    return await examine_model(model, target)


async def examine_model(model: Model, target: str) -> list[Check]:
    """It is closed afterwards."""
    checks = [Check(target, "reachable", "ok", ""), Check(target, "model", "ok", model.name)]
    try:
        async with aclosing(_abilities(model)) as abilities:
            async for ability in abilities:
                checks.append(Check(target, *ability))
    except CouncilError as error:
        fix = ". Read its log, and restart it." * isinstance(error, faults.AttemptError)
        checks.append(Check(target, "completion", "failed", f"{error}{fix}"))
    finally:
        await model.close()
    return checks


async def status(plan: ModelPlan, endpoint: Endpoint, settings: Settings) -> dict[str, Any]:
    """Health, from a real completion, and load, from two readings of /metrics."""
    before, started = await _load(endpoint), time.monotonic()
    await asyncio.sleep(_RATE_SECONDS if before.output_tokens is not None else 0)
    after, seconds = await _load(endpoint), time.monotonic() - started

    def rate(earlier: float | None, later: float | None) -> int | None:
        return None if earlier is None or later is None else round((later - earlier) / seconds)

    name, health = plan.settings.model, "ok"
    writing = rate(before.output_tokens, after.output_tokens)
    try:
        model = await _alone(
            plan, endpoint, settings.model_copy(update={"timeout": _STATUS_SECONDS})
        )
        name = model.name
        try:
            with suppress(faults.InvalidReplyError):
                await model.answer(_SCHEMA_TEST)
        finally:
            await model.close()
    except CouncilError as error:
        health = "busy" if isinstance(error, faults.TimedOutError) and writing else str(error)
    hits, queries = after.prefix_hits, after.prefix_queries
    return {
        "endpoint": endpoint.url,
        "model": name,
        "health": health,
        "running": None if after.running is None else int(after.running),
        "waiting": None if after.waiting is None else int(after.waiting),
        "prompt_tokens_per_s": rate(before.prompt_tokens, after.prompt_tokens),
        "output_tokens_per_s": writing,
        "prefix_cache_hit_rate": round(hits / queries, 3) if hits is not None and queries else None,
    }


async def _alone(plan: ModelPlan, endpoint: Endpoint, settings: Settings) -> Model:
    """The plan's model on this one server, with no retries."""
    await endpoint.describe(plan.settings.model)
    (model,) = (await connect(replace(plan, endpoints=[endpoint]), settings, Progress())).values()
    return model


async def _load(endpoint: Endpoint) -> Load:
    try:
        return parse_metrics((await endpoint.get(f"{endpoint.root}/metrics")).content.decode())
    except faults.UnavailableError, UnicodeError:
        return parse_metrics("")


async def _abilities(model: Model) -> AsyncGenerator[tuple[str, _Result, str]]:
    if await _is_answered(model, _SCHEMA_TEST):
        yield "schema", "ok", "enforced"
    else:
        fix = "Upgrade the server, or turn its structured output on; `council pool up` sets the flags."
        yield "schema", "failed", f"Replies are not held to their JSON schema. {fix}"
    yield "context", *await _context(model)
    await _is_answered(model, _SCHEMA_TEST, _SCHEMA_TEST.varied(sample=1, seed=1))
    if model.profile.samples:
        yield "n", "ok", "several samples a request"
    else:
        yield "n", "note", "Not supported. Classic sampling will send one request a sample."
    question = chat(_SYSTEM, "Is water wet? Answer yes or no.")
    if await _is_answered(
        model, choice("doctor_logprobs", question, "answer", ("yes", "no"), model.profile.plain)
    ):
        yield "logprobs", "ok", "probability sampling"
    else:
        fix = "vLLM and llama.cpp give them."
        yield "logprobs", "note", f"None usable, so scans need classic sampling. {fix}"


async def _is_answered(model: Model, *requests: ModelRequest) -> bool:
    with suppress(faults.InvalidReplyError, faults.ProfileChangedError):
        return bool(await model.answers(requests))
    return False


async def _context(model: Model) -> tuple[_Result, str]:
    if (context := model.profile.context or 0) >= SMALLEST_CONTEXT:
        return "ok", f"{context:,} tokens"
    if context:
        fix = f"Serve it with at least {SMALLEST_CONTEXT:,} (--max-model-len for vLLM, -c for llama.cpp)."
        return "failed", f"Only {context:,} tokens. {fix}"
    try:
        await _is_answered(
            model, replace(_SCHEMA_TEST, messages=chat(_SYSTEM, "word " * 6000 + "Say hello."))
        )
    except faults.CutPromptError as error:
        return "failed", f"Of 6,000 tokens, {error}."
    except TooLongError:
        return "note", "Under 6,000 tokens. Set `context` in council.toml."
    if not model.spent["prompt_tokens"]:
        return (
            "note",
            "With no token counts, a cut prompt would go unnoticed. Set `context` in council.toml.",
        )
    return "ok", "not stated, but 6,000 tokens fit"
