"""Importing what became of subjects."""

from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from pydantic_core import to_json

from council.calibration.labelled import Labelled, start_of_day
from council.calibration.labels import LabelRule
from council.errors import InputError, listed
from council.history import journal
from council.history.database import HistoryHeldError, fold_pending, snapshot
from council.packs.spec import FieldSpec, Pack
from council.progress import Progress
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.sources import Input

_ROWS_A_LINE = 5000


class Imported(NamedTuple):
    """What an import of outcomes did."""

    outcomes: int
    verdicts: int | None
    """How many verdicts these outcomes join. None while another program is writing the history."""


def import_outcomes(
    data: Input,
    pack: Pack,
    name: str,
    rule: LabelRule,
    options: ReadOptions,
    home: Path,
    progress: Progress,
    reviewed: bool = False,
) -> Imported:
    """Store all of the file's outcomes or, if a row is bad, none."""
    now = datetime.now(UTC)
    labels = {"outcome": rule.spec, "observed_at": FieldSpec(type="date", aliases=["date"])}
    options = options.model_copy(update={"map": options.map | {"outcome": rule.column}})
    # The pack's fields are read only to derive the ids that a scan of the same file derived.
    optional = {
        name: spec.model_copy(update={"required": False}) for name, spec in pack.fields.items()
    }
    with ExitStack() as stack:
        dataset = Dataset(
            data, pack.model_copy(update={"fields": optional}), options, stack, labels, judged=False
        )
        subjects = list(dataset.subjects(now))
    if not dataset.identifies_rows:
        raise InputError(f"{dataset.name} has no id column. Pass --map id=COLUMN.")
    rule = rule.in_unit_of(dataset, "outcome")
    rule = rule.for_labels((subject.fields.get("outcome") for subject in subjects), pack)
    problems = []
    rows: dict[object, dict[str, Any]] = {}
    unlabelled = 0
    for subject in subjects:
        value, observed = subject.fields.get("outcome"), subject.fields.get("observed_at")
        if causes := [
            cause for field, cause in subject.unreadable.items() if field not in pack.fields
        ]:
            problems.append(f"{subject.place}: {'; '.join(causes)}")
        elif (favourable := rule.is_favourable(value)) is None:
            unlabelled += 1
        elif not subject.has_own_id and not subject.fields.keys() & pack.fields.keys():
            problems.append(f"{subject.place}: it has no id")
        else:
            known = Labelled(
                subject,
                favourable,
                value,
                rule.verdict_of(value),
                subject.as_of != now,
                start_of_day(observed),
                reviewed,
            )
            row = outcome_row(pack, name, known, now)
            if rows.setdefault((subject.given_id, row["as_of"] or observed), row) != row:
                problems.append(
                    f"{subject.place}: an earlier row gives this id and date another outcome"
                )
    if problems:
        raise InputError(
            f"Nothing was imported. Correct {dataset.name}: {listed(problems, most=5)}."
        )
    if unlabelled:
        progress.note(
            f"{unlabelled:,} rows have no outcome, or one that is in neither list, and were left."
        )
    store_rows(home, outcomes=list(rows.values()))
    return Imported(len(rows), _joined(home, pack.name, name, list(rows.values())))


def outcome_row(pack: Pack, name: str, known: Labelled, now: datetime) -> dict[str, Any]:
    return {
        "pack": pack.name,
        "name": name,
        "subject_id": known.subject.given_id,
        "as_of": known.subject.as_of.date() if known.dated else None,
        "observed_at": known.observed_at or now,
        "dated": bool(known.observed_at),
        "favourable": known.favourable,
        "value" if isinstance(known.value, float) else "label": known.value,
        "verdict": known.verdict,
        "reviewed": known.reviewed,
    }


def _joined(home: Path, pack: str, name: str, rows: list[dict[str, Any]]) -> int | None:
    keys = to_json([[row["subject_id"], row["observed_at"], row["as_of"]] for row in rows]).decode()
    query = """SELECT count(*) FROM verdict_outcomes
        SEMI JOIN (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS own)
        ON subject_id = own[1] AND observed_at = own[2]::TIMESTAMPTZ
            AND coalesce(as_of::DATE = own[3]::DATE, true)
        WHERE pack = ? AND outcome = ?"""
    try:
        with snapshot(home) as database:
            return int(database.execute(query, [keys, pack, name]).fetchall()[0][0])
    except HistoryHeldError:
        return None


def store_rows(home: Path, **tables: list[dict[str, Any]]) -> None:
    batch = f"outcomes-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{token_hex(2)}"
    lines = (
        {"scan_id": batch, table: rows[start : start + _ROWS_A_LINE]}
        for table, rows in tables.items()
        for start in range(0, len(rows), _ROWS_A_LINE)
    )
    journal.append(home, batch, 1, lines)
    fold_pending(home, wait=10)
