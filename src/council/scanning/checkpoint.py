"""One scan's working state: its subjects, and which of them are done.

It is what `--resume` reads, so resuming never depends on who holds the history.
"""

import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path
from secrets import token_hex
from sqlite3 import Connection
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel

from council.databases import open_sqlite, sqlite_files
from council.errors import ConfigError, DamagedError
from council.files import private_folder, storing
from council.judging.results import Result
from council.subjects.subject import Subject

_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (only INTEGER PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS subjects (position INTEGER PRIMARY KEY, subject TEXT);
CREATE TABLE IF NOT EXISTS results (position INTEGER PRIMARY KEY, status TEXT, result TEXT);
CREATE TABLE IF NOT EXISTS discussions (position INTEGER PRIMARY KEY, document TEXT);
"""
_KEPT_DAYS = 7
_PAGE = 100
SCAN_ID = r"\d{8}-\d{6}-\d{3}[0-9a-f]{4}"
_OWN_FOLDER = re.compile(rf"{SCAN_ID}\.[0-9a-f]{{16}}")


class State(BaseModel):
    """How far a scan has come, and by what method it was begun."""

    started_at: datetime
    fresh: bool = False
    method: dict[str, Any] = {}
    """What must stay the same when the scan is resumed."""
    checked: bool = False
    """All subjects are loaded, and those that fail the data checks are marked."""
    journal_files: int = 0
    spent: dict[str, int] = {}
    samplings: list[str] = []


class Checkpoint:
    """A scan's subjects and results on disk, from which it can be resumed."""

    def __init__(self, folder: Path) -> None:
        self.scan_id = folder.name.partition(".")[0]
        self._file = folder / "ledger.sqlite"
        self._claim = FileLock(private_folder(folder) / "lock", timeout=0, thread_local=False)
        try:
            self._claim.acquire()
        except Timeout:
            raise ConfigError(
                f"Scan {self.scan_id} of this input is still running. Wait for it, or stop it first."
            ) from None
        self._turn = threading.RLock()
        try:
            with self._using():
                self._database = open_sqlite(self._file, _SCHEMA)
        except BaseException:
            self._claim.release()
            raise
        stored = self._rows("SELECT state FROM state")
        self.state = (
            State.model_validate_json(stored[0][0])
            if stored
            else State(started_at=datetime.now(UTC))
        )

    @classmethod
    def start(cls, home: Path, key: str) -> Self:
        scan_id = (
            f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{time.time_ns() // 10**6 % 1000:03d}{token_hex(2)}"
        )
        return cls(private_folder(home / "scans") / f"{scan_id}.{key}")

    @classmethod
    def latest(cls, home: Path, key: str) -> Self | None:
        folders = sorted(file.parent for file in (home / "scans").glob(f"*.{key}/ledger.sqlite"))
        return cls(folders[-1]) if folders else None

    def close(self) -> None:
        with self._turn:
            self._database.close()
        self._claim.release()

    def forget_older_scans(self) -> None:
        """Remove the checkpoints that this one supersedes, and those too old to be resumed."""
        own = self._file.parent
        for folder in own.parent.iterdir():
            if not _OWN_FOLDER.fullmatch(folder.name) or folder.is_symlink():
                continue
            with suppress(OSError):  # Another scan may be running in it, or removing it.
                superseded = folder.suffix == own.suffix and folder.name < own.name
                if superseded or folder.stat().st_mtime < time.time() - _KEPT_DAYS * 86_400:
                    with FileLock(folder / "lock", timeout=0):
                        for file in (*sqlite_files(folder / self._file.name), folder / "lock"):
                            file.unlink(missing_ok=True)
                    folder.rmdir()

    def save(self) -> None:
        with self._transaction():
            pass

    def add_subjects(self, subjects: Iterable[tuple[int, Subject]]) -> None:
        rows = ((position, subject.model_dump_json()) for position, subject in subjects)
        for page in batched(rows, _PAGE, strict=False):  # Results are stored in between.
            with self._transaction() as database:
                database.executemany("INSERT OR REPLACE INTO subjects VALUES (?, ?)", page)

    def reject(self, causes: Mapping[int, str]) -> None:
        with self._transaction() as database:
            database.executemany(
                "UPDATE subjects SET subject = json_set(subject, '$.rejection', ?2) WHERE position = ?1",
                causes.items(),
            )

    def record(self, results: Mapping[int, Result]) -> None:
        with self._transaction() as database:
            database.executemany(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?)",
                ((at, result.status, result.model_dump_json()) for at, result in results.items()),
            )

    def subject(self, position: int) -> Subject:
        stored = self._rows("SELECT subject FROM subjects WHERE position = ?", position)
        return Subject.model_validate_json(stored[0][0])

    def statuses(self) -> dict[int, str]:
        return dict(self._rows("SELECT position, status FROM results"))

    def identities(self) -> dict[int, tuple[str, int, str]]:
        """Each result's subject id, snapshot and status."""
        rows = self._rows(
            "SELECT position, json_extract(result, '$.subject_id'), "
            "coalesce(json_extract(result, '$.snapshot'), 1), status FROM results"
        )
        return {position: tuple(identity) for position, *identity in rows}

    def result(self, position: int) -> Result:
        stored = self._rows("SELECT result FROM results WHERE position = ?", position)
        return Result.model_validate_json(stored[0][0])

    def count_out_of_time(self) -> int:
        query = "SELECT count(*) FROM results WHERE status = 'incomplete'"
        return int(self._rows(f"{query} AND json_extract(result, '$.out_of_time')")[0][0])

    def count_investigated(self) -> int:
        return int(
            self._rows("SELECT count(json_extract(result, '$.first_pass')) FROM results")[0][0]
        )

    def columns(self, statuses: Sequence[str], fields: Sequence[str], limit: int) -> list[Any]:
        """The position and these fields of the first results that have one of the statuses."""
        selected = ", ".join(f"json_extract(result, '$.{field}')" for field in fields)
        wanted = ", ".join("?" * len(statuses))
        query = (
            f"SELECT position, {selected} FROM results WHERE status IN ({wanted}) "
            "ORDER BY position LIMIT ?"
        )
        return self._rows(query, *statuses, limit)

    def record_discussion(self, position: int, document: str) -> None:
        with self._transaction() as database:
            database.execute(
                "INSERT OR REPLACE INTO discussions VALUES (?, ?)", (position, document)
            )

    def discussion(self, position: int) -> str | None:
        stored = self._rows("SELECT document FROM discussions WHERE position = ?", position)
        return str(stored[0][0]) if stored else None

    def results(self) -> Iterator[Result]:
        """In the input's order."""
        last = 0
        query = "SELECT position, result FROM results WHERE position > ? ORDER BY position LIMIT ?"
        while page := self._rows(query, last, _PAGE):
            last = page[-1][0]
            yield from (Result.model_validate_json(result) for _, result in page)

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._turn, self._using():
            return self._database.execute(query, parameters).fetchall()

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with storing(self._file):
                yield
        except DamagedError as error:
            raise DamagedError(
                f"{error} Scan {self.scan_id} cannot be resumed. Run it again without --resume: "
                "the answers that it stored are reused."
            ) from None

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        """It ends by saving the state, which so always matches the rows."""
        with self._turn, self._using(), self._database as database:
            database.execute("BEGIN")
            yield database
            database.execute(
                "INSERT OR REPLACE INTO state VALUES (1, ?)", (self.state.model_dump_json(),)
            )
