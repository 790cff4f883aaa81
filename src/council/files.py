"""Writing to the home folder: private, whole files or none, and disk trouble by its true cause."""

import errno
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from council.errors import DamagedError, StorageError

_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.partial")
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_SQLITE_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SQLITE_FULL = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


@contextmanager
def storing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise storage_error(path, error.strerror or error, error.errno in DISK_FULL) from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _SQLITE_DAMAGED:
            raise DamagedError(f"{path} is damaged ({error}).") from error
        raise storage_error(path, error, code in _SQLITE_FULL) from error


def storage_error(path: Path, cause: object, full: bool) -> StorageError:
    fix = "Free some disk space" if full else "Check the path and its permissions"
    return StorageError(f"Cannot write {path}: {cause}. {fix}. What was stored is intact.")


def make_folder(path: Path) -> Path:
    """A new folder is its owner's alone. One that exists is the user's, and keeps its mode."""
    with storing(path):
        for missing in reversed([one for one in (path, *path.parents) if not one.exists()]):
            missing.mkdir(mode=0o700, exist_ok=True)
    return path


def private_folder(path: Path) -> Path:
    """One of council's own folders, which only its owner can enter: they hold subjects' text."""
    make_private(make_folder(path))
    return path


def make_private(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # It may be missing, another user's, or on a read-only disk.
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)


@contextmanager
def atomically(target: Path, private: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `target`, flushed to disk, if the block succeeds.

    The scratch file lies in a private folder, whose lock tells later writers that it is in use.
    """
    with storing(target), scratch_folder(target.parent) as folder:
        yield (scratch := folder / "new")
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if private:
            make_private(scratch)
        scratch.replace(target)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder that is removed afterwards or, after a kill, by the next that is made beside it."""
    for left in filter(_SCRATCH.fullmatch, os.listdir(parent)):  # noqa: PTH208
        with suppress(OSError), FileLock(parent / f"{left}.lock", timeout=0):
            _remove_scratch(parent / left)
    folder = parent / f".{uuid4().hex}.partial"
    with FileLock(f"{folder}.lock", thread_local=False):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            _remove_scratch(folder)


def _remove_scratch(scratch: Path) -> None:
    if scratch.is_dir() and not scratch.is_symlink():
        shutil.rmtree(scratch, ignore_errors=True)
    for suffix in ("", ".wal", ".lock"):
        with suppress(OSError):
            Path(f"{scratch}{suffix}").unlink()
