"""What a run's page shows. All text from subjects and models goes in as plain text."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from textwrap import shorten

from council.tasks.ticking import ticking
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)

from council.feeds.stored import Pull
from council.markup import markdown_table
from council.progress import Counting
from council.scanning.scan import Scan
from council.subjects.subject import Subject, caption_of

_MOST_ROWS = 200
_LONGEST_CELL, _LONGEST_CAPTION = 300, 80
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
        found = scan.checkpoint.columns(statuses, columns, _MOST_ROWS)
        return [(_named(scan.subject(position)), *cells) for position, *cells in found]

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
    data_checks(scan.pull, rows(["rejected"], "reason"), counts["rejected"])


def _named(subject: Subject) -> str:
    """An id that was derived from the content tells a reader nothing."""
    caption = None if subject.has_own_id else caption_of(subject.fields)
    return (
        f"{shorten(caption, _LONGEST_CAPTION, placeholder=' …')} ({subject.id})"
        if caption
        else subject.id
    )


def data_checks(pull: Pull | None, rejected: Rows, rejections: int) -> None:
    worst_first = sorted(pull.checks if pull else (), key=lambda check: check.result == "passed")
    rows: list[Sequence[object]] = [*worst_first]
    if not pull or pull.is_sound:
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


def showing_progress(counting: Counting) -> AbstractContextManager[None]:
    artifact, shown = create_progress_artifact(0, description="Subjects judged"), 0

    def show() -> None:
        nonlocal shown
        percent = min(100, round(100 * counting.done / counting.total)) if counting.total else 100
        if percent != shown:
            update_progress_artifact(artifact, percent)  # type: ignore[arg-type]
            shown = percent

    return ticking(show, _PROGRESS_EVERY_SECONDS, last_wait=2)
