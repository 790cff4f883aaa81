"""What council itself costs: each interface beside plain asyncio, against an instant server.

uv run python benchmarks/overhead.py [SUBJECTS ...]
"""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import httpx

import council
from common import COUNCIL, assets, prefect_server, scratch_home, write_assets
from council.network import free_port
from scripted import ScriptedServer

CONCURRENCY = 32


def serve(port: int) -> None:
    server = ScriptedServer(lambda request: server.requests.clear(), port=port)
    time.sleep(86_400)


def one_subjects_requests() -> list[dict[str, Any]]:
    recorder = ScriptedServer()
    with scratch_home():
        council.evaluate(assets(1), endpoint=recorder.url)
    return [request.body for request in recorder.requests]


async def plain(url: str, bodies: list[dict[str, Any]], subjects: int) -> None:
    """The same requests and nothing else: no checks, validation, storage or orchestration."""
    waiting = (body for _ in range(subjects) for body in bodies)

    async def worker() -> None:
        async with httpx.AsyncClient(trust_env=False, verify=False) as client:
            for body in waiting:
                (await client.post(f"{url}/chat/completions", json=body)).json()

    await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))


def measure(*command: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.monotonic() - started, usage.ru_maxrss / 1000


def compare(url: str, bodies: list[dict[str, Any]], subjects: int, home: Path) -> None:
    file = write_assets(home / "in.jsonl", subjects)
    started = time.monotonic()
    asyncio.run(plain(url, bodies, subjects))
    baseline = time.monotonic() - started
    print(f"\n{subjects:,} subjects. Plain asyncio: {baseline:.2f} s")
    flow = f"from council.flows.scan import *; scan_flow({file!r}, options=ScanOptions(fresh=True))"
    scans = {
        "Python": (sys.executable, "-c", f"import council; council.evaluate({file!r}, fresh=True)"),
        "flow": (sys.executable, "-c", flow),
        "command": (COUNCIL, "scan", file, "--fresh"),
        "command, classic": (COUNCIL, "scan", file, "--fresh", "--sampling=classic"),
        "command, all reused": (COUNCIL, "scan", file),
    }
    for name, command in scans.items():
        seconds, megabytes = measure(*command)
        print(f"{name:22}{seconds:7.1f} s {seconds / baseline:7.1f}× plain {megabytes:6.0f} MB")
    for arguments in (
        ["--help"],
        ["sql", "SELECT status, count(*) FROM verdicts GROUP BY ALL"],
        ["show", "asset-0"],
    ):
        print(f"{arguments[0]:22}{measure(COUNCIL, *arguments)[0]:7.2f} s")


if __name__ == "__main__":
    port = free_port()
    multiprocessing.get_context("spawn").Process(target=serve, args=(port,), daemon=True).start()
    requests = one_subjects_requests()
    endpoint = os.environ["COUNCIL_ENDPOINT"] = f"http://127.0.0.1:{port}/v1"
    with prefect_server():
        for count in map(int, sys.argv[1:] or (1, 1000)):
            with scratch_home() as folder:
                compare(endpoint, requests, count, folder)
