"""The SQLite files in the home folder."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from council.errors import DamagedError
from council.files import make_folder, make_private, storing
from council.progress import logger


def open_sqlite(path: Path, schema: str) -> sqlite3.Connection:
    """A private database whose commits survive a killed process without each waiting for the disk."""
    make_folder(path.parent)
    with storing(path):
        database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        make_private(*sqlite_files(path))  # SQLite gives its other files the database's mode.
        try:
            database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {schema}"
            )
        except sqlite3.Error:
            database.close()
            raise
    return database


def sqlite_files(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")]


class CacheDatabase:
    """A database of what can be had again, so that a damaged one is simply started anew."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path = path
        self._schema = schema
        self._database: sqlite3.Connection | None = None

    def run[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return self._run(work)
        except DamagedError as error:
            logger.warning(f"{error} It is only a cache, and is being rebuilt.")
            self.close()
            with storing(self._path):
                for file in sqlite_files(self._path):
                    file.unlink(missing_ok=True)
            return self._run(work)

    def rows(self, statement: str, *parameters: object) -> list[Any]:
        return self.run(lambda database: database.execute(statement, parameters).fetchall())

    def close(self) -> None:
        if database := self._database:
            self._database = None
            database.close()

    def _run[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        self._database = self._database or open_sqlite(self._path, self._schema)
        with storing(self._path):
            return work(self._database)
