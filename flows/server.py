"""The Prefect server that a command uses: the one that is set, or else a temporary one."""

import secrets
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx
from council.flows.access import password_for

from council.errors import ConfigError, EngineError, StorageError
from council.files import atomically, make_folder, private_folder, scratch_folder, storing
from council.network import free_port, responds
from council.processes import Child
from council.settings import Settings

_START_SECONDS = 180
_DRAIN_SECONDS = 10


class PrefectServer:
    """Call `start` early and `connected` when it is needed: a temporary server takes seconds."""

    def __init__(self, settings: Settings, stack: ExitStack) -> None:
        self._home = settings.home
        self._empty_database = settings.cache / "prefect" / f"{version('prefect')}.db"
        self._stack = stack
        self._started: Future[None] | None = None
        self._url = ""
        self._password: str | None = None

    def start(self) -> None:
        if configured := configured_server(self._home):
            self._url, self._password = configured
            return
        port = free_port()
        self._url = f"http://127.0.0.1:{port}/api"
        self._password = f"council:{secrets.token_urlsafe()}"
        # The database is thrown away with the server, so the user's own is never touched.
        # It begins as a copy of an empty one, since making its tables takes seconds.
        folder = self._stack.enter_context(scratch_folder(private_folder(self._home / "tmp")))
        database = folder / "prefect.db"
        if self._empty_database.exists():
            with storing(database):
                shutil.copyfile(self._empty_database, database)
        # Prefect's own temporary server, but tethered: Prefect's launcher leaves it running after
        # a kill, and lets Ctrl-C stop it before the run's end is recorded.
        command = server_command(port)
        env = {
            "PREFECT__SERVER_EPHEMERAL": "1",
            "PREFECT_UI_ENABLED": "0",
            "PREFECT_SERVER_API_AUTH_STRING": self._password,
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
            **database_at(database),
        }
        watcher = self._stack.enter_context(ThreadPoolExecutor(1))
        child = self._stack.enter_context(Child(command, self._home / "logs" / "prefect.log", env))
        self._started = watcher.submit(self._await_start, child, database)

    def _await_start(self, child: Child, database: Path) -> None:
        with httpx.Client(trust_env=False) as client:
            child.wait_until(
                lambda: responds(client, f"{self._url}/health"),
                _START_SECONDS,
                "Prefect's temporary server",
                f"If it blames its database, delete {self._empty_database}.",
            )
        # It is only a saving, so a cache that cannot be written is no failure.
        with suppress(StorageError):
            if not self._empty_database.exists():
                make_folder(self._empty_database.parent)
                with (
                    atomically(self._empty_database) as copy,
                    closing(sqlite3.connect(database)) as made,
                ):
                    made.execute("VACUUM INTO ?", (str(copy),))

    @contextmanager
    def connected(self) -> Iterator[str]:
        """Flows that run inside use this server. Yields a description of it."""
        from prefect.events.worker import EventsWorker
        from prefect.exceptions import PrefectException
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        own: dict[Any, str] = {PREFECT_API_AUTH_STRING: self._password} if self._password else {}
        if self._started:
            self._started.result()
            own[PREFECT_API_URL] = self._url
        with temporary_settings(own):
            try:
                yield "a temporary server" if self._started else self._url
            except Exception as error:
                # Prefect wraps some failed connections in a RuntimeError.
                if any(
                    isinstance(e, httpx.HTTPError | PrefectException)
                    for e in (error, error.__cause__)
                ):
                    raise EngineError(
                        f"The Prefect server stopped working ({_cause(error)}). Check that it is "
                        "running, and that the disk of its database is not full."
                    ) from None
                raise
            finally:
                APILogWorker.drain_all(timeout=_DRAIN_SECONDS)
                EventsWorker.drain_all(timeout=_DRAIN_SECONDS)


def server_command(port: int) -> list[str]:
    factory = "council.flows.patient_server:create"
    address = ("--host", "127.0.0.1", "--port", str(port))
    options = ("--log-level", "error", "--lifespan", "on", "--timeout-graceful-shutdown", "5")
    return [sys.executable, "-P", "-m", "uvicorn", "--factory", factory, *address, *options]


def database_at(file: Path) -> dict[str, str]:
    """Under both of the setting's names, so that neither of the user's wins."""
    names = ("PREFECT_SERVER_DATABASE_CONNECTION_URL", "PREFECT_API_DATABASE_CONNECTION_URL")
    return dict.fromkeys(names, f"sqlite+aiosqlite:///{file}")


def configured_server(home: Path) -> tuple[str, str | None] | None:
    """The URL of the server that Prefect's settings name, once it has answered.

    If it is the one that `council nightly` runs for this home, its password comes with it.
    """
    from prefect.client.orchestration import get_client
    from prefect.settings import (
        PREFECT_API_AUTH_STRING,
        PREFECT_CLIENT_MAX_RETRIES,
        get_current_settings,
        temporary_settings,
    )

    if not (url := get_current_settings().api.url):
        return None
    shown = str(httpx.URL(url).copy_with(userinfo=b""))
    password = password_for(home, url)
    signed_in: dict[Any, Any] = {PREFECT_API_AUTH_STRING: password} if password else {}
    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0, **signed_in}),
            get_client(sync_client=True) as client,
        ):
            client.hello()
    except (httpx.HTTPError, RuntimeError, ValueError) as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code == 401:
            raise ConfigError(
                f"The Prefect server at {shown} wants its password. Put it in PREFECT_API_AUTH_STRING; "
                "where `council nightly` runs, `council password` prints it."
            ) from None
        raise ConfigError(
            f"The Prefect server at {shown} does not answer ({_cause(error)}). Start it with "
            "`prefect server start`, or unset PREFECT_API_URL to use a temporary one."
        ) from None
    return shown, password


def _cause(error: Exception) -> str:
    """Without the error's own text, which may hold the server's URL with a password in it."""
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    return type(error).__name__
