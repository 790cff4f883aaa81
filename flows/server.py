"""The Prefect server that a command uses: the one that is set, or else a temporary one."""

import secrets
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
from filelock import BaseFileLock, FileLock

from council.errors import ConfigError, EngineError
from council.files import private_folder
from council.network import free_port, responds
from council.processes import Child

_START_SECONDS = 180
_DRAIN_SECONDS = 10


class PrefectServer:
    """Call `start` early and `connected` when it is needed: a temporary server takes seconds."""

    def __init__(self, home: Path, stack: ExitStack) -> None:
        self._home = home
        self._stack = stack
        self._started: Future[None] | None = None
        self._url = ""
        self._credentials = f"council:{secrets.token_urlsafe()}"

    def start(self) -> None:
        from prefect.settings import get_current_settings

        settings = get_current_settings()
        self._url = configured_server() or ""
        if self._url:
            return
        # Two servers that create the same database at once would both fail.
        turn = FileLock(private_folder(settings.home) / "council-start.lock", thread_local=False)
        self._stack.enter_context(turn)
        port = free_port()
        self._url = f"http://127.0.0.1:{port}/api"
        # Prefect's own temporary server, but tethered: Prefect's launcher leaves it running after
        # a kill, and lets Ctrl-C stop it before the run's end is recorded.
        command = [
            sys.executable,
            "-P",
            "-m",
            "uvicorn",
            "--factory",
            "prefect.server.api.server:create_app",
        ]
        command += [
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--log-level",
            "error",
            "--lifespan",
            "on",
        ]
        env = {
            "PREFECT__SERVER_EPHEMERAL": "1",
            "PREFECT__SERVER_FINAL": "1",
            "PREFECT_UI_ENABLED": "0",
            "PREFECT_SERVER_API_AUTH_STRING": self._credentials,
        }
        watcher = self._stack.enter_context(ThreadPoolExecutor(1))
        child = self._stack.enter_context(Child(command, self._home / "logs" / "prefect.log", env))
        self._started = watcher.submit(self._await_start, child, turn)

    def _await_start(self, child: Child, turn: BaseFileLock) -> None:
        with httpx.Client(trust_env=False) as client:
            child.wait_until(
                lambda: responds(client, f"{self._url}/health"),
                _START_SECONDS,
                "Prefect's temporary server",
                "If another version of Prefect made its database, set PREFECT_HOME to a new folder.",
            )
        turn.release()

    @contextmanager
    def connected(self) -> Iterator[str]:
        """Flows that run inside use this server. Yields a description of it."""
        from prefect.events.worker import EventsWorker
        from prefect.exceptions import PrefectException
        from prefect.logging.handlers import APILogWorker
        from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

        own: dict[Any, str] = {}
        if self._started:
            self._started.result()
            own = {PREFECT_API_URL: self._url, PREFECT_API_AUTH_STRING: self._credentials}
        with temporary_settings(own):
            try:
                yield "a temporary server" if own else self._url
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


def configured_server() -> str | None:
    """The URL of the server that Prefect's settings name, once it has answered."""
    from prefect.client.orchestration import get_client
    from prefect.settings import (
        PREFECT_CLIENT_MAX_RETRIES,
        get_current_settings,
        temporary_settings,
    )

    if not (url := get_current_settings().api.url):
        return None
    shown = str(httpx.URL(url).copy_with(userinfo=b""))
    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client(sync_client=True) as client,
        ):
            client.api_version()
    except (httpx.HTTPError, RuntimeError, ValueError) as error:
        raise ConfigError(
            f"The Prefect server at {shown} does not answer ({_cause(error)}). Start it with "
            "`prefect server start`, or unset PREFECT_API_URL to use a temporary one."
        ) from None
    return shown


def _cause(error: Exception) -> str:
    """Without the error's own text, which may hold the server's URL with a password in it."""
    if isinstance(error, httpx.HTTPStatusError):
        return f"HTTP {error.response.status_code}"
    return type(error).__name__
