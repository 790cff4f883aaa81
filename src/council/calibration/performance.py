"""How a backtest's verdicts fared, with intervals that count subjects and not snapshots."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from council.calibration.metrics import auroc, with_interval
from council.subjects.subject import undated

Table = list[dict[str, Any]]


def performance(verdicts: Table) -> dict[str, Table]:
    """Returns are medians, since one asset that rose a hundredfold would be all of a mean."""
    known = [
        row for row in verdicts if row["favourable"] is not None and row["p_favourable"] is not None
    ]
    days = _grouped(known, lambda row: f"{row['as_of']:%Y-%m-%d}")
    by_verdict = _grouped(known, lambda row: row["verdict"] or "abstained")
    by_action = _grouped(known, lambda row: row["action"] or "none")
    return {
        "dates": [
            {"date": day} | _skill(own) for day, own in (days | {"all": known}).items() if own
        ],
        "verdicts": [{"verdict": name} | _returns(own) for name, own in by_verdict.items()],
        "actions": [{"action": name} | _returns(own) for name, own in by_action.items()],
    }


def _skill(rows: Table) -> dict[str, Any]:
    truth = _column(rows, "favourable").astype(bool)

    def ranking(name: str, column: str) -> dict[str, float]:
        scores = _column(rows, column)
        return with_interval(
            name, lambda drawn: auroc(truth[drawn], scores[drawn]), _subjects(rows)
        )

    return {
        **_sizes(rows),
        "fitted_on": max(row["fitted_on"] for row in rows),
        **ranking("auroc", "p_favourable"),
        **ranking("unfitted_auroc", "judge_p_favourable"),
    }


def _returns(rows: Table) -> dict[str, Any]:
    figures: dict[str, Any] = _sizes(rows) | _summed_up(
        "share_favourable", rows, "favourable", np.mean
    )
    for column in ("over_cohort", "over_bitcoin"):
        if own := [row for row in rows if row[column] is not None]:
            figures |= _summed_up(column, own, column, np.median)
    return figures


def _summed_up(
    name: str, rows: Table, column: str, statistic: Callable[[Any], Any]
) -> dict[str, float]:
    values = _column(rows, column)
    return with_interval(name, lambda drawn: float(statistic(values[drawn])), _subjects(rows))


def _sizes(rows: Table) -> dict[str, int]:
    return {"rows": len(rows), "subjects": len(set(_subjects(rows)))}


def _column(rows: Table, name: str) -> Any:
    return np.array([row[name] for row in rows], float)


def _subjects(rows: Table) -> Sequence[str]:
    return [undated(row["subject_id"], row["as_of"]) for row in rows]


def _grouped(rows: Table, key: Callable[[dict[str, Any]], str]) -> dict[str, Table]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(sorted(groups.items()))
