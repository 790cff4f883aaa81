"""What the history says about one way of scanning: a pack, its models and their settings."""

from typing import Any

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from scipy.stats import chi2_contingency

from council.calibration.metrics import auroc, brier, ece, reliability
from council.calibration.stored_labels import chosen_by_verdict, latest_method, outcome_named
from council.history.reading import records
from council.subjects.subject import undated

Table = list[dict[str, Any]]


class Diagnostics:
    """On a method, by default the latest scan's. Each subject counts once, by its latest verdict."""

    def __init__(
        self, database: Connection, pack: str, outcome: str | None, method: str | None = None
    ) -> None:
        self._database = database
        self._pack = pack
        self.method = method or latest_method(database, pack)
        self.outcome = outcome_named(database, pack, outcome)
        self._known = self._frame(
            """SELECT scan_id, subject_id, snapshot, as_of, judged_at, judge_conviction, judge_favourable,
                favourable, correct, reviewed
            FROM verdict_outcomes SEMI JOIN (FROM scans WHERE method = ?) USING (scan_id)
            WHERE outcome = ? AND status NOT IN ('incomplete', 'rejected')""",
            self.method,
            self.outcome,
        )
        self._known["subject"] = list(
            map(undated, self._known["subject_id"], self._known["as_of"], strict=True)
        )
        once = self._known.sort_values(["as_of", "judged_at"]).drop_duplicates(
            "subject", keep="last"
        )
        database.register("once", once)
        self._agreed_once = once.dropna(subset="correct")

    def agreed(self) -> pd.DataFrame:
        """Every verdict on which the judge agreed, with an outcome that is part of a random sample."""
        known = self._known[~self._known["reviewed"]]
        chosen = chosen_by_verdict(self._database, self._pack, known["subject_id"])
        return known[~known["subject_id"].isin(chosen)].dropna(subset="correct")

    def tables(self) -> dict[str, Table]:
        return self.skill() | {"stability": self._stability(), "verdict_mix": self._verdict_mix()}

    def skill(self) -> dict[str, Table]:
        """The tables that need outcomes. There are none until a verdict has one."""
        if self._agreed_once.empty:
            return {}
        panels = self._frame(
            """SELECT subject_id, persona_id, median, spread, favourable, correct
            FROM persona_results JOIN once USING (scan_id, subject_id, snapshot) WHERE median IS NOT NULL"""
        )
        right, conviction = self._agreed_once["correct"], self._agreed_once["judge_conviction"]
        spreads = (
            panels.dropna(subset="correct")
            .groupby("subject_id")
            .agg({"spread": "mean", "correct": "first"})
        )
        summary = {
            "subjects": len(right),
            "accuracy": float(right.mean()),
            "brier": brier(right, conviction),
            "ece": ece(right, conviction),
            "spread_predicts_error_auroc": auroc(
                ~spreads["correct"].astype(bool), spreads["spread"]
            ),
            "independent_voices": _independent_voices(panels),
        }
        return {
            "summary": [summary],
            "reliability": [
                {"conviction": stated, "share_right": true, "subjects": count}
                for count, stated, true in reliability(right, conviction)
            ],
            "personas": [_skill(str(name), rows) for name, rows in panels.groupby("persona_id")],
            "pairs": self._pairs(),
        }

    def _pairs(self) -> Table:
        return self._table(
            """SELECT first_persona, second_persona, state, count(*) AS subjects,
                avg(favourable::INT) AS share_favourable,
                share_favourable / nullif((SELECT avg(favourable::INT) FROM once), 0) AS lift
            FROM tensions JOIN once USING (scan_id, subject_id, snapshot)
            GROUP BY priority, first_persona, second_persona, state ORDER BY priority, state"""
        )

    def _stability(self) -> Table:
        return self._table(
            """SELECT count(*) AS repeat_verdicts, avg((answer <> before)::INT) AS changed,
                avg((judge_favourable <> side_before)::INT) AS changed_side
            FROM (
                SELECT coalesce(verdict, status) AS answer, judge_favourable,
                    lag(coalesce(verdict, status)) OVER nights AS before,
                    lag(judge_favourable) OVER nights AS side_before
                FROM verdicts SEMI JOIN (FROM scans WHERE method = ?) USING (scan_id)
                WHERE status NOT IN ('incomplete', 'rejected')
                WINDOW nights AS (PARTITION BY subject_id ORDER BY as_of, judged_at)
            ) WHERE before IS NOT NULL""",
            self.method,
        )

    def _verdict_mix(self) -> Table:
        """Beside the method that came before, with the chance of so large a shift by accident."""
        counts = self._frame(
            """SELECT method, answer, count(*) AS subjects, max(used) AS used FROM (
                SELECT method, arg_max(coalesce(verdict, status), judged_at) AS answer,
                    max(started_at) AS used
                FROM verdicts JOIN scans USING (scan_id)
                WHERE scans.pack = ? AND status NOT IN ('incomplete', 'rejected')
                GROUP BY method, subject_id
            ) GROUP BY ALL""",
            self._pack,
        )
        earlier = counts[counts["method"] != self.method].sort_values("used")["method"].tail(1)
        if earlier.empty or self.method not in set(counts["method"]):
            return []
        mix = counts.pivot_table("subjects", "answer", "method", "sum", 0)[
            [earlier.iloc[0], self.method]
        ]
        mix = mix[mix.sum(axis=1) > 0]
        shift = float(chi2_contingency(mix).pvalue)
        return [
            {"verdict": answer, "share_before": before, "share_now": now, "shift_p_value": shift}
            for answer, before, now in (mix / mix.sum()).itertuples()
        ]

    def _frame(self, query: str, *parameters: str) -> pd.DataFrame:
        return self._database.execute(query, parameters).df()

    def _table(self, query: str, *parameters: str) -> Table:
        return list(records(self._database.execute(query, parameters)))


def _skill(persona_id: str, rows: pd.DataFrame) -> dict[str, Any]:
    """The offset is how far from 50 it puts the point between good and bad outcomes."""
    sides = rows.groupby("favourable")["median"].mean()
    return {
        "persona_id": persona_id,
        "subjects": len(rows),
        "auroc": auroc(rows["favourable"], rows["median"]),
        "offset": float(sides.mean() - 50) if len(sides) == 2 else None,
    }


def _independent_voices(panels: pd.DataFrame) -> float:
    """How many uncorrelated personas would vary as much as these: n² over the squared correlations."""
    scores = panels.pivot(index="subject_id", columns="persona_id", values="median")
    correlations = scores.loc[:, scores.std() > 0].corr().fillna(0).to_numpy()
    return (
        float(len(correlations) ** 2 / np.square(correlations).sum()) if len(correlations) else 0.0
    )
