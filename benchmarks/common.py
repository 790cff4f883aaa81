"""What the benchmarks share: scratch homes, stand-in servers, and running the command."""

import json
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import httpx

from council.network import free_port, responds
from council.processes import Child

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))  # For the stand-ins.
from function_model import FunctionModel as FunctionModel
from scripted import ScriptedServer

COUNCIL = str(Path(sys.executable).with_name("council"))


Record = dict[str, Any]


@contextmanager
def in_a_process(serve: Callable[..., None], *arguments: object) -> Iterator[None]:
    """For a server, so that it does not share a core's worth of Python with its client."""
    process = multiprocessing.get_context("spawn").Process(target=serve, args=arguments)
    process.start()
    try:
        yield
    finally:
        process.kill()


def wait_for(url: str) -> None:
    with httpx.Client(trust_env=False) as client:
        while not responds(client, url):
            time.sleep(0.1)


@contextmanager
def instant_server() -> Iterator[str]:
    """Poses as vLLM, and answers at once. /metrics holds its count, and the first call's time."""
    root = f"http://127.0.0.1:{(port := free_port())}"
    with in_a_process(_answer_at_once, port):
        wait_for(f"{root}/health")
        yield root


def _answer_at_once(port: int) -> None:
    seen: dict[str, float] = {}

    def note(_request: object) -> None:
        seen.setdefault("first_call", time.time())
        seen["requests"] = seen.get("requests", 0) + 1
        server.requests.clear()

    def since_last_read() -> dict[str, float]:
        return {name: seen.pop(name) for name in list(seen)}

    server = ScriptedServer(note, port=port, vllm="0.36.0", metrics=since_last_read)
    threading.Event().wait()


def timed(*command: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    with TemporaryFile("w+") as log:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        if os.waitstatus_to_exitcode(status) not in (0, 3):
            log.seek(0)
            sys.exit(f"Failed: {command}\n{log.read()[-3000:]}")
    return seconds, usage.ru_maxrss / 1000


@contextmanager
def scratch_home() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        os.environ["COUNCIL_HOME"] = folder
        yield Path(folder)


@contextmanager
def prefect_server() -> Iterator[None]:
    """A running server, as a nightly installation has."""
    port = str(free_port())
    url = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--port", port]
    with (
        TemporaryDirectory() as folder,
        Child(command, Path(folder) / "log", {"PREFECT_HOME": folder}) as child,
        httpx.Client(trust_env=False) as client,
    ):
        child.wait_until(lambda: responds(client, f"{url}/health"), 180, "Prefect", "")
        yield


def run_council(*arguments: str) -> str:
    done = subprocess.run([COUNCIL, *arguments], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return done.stdout


def one_row(query: str) -> dict[str, Any]:
    return dict(json.loads(run_council("sql", query, "--format", "json"))[0])
