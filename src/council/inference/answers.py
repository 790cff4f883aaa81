"""Model answers, kept by everything that determines them. This gives both resume and reuse."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from council.errors import StorageError
from council.files import open_sqlite, private_folder, storing
from council.inference.asks import Answer

# A checkpoint waits for the disk, and every model call with it, so it is rare.
_SCHEMA = """
PRAGMA wal_autocheckpoint = 10000;
CREATE TABLE IF NOT EXISTS answers (
    key TEXT, scan_id TEXT, answer TEXT NOT NULL, used_at REAL NOT NULL, UNIQUE (key, scan_id)
);
CREATE INDEX IF NOT EXISTS answers_by_use ON answers (used_at);
"""
_TRIM_EVERY = 500


class AnswerStore:
    """One scan's view of the store. A fresh scan sees only its own answers."""

    def __init__(self, home: Path, scan_id: str, fresh: bool, most_megabytes: float) -> None:
        self._path = private_folder(home) / "answers-1.sqlite"
        self._scan_id = scan_id
        self._fresh = fresh
        self._most_bytes = most_megabytes * 1e6
        self._database = open_sqlite(self._path, _SCHEMA)
        self._arrived: list[tuple[str, str, str, float]] = []
        self._used: list[int] = []
        self._untrimmed = 0

    def get(self, key: str) -> Answer | None:
        with storing(self._path):
            rows = self._database.execute(
                "SELECT rowid, scan_id, answer FROM answers WHERE key = ?1 AND (scan_id = ?2 OR ?3) "
                "ORDER BY scan_id = ?2 DESC, rowid DESC LIMIT 1",
                (key, self._scan_id, not self._fresh),
            ).fetchall()
        if not rows:
            return None
        row, scan_id, stored = rows[0]
        self._used.append(row)
        if len(self._used) >= _TRIM_EVERY:
            self._commit()
        answer = Answer.model_validate_json(stored)
        answer.call.reused = scan_id != self._scan_id
        return answer

    async def put(self, key: str, answer: Answer) -> None:
        """It is on disk on return. Answers that arrive together share one commit."""
        stored = answer.model_dump_json(exclude_defaults=True)
        self._arrived.append((key, self._scan_id, stored, time.time()))
        try:
            await asyncio.sleep(0)
        finally:
            self._commit()

    def _commit(self) -> None:
        if not (self._arrived or self._used):
            return
        with storing(self._path), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", self._arrived
            )
            database.execute(
                "UPDATE answers SET used_at = ? WHERE rowid IN (SELECT value FROM json_each(?))",
                (time.time(), str(self._used)),
            )
        self._untrimmed += len(self._arrived)
        self._arrived, self._used = [], []
        if self._untrimmed >= _TRIM_EVERY:
            self._untrimmed = 0
            self.trim()

    def trim(self) -> None:
        """Drop the answers that were used longest ago. Their pages are then filled again."""
        with storing(self._path):
            (used,) = self._database.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchall()[0]
            if used > self._most_bytes:
                self._database.execute(
                    "DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers ORDER BY used_at "
                    "LIMIT (SELECT CAST(count(*) * ? AS INTEGER) FROM answers))",
                    (1 - 0.9 * self._most_bytes / used,),
                )

    def close(self) -> None:
        with suppress(StorageError):  # Only the times of use are left to write.
            self._commit()
        self._database.close()
