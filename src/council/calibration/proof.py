"""A fit's record on rows that it did not learn, and whether that beats what is in use."""

from collections.abc import Sequence
from datetime import datetime
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from council.calibration.labelled import Labelled
from council.calibration.metrics import auroc
from council.calibration.training import Examples, Mask, train

FEWEST_ROWS, FEWEST_A_SIDE = 30, 8
_SIGNIFICANT = 0.01
_RANKING_NOISE = 0.02


class HeldOut(NamedTuple):
    """The chance of a favourable outcome, for each row from a fit that never saw its subject."""

    fitted: dict[Labelled, float]
    fields_alone: dict[Labelled, float]
    from_day: datetime | None
    """If the rows are split by time too, the first that was held out."""


def hold_out(examples: Examples, share_favourable: float) -> HeldOut:
    earlier, later, day = _by_time(examples)
    held = HeldOut({}, {}, day)
    for fold in examples.folds(later):
        trained = train(examples, earlier & ~examples.of_subjects_in(fold), share_favourable)
        rows = list(compress(examples.rows, fold))
        fitted, alone = trained.chances(examples, fold)
        held.fitted.update(zip(rows, fitted.tolist(), strict=True))
        held.fields_alone.update(zip(rows, alone.tolist(), strict=True))
    return held


def is_enough(outcomes: Sequence[bool | None]) -> bool:
    """To tell one method from another."""
    return len(outcomes) >= FEWEST_ROWS and min(map(outcomes.count, (True, False))) >= FEWEST_A_SIDE


def brier_of(chances: dict[Labelled, float], share_favourable: float) -> float:
    """With each side as common as it really is."""
    errors = (
        np.mean([(p - side) ** 2 for row, p in chances.items() if row.favourable == side])
        for side in (True, False)
    )
    return float(np.dot(list(errors), (share_favourable, 1 - share_favourable)))


def why_no_skill(fitted: dict[Labelled, float]) -> str | None:
    """Hedging alone improves on a council that is confidently wrong, so skill is tested apart."""
    once = list({row.subject.identity: row for row in fitted}.values())
    if not is_enough([row.favourable for row in once]):
        return (
            f"{len(once):,} judged subjects are too few to tell whether it does better. That takes "
            f"{FEWEST_ROWS}, with {FEWEST_A_SIDE} on each side. Label more, or raise --most-judged."
        )
    good, bad = ([fitted[row] for row in once if row.favourable == side] for side in (True, False))
    if mannwhitneyu(good, bad, alternative="greater").pvalue > _SIGNIFICANT:
        return (
            f"On {len(once):,} subjects that it had not seen, its AUROC of {_auroc(fitted):.2f} could "
            "be chance. Check the labels, label more, or raise --most-judged."
        )
    return None


def why_no_better(
    fitted: dict[Labelled, float], rival: dict[Labelled, float], name: str, share_favourable: float
) -> str | None:
    """On the rows for which the `rival` has a fair prediction."""
    if not is_enough([row.favourable for row in rival]):
        return (
            f"Only {len(rival):,} of the judged rows are new to {name}: too few to tell which does "
            f"better. That takes {FEWEST_ROWS}, with {FEWEST_A_SIDE} on each side."
        )
    own = {row: fitted[row] for row in rival}
    ours, theirs = (brier_of(one, share_favourable) for one in (own, rival))
    if ours >= theirs or _auroc(own) < _auroc(rival) - _RANKING_NOISE:
        return (
            f"It does no better than {name}: a Brier score of {ours:.3f} against {theirs:.3f}, and "
            f"an AUROC of {_auroc(own):.3f} against {_auroc(rival):.3f}."
        )
    return None


def _auroc(chances: dict[Labelled, float]) -> float:
    return auroc([bool(row.favourable) for row in chances], list(chances.values()))


def _by_time(examples: Examples) -> tuple[Mask, Mask, datetime | None]:
    """The rows to learn from, and those to test on. Too few on either side, and time is ignored.

    An outcome that was observed after the cut could not have been learnt by then.
    """
    rows, judged = examples.rows, examples.judged
    days = np.array([row.subject.as_of.toordinal() if row.dated else 0 for row in rows])
    observed = np.array([row.observed_at.toordinal() if row.observed_at else 0 for row in rows])
    cuts = sorted(set(days[judged]), key=lambda day: abs(np.mean(days[judged] >= day) - 0.5))
    for cut in cuts:
        earlier, later = (days < cut) & (observed <= cut), judged & (days >= cut)
        sides = (examples.favourable[one].tolist() for one in (earlier & judged, later))
        if all(map(is_enough, sides)):
            return earlier, later, min(row.subject.as_of for row in compress(rows, later))
    return np.ones(len(rows), bool), judged, None
