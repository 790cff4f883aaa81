"""Telling one model from another behind the same name, by its answers to a few fixed probes."""

import math
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from pydantic import Field

from council.inference.asks import Ask, Reply, choice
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


class _Agreement(Reply):
    score: int = Field(ge=0, le=100)


def probes(sampling: Sampling) -> dict[str, Ask]:
    def ask(question: str) -> Ask:
        if sampling == "probability":
            user = f"{question} Answer yes or no."
            return choice("probe", _SYSTEM, user, "answer", ("yes", "no"))
        user = f'{question} Reply in JSON: {{"score": <0 for no, to 100 for yes>}}'
        return Ask("probe", _SYSTEM, user, _Agreement, 0.0, 32)

    return {
        f"{sampling} {number}": replace(ask(question), cached=False)
        for number, question in enumerate(_QUESTIONS, 1)
    }


def reading_of(reply: Mapping[str, object], probabilities: Mapping[str, float]) -> float:
    return round(probabilities["yes"] if probabilities else int(str(reply["score"])) / 100, 6)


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
