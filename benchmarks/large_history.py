"""Queries, `calibrate`, the report and storing, on a large history.

uv run python benchmarks/large_history.py [SUBJECTS [NIGHTS]]

Fifty scripted subjects are copied into the history, with an outcome each. It needs `chromium`.
"""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path
from statistics import median

import duckdb
from playwright.sync_api import sync_playwright
from pydantic_core import to_json

import council
from assets import assets
from common import COUNCIL, Record, one_row, scratch_home, timed
from council.history import journal
from council.history.database import fold_pending
from council.history.rows import subject_line
from council.history.schema import SUBJECT_TABLES
from council.subjects.subject import Subject
from scripted import ScriptedServer

SCANNED = 50


def store_a_batch(home: Path, line: Record) -> float:
    """The median of the seconds that 64 subjects take from the journal into DuckDB."""
    took = []
    for turn in range(5):
        text = json.dumps(line).replace(line["scan_id"], f"0-{time.time_ns()}")
        lines = [json.loads(text.replace(line["subject_id"], f"new-{n}")) for n in range(64)]
        started = time.monotonic()
        journal.append(home, lines[0]["scan_id"], turn, lines)
        fold_pending(home)
        took.append(time.monotonic() - started)
    return median(took)


def seed() -> Record:
    """Scan, and return the journal's line for one subject."""
    server = ScriptedServer(lambda request: {"p": 0.5 + hash(request.prompt) % 50 / 100})
    first, *_ = council.evaluate(assets(SCANNED), endpoint=server.url)
    server.stop()
    subject = Subject(id=first.subject_id, as_of=first.as_of, place="line 1", fields=assets(1)[0])
    return json.loads(to_json(subject_line(first, subject, 1, "other", first.as_of)))


def fill(home: Path, subjects: int, nights: int) -> None:
    changes = {table: ["subject_id || '-' || copy AS subject_id"] for table in SUBJECT_TABLES}
    changes["scans"] = ["started_at + to_days(night) AS started_at"]
    changes["verdicts"] += [
        "judged_at + to_days(night) AS judged_at",
        "as_of + to_days(night) AS as_of",
        "if(hash(subject_id, copy, night) % 20 = 0, 'fading', verdict) AS verdict",
        "0.3 + hash(subject_id, copy, night) % 700 / 1000 AS conviction",
        "0.3 + hash(subject_id, copy, night) % 700 / 1000 AS judge_conviction",
    ]
    with duckdb.connect(home / "history.duckdb") as database:
        for table, own in changes.items():
            copies = 1 if table == "scans" else subjects // SCANNED
            database.execute(
                f"CREATE TEMP TABLE seed AS FROM store.{table} WHERE scan_id > '1'; DELETE FROM store.{table}"
            )
            for night in range(1, nights + 1):
                database.execute(
                    f"INSERT INTO store.{table} SELECT seed.* REPLACE (scan_id || '-{night:04}' AS scan_id, "
                    f"{', '.join(own)}) FROM seed, range({copies}) AS c(copy), (SELECT {night} AS night)"
                )
            database.execute("DROP TABLE seed")
        database.execute(
            """INSERT INTO store.outcomes (pack, name, subject_id, as_of,
                observed_at, dated, favourable, label,
                value)
            SELECT pack, 'return', subject_id, NULL,
                max(as_of) + INTERVAL 1 DAY, true, hash(subject_id) % 5 > 0, 'up', hash(subject_id) % 99
            FROM store.verdicts GROUP BY ALL"""
        )


def time_queries() -> None:
    page = (Path(__file__).parent.parent / "docs" / "queries.md").read_text()
    for title, query in re.findall(r"## (.*?)\n\n```sql\n(.*?)```", page, re.DOTALL):
        started = time.monotonic()
        council.sql(query)
        seconds = time.monotonic() - started
        command, _ = timed(COUNCIL, "sql", query)
        print(f"{seconds:5.2f} s from Python, {command:.2f} s as a command: {title}")


def main(subjects: int = 5000, nights: int = 200) -> None:
    with scratch_home() as home:
        line = seed()
        empty = store_a_batch(home, line)
        fill(home, subjects, nights)
        print(one_row("SELECT count(*) AS verdicts FROM verdicts"))
        print(f"a batch is stored in {store_a_batch(home, line):.3f} s; at first, in {empty:.3f} s")
        time_queries()
        file = home / "report.html"
        for arguments in (("show", "asset-7-7"), ("calibrate",), ("report", "-o", str(file))):
            print(f"{arguments[0]}: {timed(COUNCIL, *arguments)[0]:.1f} s")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
            )
            page = browser.new_page(offline=True)
            started = time.monotonic()
            page.goto(file.as_uri())
            page.locator("td a").first.wait_for()
            print(f"opened in {time.monotonic() - started:.1f} s")
            started = time.monotonic()
            page.locator("td a").first.click()
            page.get_by_text("What each persona saw").scroll_into_view_if_needed()
            page.locator("dialog .point").first.wait_for()
            print(f"the first subject's chart in {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
