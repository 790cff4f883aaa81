"""A server's health and load, for `council pool status`."""

import asyncio
import time
from typing import Any

import httpx

from council.engines.metrics import Load, parse_metrics
from council.errors import CouncilError
from council.inference import faults
from council.inference.diagnosis import SCHEMA_TEST, Trial
from council.inference.endpoints import Endpoint
from council.settings import ModelSettings

_STATUS_SECONDS = 15
_RATE_SECONDS = 2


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
        model, trial = served.name, Trial(endpoint, served, own, _STATUS_SECONDS)
        try:
            await trial.ask(SCHEMA_TEST)
        finally:
            await trial.server.close()
    except (faults.AttemptError, CouncilError) as error:
        return model, str(error)
    return model, "ok"
