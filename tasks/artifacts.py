"""What a run's page shows. All text from subjects and models goes in as plain text."""

import contextvars
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import httpx
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)

from council.feeds.checks import PullCheck
from council.markup import markdown_table
from council.progress import Counting
from council.scanning.scan import Scan

_MOST_ROWS = 200
_LONGEST_CELL = 300
_PROGRESS_EVERY_SECONDS = 5

Rows = Sequence[Sequence[object]]


def table(
    key: str, title: str, header: Sequence[str], rows: Rows, total: int | None = None
) -> None:
    total = len(rows) if total is None else total
    cells = [
        [str(cell)[:_LONGEST_CELL] if cell is not None else "" for cell in row]
        for row in rows[:_MOST_ROWS]
    ]
    rest = f"\n\nThe first {len(cells)} of {total:,}. `council report` has them all." * (
        total > len(cells)
    )
    body = markdown_table(header, cells) + rest if cells else "None."
    create_markdown_artifact(body, key, title)


def results(scan: Scan) -> None:
    counts = scan.recorder.counts

    def rows(statuses: Sequence[str], *columns: str) -> Rows:
        return scan.ledger.columns(statuses, ("subject_id", *columns), _MOST_ROWS)

    decided = [
        (subject, verdict, f"{conviction:.2f}", *rest)
        for subject, verdict, conviction, *rest in rows(
            ["decided"], "verdict", "conviction", "action", "rationale"
        )
    ]
    header = ("Subject", "Verdict", "Conviction", "Action", "Why")
    table("verdicts", f"{counts['decided']:,} verdicts", header, decided, counts["decided"])
    undecided = ("incomplete", "judge_uncertain", "no_decision")
    total = sum(counts[status] for status in undecided)
    table(
        "abstentions",
        f"{total:,} without a verdict",
        ("Subject", "Status", "Why"),
        rows(undecided, "status", "reason"),
        total,
    )
    data_checks(
        scan.pull.checks if scan.pull else [], rows(["rejected"], "reason"), counts["rejected"]
    )


def data_checks(checks: Sequence[PullCheck], rejected: Rows, rejections: int) -> None:
    worst_first = sorted(checks, key=lambda check: check.result == "passed")
    rows: list[Sequence[object]] = [*worst_first]
    if all(check.result != "failed" for check in checks):
        rows.insert(
            0, ("Rows", "warning" if rejections else "passed", f"{rejections:,} were rejected.")
        )
    rows += [(subject, "rejected", reason) for subject, reason in rejected]
    table(
        "data-checks",
        "Data checks",
        ("Check", "Result", "Detail"),
        rows,
        len(rows) + rejections - len(rejected),
    )


@contextmanager
def showing_progress(counting: Counting) -> Iterator[None]:
    """From a thread of its own, so that no model call waits for Prefect's server."""
    artifact = create_progress_artifact(0, description="Subjects judged")
    over = threading.Event()

    def keep_up() -> None:
        last, shown = False, 0
        while not last:
            last = over.wait(_PROGRESS_EVERY_SECONDS)
            percent = round(100 * counting.done / counting.total) if counting.total else 100
            if percent != shown:
                with suppress(httpx.HTTPError):  # The tasks report a server that is gone.
                    update_progress_artifact(artifact, shown := min(100, percent))  # type: ignore[arg-type]

    thread = threading.Thread(target=contextvars.copy_context().run, args=(keep_up,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(2)
