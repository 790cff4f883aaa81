"""How soon the review desk opens on a large scan, and how long a decision takes.

uv run python benchmarks/desk.py [SUBJECTS]

Fifty scripted subjects are copied into one scan, and a tenth are made abstentions. It needs `chromium`.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from statistics import median

import duckdb
from playwright.sync_api import Page, expect, sync_playwright

from common import COUNCIL, scratch_home
from large_history import fill, seed

DECISIONS = 20


def review(page: Page, address: str) -> None:
    expect.set_options(timeout=120_000)
    started = time.monotonic()
    page.goto(address)
    page.get_by_role("button", name="Start reviewing").wait_for()
    print(f"The queue is shown {time.monotonic() - started:.1f} s after the address is opened")
    page.get_by_label("Search").wait_for(timeout=120_000)
    print(f"The table of all verdicts after {time.monotonic() - started:.1f} s")
    page.get_by_role("button", name="Start reviewing").click()
    stored, moved_on = [], []
    for _ in range(DECISIONS):
        shown = page.locator("dialog h2 + p").first.text_content()
        time.sleep(1)  # A reviewer reads.
        started = time.monotonic()
        with page.expect_response("**/api/decision"):
            page.keyboard.press("1")
        stored.append(time.monotonic() - started)
        page.wait_for_function(
            "shown => document.querySelector('dialog h2 + p').textContent != shown", arg=shown
        )
        moved_on.append(time.monotonic() - started)
    for name, seconds in {
        "A decision is stored": stored,
        "The next subject is shown": moved_on,
    }.items():
        print(
            f"{name} after {1000 * median(seconds):.0f} ms, and at worst {1000 * max(seconds):.0f} ms"
        )


def main(subjects: int = 100_000) -> None:
    with scratch_home() as home, ExitStack() as stack:
        seed()
        fill(home, subjects, 1)
        with duckdb.connect(home / "history.duckdb") as database:
            database.execute(
                f"""UPDATE store.scans SET subjects = {subjects};
                UPDATE store.verdicts SET status = 'judge_uncertain', verdict = NULL, action = NULL
                WHERE hash(subject_id) % 10 = 0"""
            )
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        page, started = browser.new_page(bypass_csp=True), time.monotonic()
        with subprocess.Popen(
            [COUNCIL, "review", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as desk:
            try:
                address = desk.stdout.readline().strip()
                print(f"The command prints its address after {time.monotonic() - started:.1f} s")
                review(page, address)
            finally:
                desk.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
