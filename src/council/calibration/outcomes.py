"""Importing what became of subjects."""

from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from pydantic_core import to_json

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
) -> Imported:
    """Store all of the file's outcomes or, if a row is bad, none."""
    now = datetime.now(UTC)
    labels = {"outcome": rule.field, "observed_at": FieldSpec(type="date", aliases=["date"])}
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
    rule.require_known(subject.fields.get("outcome") for subject in subjects)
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
            row = {
                "pack": pack.name,
                "name": name,
                "subject_id": subject.given_id,
                "as_of": subject.as_of.date() if subject.as_of != now else None,
                # The start of the day, so that a forward return never joins that day's data.
                "observed_at": f"{observed}T00:00:00Z" if observed else now,
                "dated": bool(observed),
                "favourable": favourable,
                "value" if isinstance(value, float) else "label": value,
            }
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
    store_outcomes(home, list(rows.values()))
    return Imported(len(rows), _joined(home, pack.name, name, list(rows.values())))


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


def store_outcomes(home: Path, rows: list[dict[str, Any]]) -> None:
    batch = f"outcomes-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{token_hex(2)}"
    lines = (
        {"scan_id": batch, "outcomes": rows[start : start + _ROWS_A_LINE]}
        for start in range(0, len(rows), _ROWS_A_LINE)
    )
    journal.append(home, batch, 1, lines)
    fold_pending(home, wait=10)
