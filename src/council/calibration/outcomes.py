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
    fields = {
        "outcome": rule.field,
        "observed_at": FieldSpec(type="date", aliases=["date"]),
        "subject_id": FieldSpec(aliases=["id"], required=True),
        "data_of": FieldSpec(type="date", aliases=["as_of"]),
    }
    renamed = {"id": "subject_id", "as_of": "data_of"}
    columns = {renamed.get(field, field): column for field, column in options.map.items()}
    # Ids may repeat here, one a date, so they are read as a plain field.
    options = options.model_copy(
        update={"map": columns | {"outcome": rule.column, "id": "", "as_of": ""}}
    )
    with ExitStack() as stack:
        source = Source(data, pack.with_fields(fields), options, stack)
        subjects = list(source.subjects(now))
    rule.require_known(subject.fields.get("outcome") for subject in subjects)
    problems = []
    rows: dict[object, dict[str, Any]] = {}
    unlabelled = 0
    for subject in subjects:
        value, as_of = subject.fields.get("outcome"), subject.fields.get("data_of")
        observed = subject.fields.get("observed_at")
        if subject.unreadable or "subject_id" not in subject.fields:
            problems.append(
                f"{subject.place}: {'; '.join(subject.unreadable.values()) or 'it has no id'}"
            )
        elif (favourable := rule.is_favourable(value)) is None:
            unlabelled += 1
        else:
            row = {
                "pack": pack.name,
                "name": name,
                "subject_id": subject.fields["subject_id"],
                "as_of": as_of,
                # The start of the day, so that a verdict on that day's data never joins it.
                "observed_at": f"{observed}T00:00:00Z" if observed else now,
                "favourable": favourable,
                "value" if isinstance(value, float) else "label": value,
            }
            if rows.setdefault((row["subject_id"], as_of or observed), row) != row:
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
    batch, stored = f"outcomes-{now:%Y%m%d-%H%M%S-%f}{token_hex(2)}", list(rows.values())
    lines = (
        {"scan_id": batch, "outcomes": stored[start : start + _ROWS_A_LINE]}
        for start in range(0, len(stored), _ROWS_A_LINE)
    )
    journal.append(home, batch, 1, lines)
    fold_pending(home, wait=10)
    return len(stored)
