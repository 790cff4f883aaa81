"""Writing to the home folder: whole files or none, and disk trouble as one clear error."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from council.errors import StorageError


@contextmanager
def storing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        raise storage_error(path, error) from error


def storage_error(path: Path, cause: Exception) -> StorageError:
    return StorageError(
        f"Cannot write {path}: {getattr(cause, 'strerror', None) or cause}. "
        "Free some disk space, or check the folder's permissions. What was stored is intact."
    )


def private_folder(path: Path) -> Path:
    """Create a folder that only its owner can enter: it holds subjects' text."""
    with storing(path):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `target`, flushed to disk, if the block succeeds."""
    scratch = target.with_name(f".{uuid4().hex}.partial")
    try:
        with storing(target):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def open_sqlite(path: Path, schema: str) -> sqlite3.Connection:
    """A database whose commits survive a killed process without each waiting for the disk."""
    with storing(path):
        database = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        try:
            database.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {schema}"
            )
        except sqlite3.Error:
            database.close()
            raise
    return database
