"""Making a scan's results durable: the journal first, then the checkpoint, then DuckDB if it is free."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from council.history import journal
from council.history.database import HistoryHeldError, fold_pending, snapshot
from council.history.rows import scan_line, subject_line
from council.judging.results import Result, Status
from council.scanning.checkpoint import Checkpoint

_FOLD_EVERY_SECONDS = 10
_RESTORED_AT_ONCE = 64


class Recorder:
    """Writes one scan's results, and its row in the view `scans`."""

    def __init__(self, home: Path, checkpoint: Checkpoint, row: dict[str, Any]) -> None:
        """`row` holds what the `scans` view says of this scan, apart from its counts."""
        self.row: dict[str, Any] = row | {
            "scan_id": checkpoint.scan_id,
            "started_at": checkpoint.state.started_at,
            "council_version": version("council-verdicts"),
        }
        self._home = home
        self._checkpoint = checkpoint
        self.has_written = False
        self._statuses = checkpoint.statuses()
        self._counts = Counter(self._statuses.values())
        """Kept up batch by batch, since counting anew would take longer the longer the scan."""
        self._turn = threading.Lock()
        self._folded_at = time.monotonic()

    @property
    def counts(self) -> dict[str, int]:
        return _by_status(self._counts)

    def record(
        self,
        results: dict[int, Result],
        spent: Mapping[str, int],
        judged_at: datetime | None = None,
    ) -> None:
        judged_at, subject = judged_at or datetime.now(UTC), self._checkpoint.subject
        lines = [
            subject_line(result, subject(at), at, self.row["pack"], judged_at)
            for at, result in results.items()
        ]
        with self._turn:
            self._write(lines, results, spent)
        if time.monotonic() - self._folded_at > _FOLD_EVERY_SECONDS:
            self._folded_at = time.monotonic()
            fold_pending(self._home)

    def restore(self) -> int:
        """Write again the results that a damaged journal file lost, and return how many."""
        query = "SELECT subject_id, snapshot, status FROM verdicts WHERE scan_id = ?"
        try:
            with snapshot(self._home) as database:
                stored = set(database.execute(query, [self._checkpoint.scan_id]).fetchall())
        except HistoryHeldError:
            stored = None
        checkpoint = self._checkpoint
        if stored is None and not journal.was_damaged(self._home, checkpoint.scan_id):
            return 0
        lost = [
            at for at, identity in checkpoint.identities().items() if identity not in (stored or ())
        ]
        for start in range(0, len(lost), _RESTORED_AT_ONCE):
            own = lost[start : start + _RESTORED_AT_ONCE]
            self.record({at: checkpoint.result(at) for at in own}, {}, checkpoint.state.started_at)
        return len(lost)

    def end(self, error: str | None, spent: Mapping[str, int]) -> None:
        self.row |= {"finished_at": None if error else datetime.now(UTC), "error": error}
        with self._turn:
            self._write([], {}, spent)
        fold_pending(self._home, wait=_FOLD_EVERY_SECONDS)

    def _write(
        self, lines: list[journal.Line], results: dict[int, Result], spent: Mapping[str, int]
    ) -> None:
        """A kill between the two writes repeats the batch, and its later lines replace these."""
        state = self._checkpoint.state
        state.journal_files += 1
        state.spent = dict(Counter(state.spent) + Counter(spent))
        self.has_written = True
        used = {persona.sampling for result in results.values() for persona in result.personas}
        state.samplings = sorted({*state.samplings, *filter(None, used)})
        self._checkpoint.save()
        statuses: dict[int, str] = {at: result.status for at, result in results.items()}
        replaced = Counter(self._statuses[at] for at in statuses if at in self._statuses)
        counts = self._counts + Counter(statuses.values()) - replaced
        row = self.row | _by_status(counts) | state.spent
        row["sampling"] = "+".join(state.samplings) or None
        journal.append(
            self._home, self._checkpoint.scan_id, state.journal_files, [scan_line(row), *lines]
        )
        self._counts = counts
        self._statuses.update(statuses)
        self._checkpoint.record(results)


def _by_status(counts: Counter[str]) -> dict[str, int]:
    return {status: counts[status] for status in get_args(Status)}
