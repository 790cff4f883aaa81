"""Deployed flows, on a real Prefect server with real workers."""

import asyncio
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest
from markdown_it import MarkdownIt

import council
from council.errors import ConfigError
from council.network import free_port
from council.processes import Child
from council.scanning.options import ScanOptions
from feed_server import market
from helpers import (
    COUNCIL,
    ROOT,
    listening_on,
    proposals,
    rows,
    running,
    statuses,
    wait_for,
    write_jsonl,
)
from scripted import HANG, content

PREFECT = (sys.executable, "-m", "prefect", "--no-prompt")
HOSTILE = "<img src=x onerror=alert()> [click](http://localhost/) | **x**"


class Api:
    def __init__(self, url, password=None):
        self.url = url
        self.auth = tuple(password.split(":")) if password else None

    def __call__(self, path, body=None):
        method = "GET" if body is None else "POST"
        options = {"json": body, "auth": self.auth, "trust_env": False, "timeout": 60}
        return httpx.request(method, self.url + path, **options).raise_for_status().json()

    def start(self, deployment, **parameters):
        found = self(f"/deployments/name/{deployment}")
        return self(f"/deployments/{found['id']}/create_flow_run", {"parameters": parameters})["id"]

    def end_of(self, run):
        def final():
            state = self(f"/flow_runs/{run}")["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CANCELLED", "CRASHED") and state

        return wait_for(final, 240, every=0.5)

    def artifacts(self, run):
        found = self("/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": [run]}}})
        return {
            artifact["key"] or artifact["type"]: artifact["data"]
            for artifact in found
            if artifact["type"]
        }


def test_council_nightly_scans_reports_and_alerts(cli, feeds, serve, home, monkeypatch, tmp_path):
    monkeypatch.setenv("COUNCIL_WEBHOOK_URL", f"{feeds.url}/hook/hook-secret")
    monkeypatch.setenv("PREFECT_WORKER_QUERY_SECONDS", "1")
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    replies = {
        "/hook-secret": {},
        "/coins/markets": [market(coin) | {"name": HOSTILE} for coin in feeds.coins],
    }
    feeds.script = lambda call: replies.get(call.path)
    Path("list.csv").write_text("id\nalpha\nbeta\ngamma\n")
    server, port = serve(), free_port()
    council.evaluate(watchlist="list.csv", endpoint=server.url, explain=False)

    def script(request):
        if "narrative" in request.name and "gamma lends" in request.prompt:
            return content("{")
        return {"verdict": "fading", "rationale": HOSTILE}

    server.script = script
    Path("council.toml").write_text("seed = 1")
    command = (
        COUNCIL,
        "nightly",
        "--watchlist",
        "list.csv",
        "--port",
        port,
        "--endpoint",
        server.url,
    )
    with running(*command, "--timezone", "Asia/Tokyo", stderr=subprocess.PIPE) as process:
        said = "".join(
            iter(lambda: "" if "Ctrl-C" in (line := process.stderr.readline()) else line, "")
        )
        assert "02:00 JST" in said, said
        children = psutil.Process(process.pid).children(recursive=True)
        assert listening_on(children) == {"127.0.0.1"}
        url, password = f"http://127.0.0.1:{port}/api", cli("password").stdout.strip()
        from_a_page = httpx.post(
            f"{url}/flows/", content='{"name": "x"}', trust_env=False, timeout=60
        )
        assert (from_a_page.status_code, "council password" in said) == (401, True)
        assert password not in said + "".join(map(str, (one.cmdline() for one in children)))
        assert (home / "nightly/password").stat().st_mode & 0o077 == 0
        assert not (tmp_path / "prefect/prefect.db").exists()
        (serving,) = (one for one in children if listening_on([one]))
        kept = serving.environ()["PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD"]
        assert kept == str(90 * 86_400)
        api = Api(url, password)
        deployments = {one["name"]: one for one in api("/deployments/filter", {})}
        assert {
            "nightly",
            "on-demand",
            "outcomes",
            "calibration",
            "deliberation",
        } < deployments.keys()
        assert deployments["nightly"]["global_concurrency_limit"]["limit"] == 1
        wait_for(lambda: api("/flow_runs/count", {}), every=1)  # The scheduler works.
        form = deployments["on-demand"]["parameter_openapi_schema"]
        fields = form["properties"] | form["definitions"]["ScanOptions"]["properties"]
        assert all("description" in field for name, field in fields.items() if name != "options")

        assert "<html" in httpx.get(url.removesuffix("api"), trust_env=False).text

        begun, run = len(server.requests), api.start("council-nightly/nightly")
        wait_for(
            lambda: any("gamma lends" in request.prompt for request in server.requests[begun:]), 240
        )
        later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}
        submit = f"/deployments/{deployments['on-demand']['id']}/create_flow_run"
        with ThreadPoolExecutor(10) as users:  # Each would raise on a 503.
            assert (
                len({one["id"] for one in users.map(api, [submit] * 30, [{"state": later}] * 30)})
                == 30
            )
        assert "1 of 3 subjects" in api.end_of(run)["message"]
        artifacts = api.artifacts(run)
        assert artifacts.keys() == {"progress", "verdicts", "abstentions", "data-checks", "changes"}
        table = MarkdownIt("js-default").render(artifacts["verdicts"])
        assert ("&lt;img" in table, "<a " in table, "<strong" in table) == (True, False, False)
        wait_for(
            lambda: (
                '"failure">The nightly scan failed' in (home / "reports/latest.html").read_text()
            )
        )
        changed, failed = (
            call.query for call in wait_for(lambda: feeds.to("hook")[1:] and feeds.to("hook"))
        )
        assert (len(changed["changes"]), failed["event"]) == (2, "failed")
        assert "hook-secret" not in json.dumps([api("/logs/filter", {}), deployments])
        assert rows("SELECT prefect_run_id, decided, seed FROM scans ORDER BY started_at")[1] == [
            run,
            2,
            1,
        ]
        monkeypatch.setenv("PREFECT_API_URL", url)
        cli("scan", "--limit", 1, "--endpoint", server.url)
        ((own,),) = rows("SELECT arg_max(prefect_run_id, started_at) FROM scans")
        assert api(f"/flow_runs/{own}")["state_type"] == "COMPLETED"
        monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "another"))
        assert "council password" in cli("scan", "--endpoint", server.url, status=2).stderr
    wait_for(
        lambda: not any(child.is_running() and child.status() != "zombie" for child in children)
    )


@pytest.fixture(scope="session")
def deployed(prefect_api):
    """As the checkout's prefect.yaml says to."""
    env = os.environ | {"PREFECT_API_URL": prefect_api}
    for arguments in (("work-pool", "create", "council", "--type", "process"), ("deploy", "--all")):
        subprocess.run([*PREFECT, *arguments], cwd=ROOT, env=env, check=True, capture_output=True)
    return Api(prefect_api)


@pytest.fixture
def worker(deployed, on_prefect, tmp_path):
    with ExitStack() as stack:

        def start(name, queue, server, **env):
            command = [
                *PREFECT,
                "worker",
                "start",
                "--pool",
                "council",
                "--work-queue",
                queue,
                "--limit",
                "1",
                "--name",
                name,
            ]
            env |= {"COUNCIL_ENDPOINT": server.url, "PREFECT_WORKER_QUERY_SECONDS": "1"}
            return stack.enter_context(Child(command, tmp_path / f"{name}.log", env))

        yield start


def test_two_workers_share_a_scan_and_one_is_killed(worker, serve, starter, tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_LOCAL_STORAGE_PATH", str(tmp_path / "shared"))
    monkeypatch.setenv("COUNCIL_SHARD_SILENCE", "35")
    monkeypatch.setenv("COUNCIL_MAX_CONCURRENCY", "1")
    doomed = serve(lambda request: HANG if len(doomed.requests) > 9 * 16 else None)
    steady = serve(lambda request: asyncio.sleep(0 if doomed.requests else 0.5))
    for name, server in (("doomed", doomed), ("steady", steady)):
        worker(name, "shards", server, COUNCIL_HOME=str(tmp_path / name))
    scan = ("scan", write_jsonl("in.jsonl", proposals(24)), "--pack", starter, "--shards", 2)
    with running(COUNCIL, *scan, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        wait_for(
            lambda: len(doomed.requests) > 9 * 16 and list((tmp_path / "shared").rglob("*.1")),
            240,
            every=0.5,
        )
        for child in psutil.Process().children(recursive=True):
            if child.environ().get("COUNCIL_HOME") == str(tmp_path / "doomed"):
                child.kill()
        said = process.communicate(timeout=300)[1]
    assert (process.returncode, "go to another run" in said) == (0, True), said
    assert rows("SELECT count(*), count(DISTINCT subject_id), count(verdict) FROM verdicts") == [
        [24, 24, 24]
    ]
    assert rows("SELECT count(*) FROM samples") == [[24 * 9]]
    assert not [
        file for name in ("doomed", "steady") for file in (tmp_path / name).glob("history.*")
    ]
    assert not any(
        file.is_file() and file.read_bytes() for file in (tmp_path / "shared/council").rglob("*")
    )


def test_cancelling_keeps_finished_work(worker, deployed, serve, starter, monkeypatch):
    monkeypatch.setenv("COUNCIL_MAX_CONCURRENCY", "1")
    server = serve(lambda request: asyncio.sleep(0.5 if server.named("judge_rationale")[2:] else 0))
    worker("home", "default", server)
    file = Path(write_jsonl("in.jsonl", proposals(200))).absolute()
    run = deployed.start("council-scan/on-demand", input=f" {file}\n", pack=str(starter))
    wait_for(lambda: server.named("judge_rationale")[2:], 120)
    deployed(f"/flow_runs/{run}/set_state", {"state": {"type": "CANCELLING"}})
    assert deployed.end_of(run)["type"] == "CANCELLED"
    ((decided, error),) = wait_for(
        lambda: rows("SELECT decided, error FROM scans WHERE error IS NOT NULL"), every=1
    )
    assert (2 <= decided < 200, error) == (True, "Stopped by a cancellation.")
    server.script = None
    deployed(
        f"/flow_runs/{run}/set_state",
        {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}, "force": True},
    )
    assert deployed.end_of(run)["type"] == "COMPLETED"
    assert rows("SELECT decided FROM scans") == [[200]]


def test_the_form_explains_a_relative_path_and_keeps_examples_apart(
    worker, deployed, serve, home, request
):
    worker("home", "default", serve())
    page = request.getfixturevalue("page")  # No server can start inside Playwright's event loop.
    root = deployed.url.removesuffix("/api")
    on_demand = deployed("/deployments/name/council-scan/on-demand")["id"]
    page.route(lambda url: not url.startswith(root), lambda route: route.abort())
    page.goto(f"{root}/deployments/deployment/{on_demand}/run")
    box = page.locator(".schema-form-property", has_text="The absolute path").get_by_role("textbox")
    box.first.fill(" posts.csv ")
    with page.expect_response("**/create_flow_run") as submitted:
        page.get_by_role("button", name="Submit").click()
    relative = submitted.value.json()["id"]
    examples = deployed.start("council-scan/on-demand", input=None, options={"limit": 1})
    assert "posts.csv is a relative path" in deployed.end_of(relative)["message"]
    assert deployed.end_of(examples)["type"] == "COMPLETED"
    assert (rows("FROM scans"), len(council.sql("FROM verdicts", home=home / "examples"))) == (
        [],
        1,
    )


def test_a_missed_night_is_noticed_and_a_young_history_is_no_failure(deployed, on_prefect):
    code = """
from datetime import UTC, datetime, timedelta
from council.flows import learning, nightly
learning.outcomes_flow(), learning.calibration_flow(), nightly.missed_night_flow()
nightly._TIME_TO_START = timedelta(days=-2)
print(nightly.missed_night_flow(return_state=True).message)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "02:00 UTC did not complete (2 in a row)" in done.stdout


def test_a_run_that_starts_after_its_finish_by_time_scans_nothing(worker, deployed, serve):
    now, server = datetime.now(UTC), serve()
    found = deployed("/deployments/name/council-scan/on-demand")
    due = {"type": "SCHEDULED", "state_details": {"scheduled_time": str(now - timedelta(hours=7))}}
    parameters = {"options": {"finish_by": f"{now - timedelta(hours=3):%H:%M} UTC"}}
    run = deployed(
        f"/deployments/{found['id']}/create_flow_run", {"parameters": parameters, "state": due}
    )
    worker("home", "default", server)
    assert "nothing was scanned" in deployed.end_of(run["id"])["message"]
    assert not server.received


def test_a_finish_by_time_that_has_just_passed_is_not_tomorrows():
    now = datetime.now(UTC)
    with pytest.raises(ConfigError, match="passed"):
        council.evaluate(finish_by=f"{now - timedelta(minutes=1):%H:%M} UTC")
    evening = ScanOptions(finish_by=f"{now - timedelta(hours=12):%H:%M} UTC").starting()
    assert evening.deadline - now == pytest.approx(timedelta(hours=12), abs=timedelta(minutes=2))


def test_a_night_whose_clock_changes_is_due_when_prefect_runs_it():
    code = """
import asyncio
from datetime import UTC, datetime, timedelta
from prefect.server.schemas.schedules import CronSchedule
from council.flows.schedule import due_times
eve, cron, zone = datetime(2027, 3, 27, 12, tzinfo=UTC), "0 2 * * *", "Europe/Berlin"
(ran,) = asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(1, eve))
noon = eve + timedelta(days=1)
print(due_times(cron, zone, eve, noon) == [ran], due_times(cron, zone, ran, noon))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True []\n"


def test_a_finish_by_time_keeps_the_first_subjects_and_names_the_rest(serve, starter):
    def script(request):
        late = re.search(r"Plan-([4-9]|\d\d)-|\$1,0(0[4-9]|[1-9]\d)", request.prompt)
        return HANG if late and "accountant" not in request.name else None

    server = serve()
    council.evaluate(proposals(4), starter, endpoint=server.url)
    server.script = script
    options = {"endpoint": server.url, "max_concurrency": 1}
    soon = (datetime.now(UTC) + timedelta(seconds=3)).isoformat()
    results = council.evaluate(proposals(30), starter, finish_by=soon, **options)
    assert statuses(results) == ["decided"] * 4 + ["incomplete"] * 26
    assert {one.reason for one in results[4:]} == {"The finish-by time came before it was judged."}
    server.script = None
    assert (
        statuses(council.evaluate(proposals(30), starter, resume=True, **options))
        == ["decided"] * 30
    )


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--cron", "nightly", "five cron fields"),
        ("--timezone", "Mars", "Unknown time zone"),
        ("--finish-by", "25:00", "not a time"),
        ("--watchlist", "none.csv", "none.csv"),
    ],
)
def test_a_mistake_shows_before_anything_starts(cli, option, value, message):
    assert message in cli("nightly", option, value, status=2).stderr
