"""Prefect's server, UI, deployments and one worker, on this machine."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import httpx
from council.flows.access import keep_password
from council.flows.schedule import due_times
from council.flows.server import configured_server, database_at, server_command
from filelock import FileLock, Timeout
from prefect.settings import get_current_settings
from ruamel.yaml import YAML

from council.errors import ConfigError, EngineError
from council.files import private_folder
from council.network import responds, why_taken
from council.processes import Child
from council.progress import Progress
from council.settings import Settings, settings_file

_PREFECT = (sys.executable, "-P", "-m", "prefect", "--no-prompt")
_POOL = "council"
_START_SECONDS = 240


@dataclass(frozen=True)
class NightlyPlan:
    """What `council nightly` installs: when it runs, and each flow's parameters."""

    parameters: dict[str, Any]
    cron: str | None
    timezone: str

    def definitions(self) -> dict[str, Any]:
        """prefect.yaml, with this plan laid over it."""
        document: dict[str, Any] = YAML(typ="safe").load(Path(__file__).with_name("prefect.yaml"))
        by_name = {deployment["name"]: deployment for deployment in document["deployments"]}
        by_name["nightly"]["parameters"] = self.parameters
        by_name["calibration"]["parameters"] = {"pack": self.parameters["pack"]}
        by_name["nightly"]["schedules"][0] |= {"cron": self.cron} if self.cron else {}
        for deployment in by_name.values():
            for schedule in deployment.get("schedules", ()):
                schedule["timezone"] = self.timezone
        return document

    def next_run(self) -> datetime:
        try:
            now = datetime.now(ZoneInfo(self.timezone))
        except KeyError, ValueError, OSError:
            raise ConfigError(
                f"Unknown time zone {self.timezone!r}. Give one such as Europe/Berlin."
            ) from None
        try:
            cron = self.definitions()["deployments"][0]["schedules"][0]["cron"]
            return due_times(cron, self.timezone, now)[0]
        except ValueError, IndexError:
            raise ConfigError(
                f'{self.cron!r} is not a schedule. Give five cron fields, such as "0 2 * * *".'
            ) from None


@contextmanager
def installed(
    plan: NightlyPlan, port: int, settings: Settings, progress: Progress
) -> Iterator[tuple[str, list[Child]]]:
    """Yields the UI's address, and the processes that must keep running."""
    folder = private_folder(settings.home / "nightly")
    env = _handed_on(settings)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise ConfigError(
                f"`council nightly` is running already for {settings.home}. Stop it first."
            ) from None
        children = []
        if configured := configured_server(settings.home):
            api = configured[0]
        else:
            progress.note("Starting Prefect's server.")
            api = env["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
            children.append(_start_server(port, settings, env, stack))
            progress.note("The server is locked. To sign in, enter what `council password` prints.")
        progress.note("Deploying the flows.")
        YAML().dump(plan.definitions(), folder / "prefect.yaml")
        _prefect(folder, env, "work-pool", "create", _POOL, "--type", "process", "--overwrite")
        _prefect(folder, env, "deploy", "--all")
        worker = [*_PREFECT, "worker", "start", "--pool", _POOL, "--work-queue", "default"]
        children.append(
            stack.enter_context(Child(worker, settings.home / "logs" / "worker.log", env))
        )
        yield api.removesuffix("/").removesuffix("/api"), children


def _handed_on(settings: Settings) -> dict[str, str]:
    """A run starts in a temporary folder, where relative paths and ./council.toml mean nothing."""
    model = (
        Path(settings.model).resolve()
        if settings.model and Path(settings.model).exists()
        else settings.model
    )
    file = settings_file(settings.home)
    given = {
        "COUNCIL_HOME": settings.home,
        "COUNCIL_CACHE": settings.cache,
        "COUNCIL_CONFIG": file and file.absolute(),
        "COUNCIL_ENDPOINT": ",".join(settings.endpoint),
        "COUNCIL_MODEL": model,
    }
    return {name: str(value) for name, value in given.items() if value}


def _start_server(port: int, settings: Settings, env: dict[str, str], stack: ExitStack) -> Child:
    """Adds its password to `env`. Whoever reaches Prefect can run code as the user."""
    home, prefect = settings.home, get_current_settings()
    if why_taken("127.0.0.1", port):
        raise ConfigError(
            f"Port {port} is in use. Pass another --port or, to use a Prefect server that is "
            "running, set PREFECT_API_URL."
        )
    chosen = prefect.server.api.auth_string or prefect.api.auth_string
    password = keep_password(home, port, chosen.get_secret_value() if chosen else None)
    env["PREFECT_API_AUTH_STRING"] = password
    own = {
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(settings.keep_days * 86_400),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "nightly" / "ui"),
    }
    own = {name: os.environ.get(name, value) for name, value in own.items()}
    own["PREFECT_SERVER_API_AUTH_STRING"] = password
    # In Prefect's default database, any open server of the user's could start these deployments.
    database, url = home / "nightly" / "prefect.db", prefect.server.database.connection_url
    if not url or url.get_secret_value().endswith(str(prefect.home / "prefect.db")):
        own |= database_at(database)
    command = server_command(port)
    server = stack.enter_context(Child(command, home / "logs" / "prefect.log", env | own))
    with httpx.Client(trust_env=False) as client:
        server.wait_until(
            lambda: responds(client, f"{env['PREFECT_API_URL']}/health"),
            _START_SECONDS,
            "Prefect's server",
            f"If a newer Prefect made its database, delete {database}: it holds only past runs.",
        )
    return server


def _prefect(folder: Path, env: dict[str, str], *arguments: str) -> None:
    done = subprocess.run(
        [*_PREFECT, *arguments],
        cwd=folder,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise EngineError(
            f"`prefect {' '.join(arguments)}` failed: {(done.stdout + done.stderr).strip()[-800:]}"
        )
