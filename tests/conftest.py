import asyncio
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from council.flows.server import server_command
from hypothesis import HealthCheck, settings

from council.network import free_port, responds
from council.packs.scaffold import create_pack
from council.processes import Child
from council.runtime import Runtime
from feed_server import FeedServer
from helpers import COUNCIL
from scripted import ScriptedServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a home and a working directory of its own, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith(("COUNCIL_", "PREFECT_API")) and not name.startswith("COUNCIL_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path_factory.getbasetemp() / "prefect"))
    monkeypatch.setenv("COUNCIL_EMBEDDING_MODEL", "none")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def quick_tier(request, monkeypatch):
    """A quick test fails if it opens a connection or sleeps."""
    if not request.node.get_closest_marker("quick"):
        yield
        return
    slow, pause = [], asyncio.sleep

    def sleep(seconds):
        slow.extend([seconds] if seconds else [])
        return pause(0)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    monkeypatch.setattr(time, "sleep", slow.append)
    for name in ("connect", "listen"):
        monkeypatch.setattr(socket.socket, name, lambda *arguments: slow.append(arguments))
    yield
    assert not slow


@pytest.fixture(autouse=True)
def unmeasured(request, monkeypatch):
    """Measuring a new model takes hundreds of calls, so in this process only marked tests do it."""
    if not request.node.get_closest_marker("measuring"):
        monkeypatch.setattr(Runtime, "_tune", lambda *arguments, **options: None)


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(script=None, **traits):
            server = ScriptedServer(script, **traits)
            stack.callback(server.stop)
            return server

        yield start


@pytest.fixture
def feeds(monkeypatch):
    """Every feed, on loopback and with no rate limit."""
    with FeedServer() as server:
        for name, value in server.settings.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def starter(tmp_path):
    """The three-persona pack that `council packs new` makes."""
    create_pack(tmp_path / "starter", None)
    return tmp_path / "starter"


@pytest.fixture(scope="session")
def prefect_api(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("prefect-server"), free_port()
    command = server_command(port)
    url = f"http://127.0.0.1:{port}/api"
    env = {"PREFECT_HOME": str(folder), "PREFECT_API_URL": url}
    env["PREFECT_UI_STATIC_DIRECTORY"] = str(folder / "ui")
    env["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"
    with Child(command, folder / "log", env) as child, httpx.Client(trust_env=False) as client:
        child.wait_until(lambda: responds(client, f"{url}/health"), 180, "Prefect", "")
        yield url


@pytest.fixture
def on_prefect(prefect_api, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_api)
    return prefect_api


@pytest.fixture
def cli():
    def run(*arguments, status=0, stdin=None):
        done = subprocess.run(
            [COUNCIL, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert not re.search(r"Traceback|\w+Warning: ", done.stderr), done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def shared():
    if not (folder := os.environ.get("COUNCIL_TEST_SHARED")):
        pytest.skip("COUNCIL_TEST_SHARED does not name the folder of labelled data")
    return Path(folder)


@pytest.fixture
def page():
    """A page in Chromium. An error in any script fails the test."""
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=["--disable-background-networking"],
            chromium_sandbox=os.geteuid() != 0,
        )
        context, errors = browser.new_context(), []
        context.on("weberror", lambda error: errors.append(error.error))
        context.on(
            "console",
            lambda message: "Content Security" in message.text and errors.append(message.text),
        )
        yield context.new_page()
        browser.close()
    assert errors == []
