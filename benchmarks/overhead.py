"""What council itself costs, through each interface, against a server that answers at once.

uv run python benchmarks/overhead.py [SUBJECTS ...]
"""

import os
import sys
import time
from pathlib import Path

import httpx

from assets import assets, write_assets
from common import COUNCIL, instant_server, prefect_server, scratch_home, timed

_SMALL = 1000


def scans(root: str, subjects: int, home: Path) -> None:
    file = write_assets(home / "in.jsonl", assets(subjects))
    flow = f"from council.flows.scan import *; scan_flow({file!r}, options=ScanOptions(fresh=True))"
    awaited = (
        f"import asyncio, council; asyncio.run(council.aevaluate({file!r}, fresh=True)).to_pandas()"
    )
    commands = {
        "Python": (sys.executable, "-c", f"import council; council.evaluate({file!r}, fresh=True)"),
        "aevaluate": (sys.executable, "-c", awaited),
        "flow": (sys.executable, "-c", flow),
        "command": (COUNCIL, "scan", file, "--fresh"),
        "command, all reused": (COUNCIL, "scan", file),
        "the same, to Parquet": (COUNCIL, "scan", file, "--keep", "*", "--format", "parquet"),
    }
    print(f"\n{subjects:,} subjects")
    for name, command in commands.items():
        if subjects > _SMALL and name not in ("Python", "command"):
            continue
        started = time.time()
        seconds, megabytes = timed(*command)
        seen = httpx.get(f"{root}/metrics", trust_env=False).json()
        first = f"first call at {seen['first_call'] - started:.1f} s" if seen else "no call"
        print(f"{name:22}{seconds:7.1f} s {megabytes:6.0f} MB, {first}")


def other_commands(subjects: int, home: Path) -> None:
    labelled = [one | {"good": n % 2} for n, one in enumerate(assets(subjects))]
    label = (
        write_assets(home / "labelled.jsonl", labelled),
        "--label",
        "good",
        "--favourable",
        "1",
    )
    for arguments in (
        ("--help",),
        ("sql", "SELECT status, count(*) FROM verdicts GROUP BY ALL"),
        ("show", "asset-0"),
        ("packs", "check", "crypto"),
        ("doctor",),
        ("deliberate", "Should we open a second shop?"),
        ("outcomes", "import", *label),
        ("eval", *label),
        ("replay",),
        ("report", "-o", str(home / "report.html")),
        ("backup", str(home / "backup.duckdb")),
    ):
        seconds, megabytes = timed(COUNCIL, *arguments)
        print(f"{arguments[0]:22}{seconds:7.1f} s {megabytes:6.0f} MB")


if __name__ == "__main__":
    with prefect_server(), instant_server() as server:
        os.environ["COUNCIL_ENDPOINT"] = server
        for count in map(int, sys.argv[1:] or (10, 1000, 10_000)):
            with scratch_home() as folder:
                httpx.get(f"{server}/metrics", trust_env=False)
                scans(server, count, folder)
                if count <= _SMALL:
                    other_commands(count, folder)
