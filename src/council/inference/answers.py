"""Model answers, kept by everything that determines them. This gives both resume and reuse."""

import time
from pathlib import Path

from council.files import open_sqlite, private_folder, storing
from council.inference.asks import Answer

_SCHEMA = """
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
        self._written = 0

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
            self._database.execute(
                "UPDATE answers SET used_at = ? WHERE rowid = ?", (time.time(), row)
            )
        answer = Answer.model_validate_json(stored)
        answer.call.reused = scan_id != self._scan_id
        return answer

    def put(self, key: str, answer: Answer) -> None:
        with storing(self._path):
            self._database.execute(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)",
                (key, self._scan_id, answer.model_dump_json(exclude_defaults=True), time.time()),
            )
        self._written += 1
        if self._written % _TRIM_EVERY == 0:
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
        self._database.close()
