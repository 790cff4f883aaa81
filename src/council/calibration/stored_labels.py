"""Labelled subjects in the history: keeping those of a file, and reading them all back."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from duckdb import DuckDBPyConnection as Connection
from scipy.stats import chi2_contingency

from council.calibration.labelled import Labelled
from council.calibration.outcomes import outcome_row, store_rows
from council.errors import InputError, TooFewOutcomesError, suggest
from council.history.reading import records
from council.judging.results import JudgeRun
from council.learning.statement import Statement
from council.packs.spec import Pack
from council.subjects.subject import FeedState, Subject

REVIEW = "review"
"""The outcome that people's decisions at the desk make up."""
_MOST_ROWS = 50_000
_SIGNIFICANT = 0.01
_KEY = ["scan_id", "subject_id", "snapshot"]


def store_labelled(home: Path, pack: Pack, name: str, rows: Sequence[Labelled]) -> None:
    """With their fields, so that they can be judged again when the method changes."""
    now = datetime.now(UTC)
    subjects = [
        row.subject.model_dump(include={"as_of", "fields", "empty"})
        | {"pack": pack.name, "subject_id": row.subject.id, "dated": row.dated}
        for row in rows
    ]
    outcomes = [outcome_row(pack, name, row, now) for row in rows]
    store_rows(home, labelled_subjects=subjects, outcomes=outcomes)


def outcome_named(database: Connection, pack: str, name: str | None) -> str:
    """The one that is named, or the only one. It is empty if there is none."""
    query = "SELECT DISTINCT name FROM outcomes WHERE pack = ? ORDER BY 1"
    names = [one for (one,) in database.execute(query, [pack]).fetchall()]
    if (not names or name == REVIEW) and database.execute(
        "FROM reviews WHERE pack = ? LIMIT 1", [pack]
    ).fetchall():
        names.append(REVIEW)
    if (name or names[1:]) and name not in names:
        fix = suggest(name or "", names) if names else "Run `council outcomes import` first."
        kind = TooFewOutcomesError if name else InputError
        raise kind(f"Pass --outcome with the name of an imported outcome. {fix}")
    return name or next(iter(names), "")


def latest_method(database: Connection, pack: str) -> str:
    query = "SELECT arg_max(method, started_at) FROM scans WHERE pack = ?"
    if (method := database.execute(query, [pack]).fetchall()[0][0]) is None:
        raise TooFewOutcomesError(
            f"The history holds no scan with the {pack} pack. Run `council scan` first."
        )
    return str(method)


class StoredLabels:
    """Each outcome of one kind with its subject, from a scan or from a file that was fitted."""

    def __init__(self, database: Connection, pack: Pack, outcome: str, method: str) -> None:
        self._database = database
        found = database.execute(
            Path(__file__).with_name("stored_labels.sql").read_text(),
            {"pack": pack.name, "outcome": outcome, "method": method, "most": _MOST_ROWS},
        )
        self.rows: list[Labelled] = []
        self.judged: dict[Labelled, tuple[Any, ...]] = {}
        """The keys of the verdicts that this method gave."""
        for row in records(found):
            self.rows.append(labelled := _labelled(pack, row))
            if row["is_judged"]:
                self.judged[labelled] = (*(row[name] for name in _KEY), row["hostile"])

    def recall(self, rows: Sequence[Labelled]) -> None:
        """Give each that this method has judged its statement."""
        keys = {self.judged[row][:-1]: row for row in rows if row in self.judged}
        if not keys:
            return
        self._database.register("wanted", pd.DataFrame(list(keys), columns=_KEY))

        def select(columns: str, view: str, order: str) -> dict[Any, list[Any]]:
            key, found = ", ".join(_KEY), defaultdict(list)
            query = f"SELECT {key}, {columns} FROM {view} SEMI JOIN wanted USING ({key}) ORDER BY {order}"
            for one in records(self._database.execute(query)):
                found[tuple(one[name] for name in _KEY)].append(one)
            return found

        samples = select("persona_id, score", "samples", "sample")
        pairs = select("first_persona, second_persona, state", "tensions", "priority")
        runs = select("verdict, conviction, probabilities, sampling", "judge_runs", "run")
        for key, row in keys.items():
            scores = defaultdict(list)
            for sample in samples[key]:
                scores[sample["persona_id"]].append(sample["score"])
            states = {
                (one["first_persona"], one["second_persona"]): one["state"] for one in pairs[key]
            }
            row.statement = Statement(
                scores, states, list(map(_run, runs[key])), self.judged[row][-1]
            )


def chosen_by_verdict(database: Connection, pack: str, labelled: Iterable[str]) -> set[str]:
    """The subjects of scans in which having a label depends on the verdict, as it does after a review."""
    if (ids := pd.DataFrame({"subject_id": list(labelled)}, dtype=object)).empty:
        return set()
    database.register("labelled", ids)
    verdicts = (
        database.execute(
            """SELECT subject_id, concat_ws(' ', status, verdict, action) AS answer,
            subject_id IN (FROM labelled) AS has_label
        FROM verdicts WHERE pack = ? AND status NOT IN ('incomplete', 'rejected')
        QUALIFY count(DISTINCT has_label) OVER (PARTITION BY scan_id) = 2 ORDER BY judged_at""",
            [pack],
        )
        .df()
        .drop_duplicates("subject_id")
    )
    counts = pd.crosstab(verdicts["answer"], verdicts["has_label"])
    if min(counts.shape) < 2 or chi2_contingency(counts).pvalue > _SIGNIFICANT:
        return set()
    return set(verdicts["subject_id"])


def _labelled(pack: Pack, row: dict[str, Any]) -> Labelled:
    """Without the fields that the pack has since dropped, or given another type."""
    kinds = {"text": str, "date": str, "list": list, "boolean": bool}
    fields = {
        name: value
        for name, value in row["fields"].items()
        if name in pack.fields and isinstance(value, kinds.get(pack.fields[name].type, int | float))
    }
    subject = Subject(
        id=row["subject_id"],
        as_of=row["as_of"],
        place=row["subject_id"],
        fields=fields,
        empty=[
            name for name in row["empty"] or () if name in pack.fields and pack.fields[name].absent
        ],
        feeds=[FeedState(**one) for one in row["feeds"] or ()],
    )
    verdict = row["verdict"] if row["verdict"] in pack.verdicts else None
    own = {name: row[name] for name in ("favourable", "dated", "observed_at", "reviewed")}
    return Labelled(subject, value=row["label"], verdict=verdict, **own)


def _run(row: dict[str, Any]) -> JudgeRun:
    support = row["probabilities"] or {row["verdict"]: row["conviction"]}
    return JudgeRun.model_construct(
        verdict=row["verdict"], support=support, sampling=row["sampling"]
    )  # type: ignore[call-arg]
