"""People's decisions on verdicts. Each is added to a log, in which the latest stands."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from council.history import journal
from council.history.reading import Record, records
from council.history.schema import literal


class Reviews:
    """A pack's latest review of each subject, for each state of that subject's data."""

    def __init__(self, database: Connection, pack: str) -> None:
        self._latest: dict[str, list[Record]] = defaultdict(list)
        query = f"FROM reviews WHERE pack = {literal(pack)} ORDER BY decided_at"
        for review in records(database.execute(query)):
            self._note(review)

    def latest(self, subject_id: str, fields: dict[str, Any]) -> Record | None:
        """Its verdict is None if the decision was undone."""
        return next(
            (one for one in self._latest.get(subject_id, ()) if one["fields"] == fields), None
        )

    @property
    def standing(self) -> list[Record]:
        return [one for own in self._latest.values() for one in own if one["verdict"]]

    def add(self, home: Path, review: Record) -> Record:
        """It is on disk on return. The journal takes it whoever holds the history."""
        now = datetime.now(UTC)
        own = f"review-{now:%Y%m%d-%H%M%S-%f}"
        review = review | {"review_id": own, "decided_at": now}
        journal.append(home, own, 1, [{"scan_id": own, "reviews": [review]}])
        self._note(review)
        return review

    def _note(self, review: Record) -> None:
        own = self._latest[review["subject_id"]]
        own[:] = [*(one for one in own if one["fields"] != review["fields"]), review]
