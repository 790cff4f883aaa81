"""Importing what became of subjects."""

from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex
from typing import Any

from council.calibration.labels import LabelRule
from council.errors import InputError, listed
from council.history import journal
from council.history.database import fold_pending
from council.packs.spec import FieldSpec, Pack
from council.progress import Progress
from council.subjects.source import Input, ReadOptions, Source

_ROWS_A_LINE = 5000


def import_outcomes(
    data: Input,
    pack: Pack,
    name: str,
    rule: LabelRule,
    options: ReadOptions,
    home: Path,
    progress: Progress,
) -> int:
    """Store all of the file's outcomes or, if a row is bad, none. Returns how many."""
    now = datetime.now(UTC)
    labels = {"outcome": rule.field, "observed_at": FieldSpec(type="date", aliases=["date"])}
    options = options.model_copy(update={"map": options.map | {"outcome": rule.column}})
    # The pack's fields are read only to derive the ids that a scan of the same file derived.
    optional = {
        name: spec.model_copy(update={"required": False}) for name, spec in pack.fields.items()
    }
    with ExitStack() as stack:
        source = Source(data, pack.model_copy(update={"fields": optional}), options, stack, labels)
        subjects = list(source.subjects(now))
    if not source.identifies_rows:
        raise InputError(f"{source.name} has no id column. Pass --map id=COLUMN.")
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
        else:
            row = {
                "pack": pack.name,
                "name": name,
                "subject_id": subject.given_id,
                "as_of": subject.as_of.date() if subject.as_of != now else None,
                # The start of the day, so that a verdict on that day's data never joins it.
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
            f"Nothing was imported. Correct {source.name}: {listed(problems, most=5)}."
        )
    if unlabelled:
        progress.note(
            f"{unlabelled:,} rows have no outcome, or one that is in neither list, and were left."
        )
    store_outcomes(home, list(rows.values()))
    return len(rows)


def store_outcomes(home: Path, rows: list[dict[str, Any]]) -> None:
    batch = f"outcomes-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{token_hex(2)}"
    lines = (
        {"scan_id": batch, "outcomes": rows[start : start + _ROWS_A_LINE]}
        for start in range(0, len(rows), _ROWS_A_LINE)
    )
    journal.append(home, batch, 1, lines)
    fold_pending(home, wait=10)
