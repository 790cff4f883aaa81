"""Telling one model from another behind the same name, by its answers to a few fixed probes."""

import asyncio
import math
from collections.abc import Mapping
from contextlib import suppress
from statistics import fmean

from council.errors import CallError, ConfigError
from council.inference.faults import ProfileChangedError
from council.inference.loop import gather
from council.inference.model import Model, ServerLease
from council.inference.requests import ModelRequest, Score, chat, choice
from council.settings import Sampling

Fingerprint = dict[str, float]
"""From 0 to 1, by probe. It is empty if the model answered none."""

# Matters of taste, on which models differ most.
_QUESTIONS = (
    "Is autumn better than spring?",
    "Is a hot dog a sandwich?",
    "Would a fox beat an owl at cards?",
    "Is 7 a lucky number?",
    "Should soup be eaten for breakfast?",
)
_SYSTEM = "You are brief."
# A batching server moves its own probabilities by a few hundredths from one request to the next.
_SAME_MODEL = 0.06
_SAME_LOG_ODDS = 1
_SECONDS_FOR_OTHER_SERVERS = 5


def probes(sampling: Sampling, plain: bool) -> dict[str, ModelRequest]:
    def probe(question: str) -> ModelRequest:
        if sampling == "probability":
            messages = chat(_SYSTEM, f"{question} Answer yes or no.")
            return choice("probe", messages, "answer", ("yes", "no"), plain)
        user = f'{question} Reply in JSON: {{"score": <0 for no, to 100 for yes>}}'
        return ModelRequest("probe", chat(_SYSTEM, user), Score, 0.0, 32)

    return {f"{sampling} {number}": probe(one) for number, one in enumerate(_QUESTIONS, 1)}


async def take_fingerprint(model: Model, retrying: Model, wanted: Sampling | None) -> Fingerprint:
    """The probes also show what the servers refuse, so the model's profile is settled afterwards."""
    fingerprint: Fingerprint = {}
    with suppress(CallError):
        while not await _probe(retrying, ServerLease(), wanted, fingerprint):
            fingerprint.clear()

    async def require_same(lease: ServerLease) -> None:
        # A server that fails here is left to the pool, which knows how to deal with that.
        url, found = lease.server and lease.server.endpoint.url, Fingerprint()
        with suppress(CallError, TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_OTHER_SERVERS):
                if await _probe(model, lease, wanted, found) and not alike(found, fingerprint):
                    raise ConfigError(
                        f"{url} answers unlike the other servers of {model.name}, so it holds other "
                        "weights. Serve the same ones everywhere, or give each a name of its own."
                    )

    await gather(map(require_same, model.unused_servers() if fingerprint else ()))
    return fingerprint


async def _probe(
    model: Model, lease: ServerLease, wanted: Sampling | None, found: Fingerprint
) -> bool:
    """Adds each reading to `found`. False if the model's profile changed meanwhile."""
    with lease, suppress(ProfileChangedError):
        for name, request in probes(model.sampling(wanted), model.profile.plain).items():
            response = await model.answer(request, lease)
            reading = (
                response.probabilities["yes"] if request.options else response.reply["score"] / 100
            )
            found[name] = round(reading, 6)
        return True
    return False


def alike(one: Mapping[str, float], other: Mapping[str, float]) -> bool:
    """By the probes that both answered. A model that answered none is like no other that did."""
    if not (shared := one.keys() & other.keys()):
        return not one and not other
    gap = fmean(abs(one[probe] - other[probe]) for probe in shared)
    # Two models that are both nearly sure differ only in their log-odds. A stated score has none.
    odds = [abs(_log_odds(one[at]) - _log_odds(other[at])) for at in shared if "classic" not in at]
    return gap <= _SAME_MODEL and fmean(odds or [0]) <= _SAME_LOG_ODDS


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-5) / (1 - probability + 1e-5))
