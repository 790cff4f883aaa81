"""An evaluation's figures, one row a method."""

from typing import Any

import numpy as np

from council.calibration.evaluation import COUNCIL, Evaluation
from council.calibration.metrics import Rows, accuracy_at, auroc, with_interval
from council.errors import CallError

COVERAGES = (1.0, 0.7, 0.5)


def compare(
    evaluation: Evaluation, leader: str = COUNCIL, share_favourable: float | None = None
) -> list[dict[str, Any]]:
    """Every method is scored on the same rows: those of the `leader` on which none of them failed.

    With a `share_favourable`, accuracy, abstention and the Brier score are as they would be at that share.
    """
    first = evaluation.first
    council = first.predictions.get(leader, {})
    rows = [index for index in sorted(council) if index not in first.failures]
    ranked = [index for index in rows if council[index].score is not None]
    if not ranked:
        cause = next(iter(first.failures.values()), "The personas had too little data.")
        raise CallError(f"No row could be scored. {cause}")
    whole = [
        name for name, predictions in first.predictions.items() if predictions.keys() >= set(rows)
    ]
    sides = [evaluation.rows[index].favourable for index in rows]
    weights = dict.fromkeys(sides, 1.0)
    if share_favourable:
        shares = {True: share_favourable, False: 1 - share_favourable}
        weights = {side: shares[bool(side)] / sides.count(side) for side in weights}
    weighed = {index: weights[side] for index, side in zip(rows, sides, strict=True)}
    return [_figures(evaluation, method, leader, weighed, ranked) for method in whole]


def _figures(
    evaluation: Evaluation, method: str, leader: str, rows: dict[int, float], ranked: list[int]
) -> dict[str, Any]:
    first, repeat = evaluation.first, evaluation.repeat
    predictions = first.predictions[method]
    truth = np.array([evaluation.rows[index].favourable for index in ranked])
    scores = np.array([predictions[index].score for index in ranked])
    councils = np.array([first.predictions[leader][index].score for index in ranked])
    right = np.array(
        [
            np.nan
            if (side := predictions[index].favourable) is None
            else evaluation.rows[index].is_right(predictions[index].verdict, side)
            for index in rows
        ],
        float,
    )
    again = {
        index: one for index, one in repeat.predictions.get(method, {}).items() if index in rows
    }
    tokens, weights = first.tokens.get(method), np.array(list(rows.values()))

    asked = len(evaluation.rows) - len(first.failures)

    def accuracy(sample: Rows) -> float:
        decided = sample[~np.isnan(right[sample])]
        return (
            float(np.average(right[decided], weights=weights[decided])) if len(decided) else np.nan
        )

    def lead(sample: Rows) -> float:
        return auroc(truth[sample], councils[sample]) - auroc(truth[sample], scores[sample])

    figures: dict[str, Any] = {"method": method, "rows": len(rows)}
    for name, statistic, own in (
        ("auroc", lambda sample: auroc(truth[sample], scores[sample]), ranked),
        ("council_lead", lead, ranked),
        ("accuracy", accuracy, list(rows)),
    ):
        figures |= with_interval(
            name, statistic, [evaluation.rows[at].subject.identity for at in own]
        )
    return figures | {
        "abstention": float(np.average(np.isnan(right), weights=weights)),
        "brier": float(
            np.average((scores - truth) ** 2, weights=[rows[index] for index in ranked])
        ),
        **{
            f"accuracy_at_{share:.0%}"[:-1]: accuracy_at(truth, scores, share)
            for share in COVERAGES
        },
        "repeated": len(again),
        "flip_rate": np.mean(
            [one.answer != predictions[index].answer for index, one in again.items()]
        )
        if again
        else None,
        "prompt_tokens": tokens and round(tokens["prompt_tokens"] / asked),
        "uncached_tokens": tokens
        and round((tokens["prompt_tokens"] - tokens["cached_tokens"]) / asked),
        "output_tokens": tokens and round(tokens["output_tokens"] / asked),
    }
