"""Scans through the command, with default settings, against scripted servers that misbehave.

uv run python benchmarks/resilience.py [chaos] [hang] [kills]
"""

import asyncio
import itertools
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

from assets import assets, write_assets
from common import COUNCIL, one_row, prefect_server, run_council, scratch_home
from council.network import free_port
from scripted import FAILURES, HANG, Request, ScriptedServer

CALLS_A_SUBJECT = 40
TALLY = """
SELECT count(*) AS verdicts, count(DISTINCT subject_id) AS subjects, count(DISTINCT scan_id) AS scans,
    count(*) FILTER (status = 'decided') AS decided,
    (SELECT count(*) FROM samples) AS samples,
    (SELECT count(DISTINCT subject_id) FROM judge_runs WHERE subject_id NOT IN
        (SELECT subject_id FROM samples GROUP BY ALL HAVING count(*) = 27)) AS judged_on_a_partial_panel
FROM verdicts"""


def timed_scan(file: str, *urls: str) -> float:
    started = time.monotonic()
    run_council("scan", file, "--fresh", *(f"--endpoint={url}" for url in urls))
    return time.monotonic() - started


def chaos(home: Path) -> None:
    chance = random.Random(0)

    def script(request: Request) -> object:
        draw = chance.random()
        return HANG if draw < 0.002 else chance.choice(FAILURES) if draw < 0.2 else None

    servers = [ScriptedServer(script), ScriptedServer(script)]
    dead = f"http://127.0.0.1:{free_port()}/v1"
    seconds = timed_scan(
        write_assets(home / "in.jsonl", assets(1000)), dead, *(s.url for s in servers)
    )
    requests = sum(len(server.requests) for server in servers)
    print(
        f"20% of replies fail, one server of three is dead: {seconds:.0f} s, {requests:,} requests"
    )
    print(one_row(TALLY))


def hang(home: Path) -> None:
    file, turn = write_assets(home / "in.jsonl", assets(200)), itertools.count()
    hanging = ScriptedServer(lambda request: HANG if next(turn) > 1500 else None)
    hung = timed_scan(file, ScriptedServer().url, hanging.url)
    print(one_row(TALLY))
    healthy = timed_scan(file, ScriptedServer().url, ScriptedServer().url)
    print(f"One of two servers hangs mid-scan: {hung:.0f} s, against {healthy:.0f} s if none does")


def kills(home: Path) -> None:
    subjects, chance = 300, random.Random(0)
    needed = subjects * CALLS_A_SUBJECT
    server = ScriptedServer(lambda request: asyncio.sleep(0.05))
    scan = [
        "scan",
        write_assets(home / "in.jsonl", assets(subjects)),
        "--resume",
        "--endpoint",
        server.url,
    ]
    # Three kills fall in the start-up, and the others after a random number of calls.
    moments = [0, *sorted(chance.sample(range(needed), 17)), 0, 0]
    moments.insert(9, moments.pop())
    seen: set[tuple[str, str]] = set()
    repeated = []
    for moment in moments:
        with subprocess.Popen(
            [COUNCIL, *scan], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(0 if moment else chance.uniform(0.5, 6))
            while len(seen) + len(server.requests) < moment and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(
                chance.choice([signal.SIGINT, signal.SIGTERM, *[signal.SIGKILL] * 3])
            )
        repeated.append(_take_repeats(server, seen))
    run_council(*scan)
    repeated.append(_take_repeats(server, seen))
    print(
        f"20 kills in a scan of {needed:,} calls: {sum(repeated):,} repeated, "
        f"at most {max(repeated)} after one"
    )
    print(one_row(TALLY))


def _take_repeats(server: ScriptedServer, seen: set[tuple[str, str]]) -> int:
    requests, server.requests = server.requests, []
    before = len(seen)
    seen.update((request.name, request.prompt) for request in requests)
    return len(requests) - (len(seen) - before)


if __name__ == "__main__":
    with prefect_server():
        for trial in (chaos, hang, kills):
            if trial.__name__ in (sys.argv[1:] or [trial.__name__]):
                with scratch_home() as folder:
                    trial(folder)
