"""`council calibrate`: a fit that reads only the judge's conviction, and changes no verdict."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

from council.calibration.metrics import brier, ece
from council.calibration.promise import SHARE, lowest_threshold, subjects_needed
from council.errors import TooFewOutcomesError
from council.hashing import digest
from council.learning.fit import Fit, features

# Of the subjects, in order of time: the fit, then the threshold, then the check of both.
_FIT_SHARE = 0.35


def split(verdicts: pd.DataFrame) -> list[pd.DataFrame]:
    """Three parts that share no subject, with one row a subject: its nightly rows are not independent.

    Subjects go by when they were first seen. The parts take each one's earliest, middle and
    latest verdict, so that the check is also on later data than the fit.
    """
    ordered = verdicts.sort_values(["as_of", "judged_at"], kind="stable")
    by_subject = ordered.groupby("subject", sort=False)
    seen = by_subject["as_of"].first()
    subjects = sorted(seen.index, key=lambda subject: (seen[subject], digest(subject)))
    cuts = [round(len(subjects) * share) for share in (0, _FIT_SHARE, _FIT_SHARE + SHARE, 1)]
    place, last = by_subject.cumcount(), by_subject["as_of"].transform("size") - 1
    return [
        ordered[
            ordered["subject"].isin(subjects[cuts[part] : cuts[part + 1]])
            & (place == last * part // 2)
        ]
        for part in range(3)
    ]


def fit_and_check(
    verdicts: pd.DataFrame, method: str, outcome: str, error_rate: float, confidence: float
) -> tuple[Fit, dict[str, Any]]:
    """`verdicts` holds the rows of `verdict_outcomes` on which the judge agreed."""
    count, needed = verdicts["subject"].nunique(), subjects_needed(error_rate, confidence)
    if count < needed:
        raise TooFewOutcomesError(
            f"Too few outcomes to fit: {count:,} distinct subjects have both a verdict and an "
            f"outcome that did not come of a review, and an error rate of {error_rate:.0%} needs "
            f"at least {needed:,}. Import {needed - count:,} more, or raise --error-rate."
        )
    training, choosing, checking = split(verdicts)
    # Two rows of slight weight, one right and one wrong, keep a faultless judge from a certain 1.
    inputs = _features(training)
    middle = inputs.mean(axis=0)
    model = LogisticRegression().fit(
        np.vstack([inputs, middle, middle]),
        [*training["correct"], True, False],
        sample_weight=[*np.ones(len(training)), 0.5, 0.5],
    )
    fit = Fit(
        method=method,
        fitted_at=datetime.now(UTC),
        outcome=outcome,
        subjects=count,
        weights=tuple(model.coef_[0]),
        intercept=model.intercept_[0],
        error_rate=error_rate,
        confidence=confidence,
    )
    usual, tested = (_probabilities(fit, part) for part in (training, choosing))
    fit.threshold = lowest_threshold(usual, tested, choosing["correct"], error_rate, confidence)
    return fit, _check(fit, checking)


def why_unusable(fit: Fit, check: dict[str, Any], in_use: Fit | None) -> str | None:
    """Why later scans would be worse off with this fit, by its own check."""
    if in_use and in_use.has_predictor:
        return (
            f"Version {in_use.version} learnt from the whole panel. Run `council fit` to renew it."
        )
    if check["brier_after"] > check["brier_before"]:
        return (
            f"On subjects that it had not seen, the Brier score went from {check['brier_before']:.3f} "
            f"to {check['brier_after']:.3f}, which is worse."
        )
    if fit.threshold is None:
        if in_use and in_use.threshold is not None:
            return f"It promises no error rate, and version {in_use.version} does."
        return None
    kept = round(check["coverage"] * check["subjects"])
    wrong = round((check["error_rate"] or 0) * kept)
    if binom.sf(wrong - 1, kept, fit.error_rate) < 1 - fit.confidence:
        return (
            f"On the latest subjects, {check['error_rate']:.0%} of its verdicts were wrong, so "
            f"its promise of {fit.error_rate:.0%} does not hold."
        )
    return None


def _features(verdicts: pd.DataFrame) -> np.ndarray:
    return np.array(
        list(map(features, verdicts["judge_conviction"], verdicts["judge_favourable"], strict=True))
    )


def _probabilities(fit: Fit, verdicts: pd.DataFrame) -> np.ndarray:
    return np.array(
        list(
            map(
                fit.probability,
                verdicts["judge_conviction"],
                verdicts["judge_favourable"],
                strict=True,
            )
        )
    )


def _check(fit: Fit, checking: pd.DataFrame) -> dict[str, Any]:
    right, after = checking["correct"].to_numpy(bool), _probabilities(fit, checking)
    kept = after >= (fit.threshold or 0)
    return {
        "subjects": len(checking),
        "brier_before": brier(right, checking["judge_conviction"]),
        "brier_after": brier(right, after),
        "ece_before": ece(right, checking["judge_conviction"]),
        "ece_after": ece(right, after),
        "threshold": fit.threshold,
        "coverage": float(kept.mean()),
        "error_rate": float(1 - right[kept].mean()) if kept.any() else None,
    }
