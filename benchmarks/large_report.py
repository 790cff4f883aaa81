"""Writing and opening the report on a large history.

uv run python benchmarks/large_report.py [SUBJECTS [NIGHTS]]

Fifty scripted subjects are copied into the history. It needs `chromium`.
"""

import os
import shutil
import sys
import time
from pathlib import Path

import duckdb
from playwright.sync_api import sync_playwright

import council
from common import assets, run_council, scratch_home
from council.history.schema import SUBJECT_TABLES
from scripted import ScriptedServer

SCANNED = 50


def fill(home: Path, subjects: int, nights: int) -> None:
    server = ScriptedServer()
    council.evaluate(assets(SCANNED), endpoint=server.url)
    server.stop()
    changes = {table: ["subject_id || '-' || copy AS subject_id"] for table in SUBJECT_TABLES}
    changes["scans"] = ["started_at + to_days(night) AS started_at"]
    changes["verdicts"] += [
        "judged_at + to_days(night) AS judged_at",
        "as_of + to_days(night) AS as_of",
        "if(hash(subject_id, copy, night) % 20 = 0, 'fading', verdict) AS verdict",
    ]
    with duckdb.connect(home / "history.duckdb") as database:
        for table, own in changes.items():
            copies = 1 if table == "scans" else subjects // SCANNED
            database.execute(
                f"CREATE TEMP TABLE seed AS FROM store.{table}; DELETE FROM store.{table}"
            )
            for night in range(1, nights + 1):
                database.execute(
                    f"INSERT INTO store.{table} SELECT seed.* REPLACE (scan_id || '-{night}' AS scan_id, "
                    f"{', '.join(own)}) FROM seed, range({copies}) AS c(copy), (SELECT {night} AS night)"
                )
            database.execute("DROP TABLE seed")


def main(subjects: int = 5000, nights: int = 10) -> None:
    with scratch_home() as home:
        fill(home, subjects, nights)
        started = time.monotonic()
        file = Path(run_council("report", "-o", str(home / "report.html")).strip())
        print(f"written in {time.monotonic() - started:.1f} s, {file.stat().st_size / 1e6:.1f} MB")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
            )
            page = browser.new_page(offline=True)
            started = time.monotonic()
            page.goto(file.as_uri())
            page.locator("td button").first.wait_for()
            print(f"opened in {time.monotonic() - started:.1f} s")
            started = time.monotonic()
            page.locator("td button").first.click()
            page.locator("dialog .point").first.wait_for()
            print(f"the first subject's chart in {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
