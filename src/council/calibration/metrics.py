"""Figures of merit, and their intervals."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]

_RESAMPLES = 2000
_BINS = 10


def auroc(truth: ArrayLike, scores: ArrayLike) -> float:
    """The chance that a true case scores above a false one. NaN unless there are both."""
    true, values = np.asarray(truth, bool), np.asarray(scores, float)
    positives, negatives = values[true], np.sort(values[~true])
    if not len(positives) or not len(negatives):
        return float("nan")
    # Counted from both ends, so that a tie is half a win.
    wins = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(wins.sum() / (2 * len(positives) * len(negatives)))


def brier(truth: ArrayLike, probabilities: ArrayLike) -> float:
    return float(np.mean((np.asarray(probabilities, float) - np.asarray(truth, float)) ** 2))


def reliability(truth: ArrayLike, probabilities: ArrayLike) -> Iterator[tuple[int, float, float]]:
    """For each tenth of the range that has rows: how many, their mean, and the share that is true."""
    true, stated = np.asarray(truth, float), np.asarray(probabilities, float)
    bins = np.minimum((stated * _BINS).astype(int), _BINS - 1)
    for inside in (bins == index for index in np.unique(bins)):
        yield int(inside.sum()), float(stated[inside].mean()), float(true[inside].mean())


def ece(truth: ArrayLike, probabilities: ArrayLike) -> float:
    bins = list(reliability(truth, probabilities))
    return sum(n * abs(stated - true) for n, stated, true in bins) / sum(n for n, *_ in bins)


def accuracy_at(truth: ArrayLike, scores: ArrayLike, coverage: float) -> float:
    """Among the given share of rows that are furthest from 0.5. A score of 0.5 is half right."""
    true, margin = np.asarray(truth, bool), np.asarray(scores, float) - 0.5
    right = np.where(margin == 0, 0.5, (margin > 0) == true)
    kept = max(1, round(coverage * len(true)))
    least = np.sort(np.abs(margin))[-kept]
    # Rows tied at the cut share its places, so that their order does not matter.
    sure, tied = np.abs(margin) > least, np.abs(margin) == least
    return float((right[sure].sum() + right[tied].mean() * (kept - sure.sum())) / kept)


def interval(statistic: Callable[[Rows], float], subjects: Sequence[str]) -> tuple[float, float]:
    """A 95% bootstrap interval, given each row's subject, whose rows are drawn together.

    Every call draws the same resamples, so differences are paired.
    """
    numbers = {subject: number for number, subject in enumerate(dict.fromkeys(subjects))}
    owners, rows = np.array([numbers[subject] for subject in subjects]), np.arange(len(subjects))
    draws = np.random.default_rng(0).integers(len(numbers), size=(_RESAMPLES, len(numbers)))
    resamples = (rows.repeat(np.bincount(drawn, minlength=len(numbers))[owners]) for drawn in draws)
    values = [value for value in map(statistic, resamples) if not np.isnan(value)]
    low, high = np.percentile(values, [2.5, 97.5]) if values else (np.nan, np.nan)
    return float(low), float(high)


def with_interval(
    name: str, statistic: Callable[[Rows], float], subjects: Sequence[str]
) -> dict[str, float]:
    low, high = interval(statistic, subjects)
    return {name: statistic(np.arange(len(subjects))), f"{name}_low": low, f"{name}_high": high}
