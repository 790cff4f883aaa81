"""Pulls as files in the home folder."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from council.errors import FeedError, StorageError
from council.feeds.universe import Universe
from council.files import atomically, private_folder
from council.hashing import digest
from council.history.database import snapshot
from council.packs.spec import Pack
from council.settings import Settings


class PullCheck(NamedTuple):
    """One check of a pull as a whole."""

    check: str
    result: Literal["passed", "warning", "failed"]
    detail: str


_CHECKS = TypeAdapter(list[PullCheck])
_OWN_NAME = re.compile(r"\d{8}-\d{6}-\d{6}\.[0-9a-f]{8}\.jsonl")


class Pull(NamedTuple):
    """What the feeds gave at one time, as a file that a scan reads like any other."""

    file: Path
    checks: list[PullCheck]

    @property
    def is_sound(self) -> bool:
        return all(check.result != "failed" for check in self.checks)

    def require_sound(self) -> None:
        if failed := [
            f"{one.check}: {one.detail}" for one in self.checks if one.result == "failed"
        ]:
            raise FeedError(
                f"The pull is broken, so nothing was judged. {' '.join(failed)} "
                f"`council doctor --feeds` tries each feed. The pull is kept as {self.file}."
            )


def store_pull(
    records: list[dict[str, Any]],
    checks: list[PullCheck],
    universe: Universe,
    pack: Pack,
    settings: Settings,
) -> Pull:
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.{_key(universe, pack)}.jsonl"
    file = private_folder(settings.home / "pulls") / name
    with atomically(file.with_suffix(".checks")) as scratch:
        scratch.write_bytes(_CHECKS.dump_json(checks))
    with atomically(file) as scratch:
        scratch.write_bytes(b"".join(to_json(record) + b"\n" for record in records))
    _forget_old_pulls(settings)
    return Pull(file, checks)


def latest_pull(universe: Universe, pack: Pack, home: Path) -> Pull | None:
    files = sorted((home / "pulls").glob(f"*.{_key(universe, pack)}.jsonl"))
    return stored_pull(files[-1]) if files else None


def stored_pull(file: Path) -> Pull | None:
    if file.suffix != ".jsonl" or not (checks := file.with_suffix(".checks")).is_file():
        return None
    return Pull(file, _CHECKS.validate_json(checks.read_bytes()))


def _forget_old_pulls(settings: Settings) -> None:
    """One that is sound and was never scanned stays, since the history does not hold its figures."""
    oldest = f"{datetime.now(UTC) - timedelta(days=settings.keep_days):%Y%m%d-%H%M%S}"
    files = (settings.home / "pulls").glob("*.jsonl")
    old = [file for file in files if _OWN_NAME.fullmatch(file.name) and file.name < oldest]
    if not old:
        return
    with suppress(StorageError, OSError, ValueError):  # The next pull tries again.
        with snapshot(settings.home) as database:
            query = """SELECT parse_filename(input), max(subjects) FROM scans
                WHERE finished_at IS NOT NULL GROUP BY ALL"""
            scanned = dict(database.execute(query).fetchall())
        for file in old:
            whole = file.name in scanned and scanned[file.name] >= file.read_bytes().count(b"\n")
            if whole or ((pull := stored_pull(file)) and not pull.is_sound):
                file.unlink()
                file.with_suffix(".checks").unlink(missing_ok=True)


def _key(universe: Universe, pack: Pack) -> str:
    return digest(pack.name, universe.watchlist, universe.top, universe.trending, *universe.join)[
        :8
    ]
