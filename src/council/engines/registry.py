"""How scans on this machine find the pool that `council pool up` runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from council.errors import ConfigError
from council.files import atomically, make_folder


class RunningPool(BaseModel):
    """What `council pool up` serves, noted so that other commands find it."""

    model: str
    endpoints: list[str]


@contextmanager
def registered(home: Path, pool: RunningPool) -> Iterator[None]:
    """The lock tells a live pool from the file that a killed one left."""
    file = make_folder(home) / "pool.json"
    lock = FileLock(home / "pool.lock")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        raise ConfigError(
            "A pool is already up. Stop it first; see `council pool status`."
        ) from None
    try:
        with atomically(file) as scratch:
            scratch.write_text(pool.model_dump_json())
        yield
    finally:
        file.unlink(missing_ok=True)
        lock.release()


def running_pool(home: Path) -> RunningPool | None:
    try:
        pool = RunningPool.model_validate_json((home / "pool.json").read_bytes())
        with FileLock(home / "pool.lock", timeout=0.1):
            return None
    except FileNotFoundError:
        return None
    except Timeout:
        return pool
