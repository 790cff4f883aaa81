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
from council.flows.server import configured_server
from cronsim import CronSim, CronSimError
from filelock import FileLock, Timeout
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
class Plan:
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
        except (KeyError, ValueError, OSError):
            raise ConfigError(
                f"Unknown time zone {self.timezone!r}. Give one such as Europe/Berlin."
            ) from None
        try:
            return next(CronSim(self.definitions()["deployments"][0]["schedules"][0]["cron"], now))
        except (CronSimError, StopIteration):
            raise ConfigError(
                f'{self.cron!r} is not a schedule. Give five cron fields, such as "0 2 * * *".'
            ) from None


@contextmanager
def installed(
    plan: Plan, port: int, settings: Settings, progress: Progress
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
        if not (api := configured_server()):
            progress.note("Starting Prefect's server.")
            api = env["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
            children.append(_start_server(port, settings.home, env, stack))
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


def _start_server(port: int, home: Path, env: dict[str, str], stack: ExitStack) -> Child:
    if why_taken("127.0.0.1", port):
        raise ConfigError(
            f"Port {port} is in use. Pass another --port or, to use a Prefect server that is "
            "running, set PREFECT_API_URL."
        )
    own = {
        # Prefect's default would let any web page that the user opens start flows.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "nightly" / "ui"),
    }
    own = {name: os.environ.get(name, value) for name, value in own.items()}
    command = [*_PREFECT, "server", "start", "--host", "127.0.0.1", "--port", str(port)]
    server = stack.enter_context(Child(command, home / "logs" / "prefect.log", env | own))
    with httpx.Client(trust_env=False) as client:
        server.wait_until(
            lambda: responds(client, f"{env['PREFECT_API_URL']}/health"),
            _START_SECONDS,
            "Prefect's server",
            "If another version of Prefect made its database, set PREFECT_HOME to a new folder.",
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
