"""The lowest conviction at which an error rate can be promised, for any number of rows."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import beta

SHARE = 0.4
"""Of the subjects, those that are kept out of a fit to choose its thresholds."""
_CANDIDATES = 5


class Strata(NamedTuple):
    """For rows that were drawn by their outcome, so that the real base rate must weigh them."""

    favourable: NDArray[np.bool_]
    """Each row's outcome."""
    base_rate: float
    can_be_wrong: Collection[bool]
    """The outcomes on which such a verdict can be wrong at all."""


def subjects_needed(error_rate: float, confidence: float) -> int:
    """The fewest with which even a faultless judge could be given the promise."""
    faultless = math.ceil(math.log((1 - confidence) / _CANDIDATES) / math.log(1 - error_rate))
    return math.ceil((faultless + 1) / SHARE)


def lowest_threshold(
    usual: ArrayLike,
    convictions: ArrayLike,
    right: ArrayLike,
    error_rate: float,
    confidence: float,
    strata: Strata | None = None,
) -> float | None:
    """The lowest candidate whose errors are too few for the error rate to be above the promise.

    The candidates come from the `usual` convictions of other rows. Each is tested exactly, on rows
    that the fit has not seen, and they share the allowed risk. A row that the promise is not about
    has a conviction of NaN.
    """
    others, is_right = np.asarray(usual, float), np.asarray(right, bool)
    steps = np.arange(1, _CANDIDATES) / _CANDIDATES
    risk = (1 - confidence) / _CANDIDATES
    for candidate in (0.0, *(np.quantile(others, steps) if len(others) else ())):
        kept = np.asarray(convictions, float) >= candidate
        worst = (
            _worst_by_strata(kept & is_right, kept & ~is_right, strata, risk)
            if strata
            else _at_most((kept & ~is_right).sum(), kept.sum(), risk)
        )
        if worst <= error_rate:
            return float(candidate)
    return None


def _worst_by_strata(
    right: NDArray[np.bool_], wrong: NDArray[np.bool_], strata: Strata, risk: float
) -> float:
    """The most wrong verdicts over the fewest right ones, from up to four bounds that share the risk."""
    most_wrong = fewest_right = 0.0
    for side, share in {True: 1 - strata.base_rate, False: strata.base_rate}.items():
        own = strata.favourable == side
        if side in strata.can_be_wrong:
            most_wrong += share * _at_most(wrong[own].sum(), own.sum(), risk / 4)
        fewest_right += share * (1 - _at_most((~right[own]).sum(), own.sum(), risk / 4))
    return most_wrong / (most_wrong + fewest_right) if fewest_right else 1


def _at_most(count: int, among: int, risk: float) -> float:
    """Clopper and Pearson's upper bound on a share."""
    return float(beta.ppf(1 - risk, count + 1, among - count)) if count < among else 1
