"""The last good value of each thing that a feed has read."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from council.databases import CacheDatabase

_SCHEMA = "CREATE TABLE IF NOT EXISTS kept (key TEXT PRIMARY KEY, value TEXT, at REAL);"
_KEPT = timedelta(days=60)


class Kept(NamedTuple):
    """A cached value, with the time that it was fetched."""

    value: Any
    at: datetime

    @property
    def age(self) -> timedelta:
        return datetime.now(UTC) - self.at


class FeedCache:
    """The latest reading of each feed, which saves calls and stands in during an outage."""

    def __init__(self, home: Path) -> None:
        self._database = CacheDatabase(home / "feeds-1.sqlite", _SCHEMA)
        self._database.rows(
            "DELETE FROM kept WHERE at < ?", (datetime.now(UTC) - _KEPT).timestamp()
        )

    def get(self, *key: str) -> Kept | None:
        rows = self._database.rows("SELECT value, at FROM kept WHERE key = ?", " ".join(key))
        return (
            Kept(json.loads(rows[0][0]), datetime.fromtimestamp(rows[0][1], UTC)) if rows else None
        )

    def put(self, value: Any, *key: str) -> Kept:
        now, text = datetime.now(UTC), to_json(value).decode()
        self._database.rows(
            "REPLACE INTO kept VALUES (?, ?, ?)", " ".join(key), text, now.timestamp()
        )
        return Kept(json.loads(text), now)

    def close(self) -> None:
        self._database.close()
