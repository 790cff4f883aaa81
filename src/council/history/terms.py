"""What the history keeps of a scan's pack, so that its verdicts can be shown without the pack."""

from datetime import date
from itertools import takewhile
from typing import Any, Self

from duckdb import DuckDBPyConnection as Connection
from pydantic import BaseModel

from council.history.schema import literal
from council.packs.spec import FieldSpec, Pack, Verdict
from council.subjects.wording import describe

_AROUND_A_CHANGE = 60


class Terms(BaseModel):
    """A pack's names for things. Without them, a field goes by its id."""

    folder: str | None = None
    fields: dict[str, FieldSpec] = {}
    verdicts: dict[str, Verdict] = {}
    needs_a_person: list[str] = []
    slices: dict[str, list[str]] = {}
    """By the persona's title."""

    @classmethod
    def of(cls, pack: Pack) -> Self:
        return cls(
            folder=str(pack.folder.absolute()),
            fields=pack.fields,
            verdicts=pack.verdicts,
            needs_a_person=pack.needs_a_person,
            slices={persona.title: persona.fields for persona in pack.personas.values()},
        )

    @classmethod
    def of_scan(cls, database: Connection, scan_id: str) -> Self:
        """A scan from format 1 has none, and takes those of its pack's latest scan."""
        own = literal(scan_id)
        found = database.execute(
            f"""SELECT terms FROM store.scans WHERE terms IS NOT NULL
                AND pack = (SELECT pack FROM scans WHERE scan_id = {own})
            ORDER BY scan_id = {own} DESC, started_at DESC LIMIT 1"""
        ).fetchall()
        return cls.model_validate_json(found[0][0]) if found else cls()

    def label(self, field: str) -> str:
        return self.fields.get(field, FieldSpec()).label_for(field)

    def worded(self, field: str, value: Any, day: date) -> str:
        spec = self.fields.get(field, FieldSpec())
        return "unknown" if value is None else describe(value, spec, day, exact=True)

    def inputs_changed(
        self, before: dict[str, Any], after: dict[str, Any], day: date, moved: list[str]
    ) -> list[dict[str, Any]]:
        """Those that the `moved` personas read come first."""
        changes = []
        for field in before | after:
            old, new = (self.worded(field, one.get(field), day) for one in (before, after))
            if old != new:
                same = sum(takewhile(bool, map(str.__eq__, old, new, strict=False)))
                readers = [title for title in moved if field in self.slices.get(title, ())]
                words = {"before": _around(old, same), "after": _around(new, same)}
                changes.append({"label": self.label(field), **words, "read_by": readers})
        return sorted(changes, key=lambda change: not change["read_by"])


def _around(text: str, position: int) -> str:
    start, end = max(0, position - _AROUND_A_CHANGE), position + 2 * _AROUND_A_CHANGE
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
