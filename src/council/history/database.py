"""Opening `history.duckdb`, which another program may be holding."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection
from filelock import FileLock, Timeout

from council.errors import ConfigError, DamagedError, StorageError
from council.files import DISK_FULL, atomically, make_folder, make_private, storage_error, storing
from council.history import journal
from council.history.schema import (
    KEYED_TABLES,
    SUBJECT_TABLES,
    TABLES,
    create_views,
    format_version,
    literal,
    migrate,
    stored_version,
)

FILE_NAME = "history.duckdb"
_WAIT_FOR_COUNCIL = 120
_HELD = re.compile(
    r"Conflicting lock|Could not set lock|file handle conflict|already open|being used by another"
)

# DuckDB has one class for every failure of a file. Those of the disk quote the system's words.
FILE_ERRORS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.InternalException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)
_FORBIDDEN = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOENT, errno.EMFILE)


class HistoryHeldError(StorageError):
    """Another program has the file open."""


def fold_pending(home: Path, wait: float = 0) -> None:
    """Fold the journal into the history if nobody holds it. Otherwise the journal waits.

    `wait` is for another council process's turn, never for another program.
    """
    with suppress(HistoryHeldError, Timeout), _turn(home, wait):
        _fold(home)


def require_writable(home: Path) -> None:
    """Raise now if this history could never take a scan's results."""
    with suppress(HistoryHeldError, Timeout), _turn(home, wait=0):
        _fold(home, even_if_idle=True)


@contextmanager
def snapshot(home: Path) -> Iterator[Connection]:
    """The whole history, read-only, with whatever still waits in the journal."""
    with _connect() as database:
        try:
            with _turn(home, wait=_WAIT_FOR_COUNCIL):
                # Reading must work on a full disk, and beside an analyst's open connection.
                with suppress(StorageError):
                    _fold(home)
                with _using(home / FILE_NAME):
                    _open_for_reading(database, home)
        except Timeout:
            raise StorageError(
                f"Another council process has been writing {home / FILE_NAME} for "
                f"{_WAIT_FOR_COUNCIL} s. Try again when it is done."
            ) from None
        with _using(home / FILE_NAME):
            yield database


def back_up(home: Path, target: Path) -> None:
    """Write the whole history to one file, which can take the place of `history.duckdb`."""
    if target.exists():
        raise ConfigError(f"{target} exists already. Name a new file.")
    if not (home / FILE_NAME).exists() and not journal.pending(home):
        raise ConfigError(f"{home} holds no history to back up. Check COUNCIL_HOME.")
    with (
        snapshot(home) as database,
        atomically(target) as scratch,
        _using(home / FILE_NAME, target),
    ):
        source = database.sql("SELECT current_database()").fetchall()[0][0]
        _attach(database, scratch, "copy")
        migrate(database)
        for table in TABLES:
            database.execute(f"INSERT INTO store.{table} FROM {source}.store.{table}")
        database.execute("CHECKPOINT copy; USE memory; DETACH copy")


def _connect() -> Connection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    # Without a folder to spill to, DuckDB would use the working directory.
    database.execute(
        "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET temp_directory = ''"
    )
    return database


@contextmanager
def _turn(home: Path, wait: float) -> Iterator[None]:
    """Council's processes take turns, so a conflict over the file is always another program."""
    lock = FileLock(make_folder(home) / "history.lock", timeout=wait)
    try:
        lock.acquire()
    except Timeout:
        raise
    except OSError:
        with storing(home):
            raise
    try:
        yield
    finally:
        make_private(*home.glob(f"{FILE_NAME}*"))
        lock.release()


@contextmanager
def _using(file: Path, written: Path | None = None) -> Iterator[None]:
    try:
        yield
    except FILE_ERRORS as error:
        raise _explained(error, file, written or file) from None


def _explained(error: Exception, file: Path, written: Path) -> StorageError:
    for number in (*DISK_FULL, *_FORBIDDEN):
        if os.strerror(number) in str(error):
            return storage_error(written, os.strerror(number), number in DISK_FULL)
    cause = str(error).partition("\n")[0].rstrip(".")
    return DamagedError(
        f"{file} is damaged ({cause}). Restore a backup, or move it away to start anew."
    )


def _attach(database: Connection, file: Path, name: str, read_only: bool = False) -> None:
    # The older storage format keeps the file open to analysts who have DuckDB 1.5.
    options = "READ_ONLY" if read_only else "STORAGE_VERSION 'v1.5.0'"
    try:
        database.execute(f"ATTACH {literal(file)} AS {name} (TYPE duckdb, {options}); USE {name}")
    except duckdb.Error as error:
        if _HELD.search(str(error)):
            holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
            raise HistoryHeldError(
                f"{holder[1] if holder else 'This or another program'} has {file} open for writing. "
                "Close that connection, or open it with read_only=True. Scans go on meanwhile."
            ) from None
        raise _explained(error, file, file) from None


def _fold(home: Path, even_if_idle: bool = False) -> None:
    file = home / FILE_NAME
    if not journal.pending(home) and not even_if_idle:
        return
    with storing(file), _using(file):
        if not file.exists():
            # It is made under another name, so that a kill or a full disk leaves no half-written file.
            with atomically(file) as scratch, _connect() as database:
                _attach(database, scratch, "history")
        with _connect() as database:
            _attach(database, file, "history")
            migrate(database)
            make_private(*home.glob(f"{FILE_NAME}*"))
            _fold_journal(database, home, remove=True)


def _fold_journal(database: Connection, home: Path, remove: bool) -> None:
    journal.salvage(list(filter(journal.is_cut, journal.pending(home))))
    for group in journal.groups(journal.pending(home)):
        try:
            journal.fold(database, group)
        except duckdb.InvalidInputException as error:
            database.execute("ROLLBACK")
            journal.salvage(group)
            if all(map(Path.exists, group)):
                raise DamagedError(
                    f"A journal file is damaged: {error} Move it out of {group[0].parent} to go on."
                ) from None
            return _fold_journal(database, home, remove)
        for folded in group if remove else ():
            folded.unlink()
    return None


def _open_for_reading(database: Connection, home: Path) -> None:
    file = home / FILE_NAME
    if stored := file.exists():
        _attach(database, file, "history", read_only=True)
        if stored_version(database) < format_version():
            database.execute("USE memory; DETACH history")
            with suppress(StorageError):
                _fold(home, even_if_idle=True)
            _attach(database, file, "history", read_only=True)
        if stored_version(database) < format_version():
            # The history cannot be migrated while an analyst has it open, so a migrated copy is read.
            database.execute("COPY FROM DATABASE history TO memory; USE memory; DETACH history")
            migrate(database)
            _fold_journal(database, home, remove=False)
            return
        if not journal.pending(home):
            return
    database.execute("ATTACH ':memory:' AS journal; USE journal")
    migrate(database)
    _fold_journal(database, home, remove=False)
    if stored:
        _lay_journal_over_history(database)


def _lay_journal_over_history(database: Connection) -> None:
    database.execute("USE memory; CREATE SCHEMA store")
    superseded = dict.fromkeys(
        SUBJECT_TABLES, "ANTI JOIN journal.store.verdicts USING (scan_id, subject_id, snapshot)"
    )
    for table, key in {"scans": "scan_id", **KEYED_TABLES}.items():
        superseded[table] = f"WHERE {key} NOT IN (SELECT {key} FROM journal.store.{table})"
    for table, without_newer in superseded.items():
        database.execute(
            f"CREATE VIEW store.{table} AS FROM history.store.{table} {without_newer} "
            f"UNION ALL FROM journal.store.{table}"
        )
    create_views(database)
