"""An evaluation's figures, one row a method."""

from typing import Any

import numpy as np

from council.calibration.evaluation import COUNCIL, Evaluation
from council.calibration.metrics import Rows, accuracy_at, auroc, interval
from council.errors import CallError

COVERAGES = (1.0, 0.7, 0.5)


def compare(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Every method is scored on the same rows: those on which none of them failed."""
    first = evaluation.first
    council = first.predictions.get(COUNCIL, {})
    rows = [index for index in sorted(council) if index not in first.failures]
    ranked = [index for index in rows if council[index].score is not None]
    if not ranked:
        cause = next(iter(first.failures.values()), "The personas had too little data.")
        raise CallError(f"No row could be scored. {cause}")
    whole = [
        name for name, predictions in first.predictions.items() if predictions.keys() >= set(rows)
    ]
    return [_figures(evaluation, method, rows, ranked) for method in whole]


def _figures(
    evaluation: Evaluation, method: str, rows: list[int], ranked: list[int]
) -> dict[str, Any]:
    first, repeat = evaluation.first, evaluation.repeat
    predictions = first.predictions[method]
    truth = np.array([evaluation.truth[index] for index in ranked])
    scores = np.array([predictions[index].score for index in ranked])
    councils = np.array([first.predictions[COUNCIL][index].score for index in ranked])
    right = np.array(
        [
            np.nan
            if predictions[index].favourable is None
            else predictions[index].favourable == evaluation.truth[index]
            for index in rows
        ],
        float,
    )
    again = {
        index: one for index, one in repeat.predictions.get(method, {}).items() if index in rows
    }
    tokens = first.tokens.get(method)

    def accuracy(sample: Rows) -> float:
        decided = right[sample][~np.isnan(right[sample])]
        return float(decided.mean()) if len(decided) else np.nan

    def lead(sample: Rows) -> float:
        return auroc(truth[sample], councils[sample]) - auroc(truth[sample], scores[sample])

    figures: dict[str, Any] = {"method": method, "rows": len(rows)}
    for name, statistic, own in (
        ("auroc", lambda sample: auroc(truth[sample], scores[sample]), ranked),
        ("council_lead", lead, ranked),
        ("accuracy", accuracy, rows),
    ):
        low, high = interval(statistic, [evaluation.identities[index] for index in own])
        figures |= {name: statistic(np.arange(len(own))), f"{name}_low": low, f"{name}_high": high}
    return figures | {
        "abstention": float(np.isnan(right).mean()),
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
        "prompt_tokens": tokens and round(tokens["prompt_tokens"] / len(rows)),
        "uncached_tokens": tokens
        and round((tokens["prompt_tokens"] - tokens["cached_tokens"]) / len(rows)),
        "output_tokens": tokens and round(tokens["output_tokens"] / len(rows)),
    }
