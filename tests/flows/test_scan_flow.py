"""The flow, against a real Prefect server."""

import asyncio
import json
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from council.judging.hostility import SCREEN_REFERENCE, SCREENS
from helpers import COUNCIL, listening_on, proposals, rows, running, wait_for, write_jsonl
from scripted import content

SCREENING = len(SCREENS) * sum(map(len, SCREEN_REFERENCE.values()))
"""The calls that measure a new model, for a pack with no reference."""


def runs(api, kind, **filters):
    return (
        httpx.post(f"{api}/{kind}/filter", json=filters, trust_env=False).raise_for_status().json()
    )


def test_runs_are_named_and_a_retry_repeats_only_what_is_missing(
    serve, starter, on_prefect, monkeypatch
):
    failures = iter([content("{")] * 3)
    server = serve(
        lambda r: (
            next(failures, None) if "unrealistic" in r.prompt and "Plan-1-" in r.prompt else None
        ),
        api_key="sk-secret",
    )
    write_jsonl("in.jsonl", proposals(2))
    monkeypatch.setenv("COUNCIL_ENDPOINT", server.url)
    monkeypatch.setenv("COUNCIL_API_KEY", "sk-secret")
    code = "from council.flows.scan import scan_flow\n"
    code += f"print(scan_flow('in.jsonl', {str(starter)!r})['decided'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "2\n"
    assert len(server.requests) == SCREENING + 2 * 16 + 3
    ((run_id,),) = rows("SELECT prefect_run_id FROM scans")
    own = {"id": {"any_": [run_id]}}
    (flow_run,) = runs(on_prefect, "flow_runs", flow_runs=own)
    assert (flow_run["name"], flow_run["state_type"]) == ("starter scan of in.jsonl", "COMPLETED")
    assert "sk-secret" not in json.dumps(flow_run) + done.stderr

    def finished_tasks():
        tasks = {task["name"]: task for task in runs(on_prefect, "task_runs", flow_runs=own)}
        return tasks if tasks.get("store batch 1", {}).get("state_type") == "COMPLETED" else None

    tasks = wait_for(finished_tasks)
    assert {"load the input", "check the data", "integrity gate of batch 1"} < tasks.keys()
    assert [tasks[f"{name} reads batch 1"]["run_count"] for name in ("champion", "sceptic")] == [
        1,
        2,
    ]
    (judge,) = runs(on_prefect, "flow_runs", flow_runs={"parent_flow_run_id": {"any_": [run_id]}})
    assert judge["name"] == "judge batch 1"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_stopped_scan_resumes_and_pays_only_for_calls_in_flight(
    cli, serve, starter, on_prefect, monkeypatch, number
):
    monkeypatch.setenv("COUNCIL_MAX_CONCURRENCY", "4")
    server = serve(lambda request: asyncio.sleep(0.005))
    scan = (
        "scan",
        write_jsonl("in.jsonl", proposals(60)),
        "--pack",
        starter,
        "--endpoint",
        server.url,
        "--fresh",
    )
    with running(COUNCIL, *scan, stderr=subprocess.PIPE) as process:
        wait_for(lambda: len(server.requests) > 600)
        process.send_signal(number)
        message = process.communicate(timeout=60)[1]
    if number != signal.SIGKILL:
        assert (process.returncode, "--resume" in message, "Traceback" in message) == (
            128 + number,
            True,
            False,
        )
    assert len(server.requests) < 60 * 16
    cli(*scan, "--resume")
    assert len(server.requests) <= SCREENING + 60 * 16 + 4
    assert rows(
        "SELECT count(*), count(DISTINCT subject_id), count(DISTINCT scan_id) FROM verdicts"
    ) == [[60, 60, 1]]
    assert rows("SELECT count(*) FROM samples") == [[60 * 9]]


def test_the_temporary_server_does_not_outlive_a_killed_scan(serve):
    server = serve(lambda request: asyncio.sleep(1))
    with running(COUNCIL, "scan", "--endpoint", server.url) as process:
        wait_for(lambda: server.requests, 240)
        children = psutil.Process(process.pid).children(recursive=True)
        listening = listening_on(children)
    assert listening == {"127.0.0.1"}
    wait_for(
        lambda: not any(child.is_running() and child.status() != "zombie" for child in children)
    )


def test_a_prefect_server_that_dies_stops_the_scan_resumably(serve, starter, monkeypatch):
    monkeypatch.setenv("PREFECT_CLIENT_MAX_RETRIES", "0")
    server = serve(lambda request: asyncio.sleep(0.3))
    scan = ("scan", "--pack", starter, "--endpoint", server.url)
    with running(COUNCIL, *scan, stderr=subprocess.PIPE) as process:
        wait_for(lambda: server.requests, 240)
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
        message = process.communicate(timeout=120)[1]
    assert (process.returncode, "Traceback" in message) == (1, False), message
    assert "The Prefect server stopped working" in message
    assert "--resume" in message


def test_the_temporary_server_leaves_the_users_prefect_database_alone(
    cli, serve, starter, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("PREFECT_HOME", str(theirs := tmp_path / "theirs"))
    monkeypatch.setenv("COUNCIL_CACHE", str(tmp_path / "cache"))
    theirs.mkdir()
    (theirs / "prefect.db").write_text("of another version")
    for _ in range(2):  # The second begins from a copy of the empty database.
        cli("scan", "--pack", starter, "--endpoint", serve().url)
    assert (theirs / "prefect.db").read_text() == "of another version"
    assert (len(list(tmp_path.glob("cache/prefect/*.db"))), list(home.glob("tmp/*"))) == (1, [])
