"""Responses, kept by everything that determines them. This gives both resume and reuse."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pydantic import ValidationError

from council.databases import CacheDatabase
from council.errors import StorageError
from council.hashing import digest
from council.inference.fingerprints import Fingerprint, alike
from council.inference.requests import ModelResponse

# SQLite's checkpoints are made rare, since every model call waits while one goes to disk.
_SCHEMA = """
PRAGMA wal_autocheckpoint = 10000;
CREATE TABLE IF NOT EXISTS answers (
    key TEXT, scan_id TEXT, answer TEXT NOT NULL, used_at REAL NOT NULL, UNIQUE (key, scan_id)
);
CREATE INDEX IF NOT EXISTS answers_by_use ON answers (used_at);
CREATE TABLE IF NOT EXISTS weights (served TEXT, fingerprint TEXT);
"""
_TRIM_EVERY = 500


class CacheScope(NamedTuple):
    """Whose responses are being stored. A `fresh` scan reads only its own."""

    id: str
    fresh: bool = False


class ResponseCache:
    """The responses of all scans, up to a size past which those used longest ago are dropped."""

    def __init__(self, home: Path, most_megabytes: float) -> None:
        self._most_bytes = most_megabytes * 1e6
        self._database = CacheDatabase(home / "answers-1.sqlite", _SCHEMA)
        self._arrived: list[tuple[str, str, str, float]] = []
        self._used: list[int] = []
        self._untrimmed = _TRIM_EVERY

    def weights_id(self, served: str, fingerprint: Fingerprint) -> str:
        """The same whenever a model that is served so answers its probes alike."""
        rows = self._database.rows("SELECT fingerprint FROM weights WHERE served = ?", served)
        known = next((text for (text,) in rows if alike(json.loads(text), fingerprint)), None)
        if known is None:
            known = json.dumps(fingerprint)
            self._database.rows("INSERT INTO weights VALUES (?, ?)", served, known)
        return digest(served, known)

    def last_fingerprint(self, served: str) -> Fingerprint:
        query = "SELECT fingerprint FROM weights WHERE served = ? AND fingerprint != '{}'"
        rows = self._database.rows(f"{query} ORDER BY rowid DESC LIMIT 1", served)
        return json.loads(rows[0][0]) if rows else {}

    def get(self, keys: Sequence[str], scope: CacheScope) -> list[ModelResponse | None]:
        """For each key the scan's own response, or else the latest."""
        rows = self._database.rows(
            "SELECT scan_id = ?1, rowid, key, CAST(answer AS BLOB) FROM answers "
            f"WHERE (scan_id = ?1 OR ?2) AND key IN ({', '.join('?' * len(keys))})",
            scope.id,
            not scope.fresh,
            *keys,
        )
        best = {key: (is_own, row, stored) for is_own, row, key, stored in sorted(rows)}
        self._used += [row for _, row, _ in best.values()]
        if len(self._used) >= _TRIM_EVERY:
            self._commit()
        return [_read(best[key][2], not best[key][0]) if key in best else None for key in keys]

    def put(self, key: str, scope: CacheScope, response: ModelResponse) -> None:
        stored = response.model_dump_json(exclude_defaults=True)
        self._arrived.append((key, scope.id, stored, time.time()))

    async def flush(self) -> None:
        """What was put is on disk on return. Responses that arrive together share one commit."""
        try:
            await asyncio.sleep(0)
        finally:
            self._commit()

    def _commit(self) -> None:
        if not (self._arrived or self._used):
            return
        self._database.run(self._write)
        self._untrimmed += len(self._arrived)
        self._arrived, self._used = [], []
        if self._untrimmed >= _TRIM_EVERY:
            self._untrimmed = 0
            self._trim()

    def _write(self, database: Connection) -> None:
        with database:
            database.execute("BEGIN IMMEDIATE")
            database.executemany(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", self._arrived
            )
            database.execute(
                "UPDATE answers SET used_at = ? WHERE rowid IN (SELECT value FROM json_each(?))",
                (time.time(), str(self._used)),
            )

    def _trim(self) -> None:
        """Drop the answers that were used longest ago. Their pages are then filled again."""
        ((used,),) = self._database.rows(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        if used > self._most_bytes:
            self._database.rows(
                "DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers ORDER BY used_at "
                "LIMIT (SELECT CAST(count(*) * ? AS INTEGER) FROM answers))",
                1 - 0.9 * self._most_bytes / used,
            )

    def close(self) -> None:
        with suppress(StorageError):  # Only the times of use are left to write.
            self._commit()
        self._database.close()


def _read(stored: bytes, reused: bool) -> ModelResponse | None:
    try:
        response = ModelResponse.model_validate_json(stored)
    except ValidationError:  # Damage inside a row, which SQLite cannot see.
        return None
    if reused:
        response.call.reused = True
    return response
