"""A scan's results on stdout."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from textwrap import shorten
from typing import TYPE_CHECKING

from council.cli.formats import MOST_TABLE_ROWS, Record, cell_text, new_table, print_records
from council.cli.options import Format
from council.cli.terminal import console, inert, say
from rich.text import Text

if TYPE_CHECKING:
    from council.deliberation.results import DiscussionResult
    from council.judging.results import Result
    from council.scanning.scan import Scan

_STATUS_STYLES = {
    "no_decision": "yellow",
    "judge_uncertain": "yellow",
    "incomplete": "red",
    "rejected": "red",
}
_EXPLAINED_IN_FULL = 20
_SHORT_WHY = 100


def print_scan(scan: "Scan", format: Format) -> None:
    results = zip(scan.checkpoint.results(), scan.kept or repeat({}), strict=False)
    if format is Format.table:
        _print_table(list(islice(results, MOST_TABLE_ROWS)), scan.recorder.counts, scan.discussions)
        # Where the notes went to the same terminal, it stands among them already.
        if scan.recorder.counts["decided"] and not (sys.stdout.isatty() and sys.stderr.isatty()):
            console().print(inert(scan.notice), style="dim")
        return
    held = {(one.subject_id, one.snapshot): one.answer or one.status for one in scan.discussions}

    def further(result: "Result") -> Record:
        discussion = {"discussion": held.get((result.subject_id, result.snapshot))}
        return (discussion if scan.options.escalate else {}) | (
            {"review": result.review} if scan.reviews else {}
        )

    rows = (one.summary(kept, further(one)) for one, kept in results)
    first = next(rows)
    print_records(list(first), chain([first], rows), format, numeric=("conviction", "p_favourable"))


def print_clauses(scan: "Scan", format: Format) -> None:
    from council.judging.results import CLAUSE_COLUMNS

    def rows() -> Iterator[Record]:
        for result in scan.checkpoint.results():
            # An empty list must not pass for a clean document.
            say(f"{result.subject_id}: {result.verdict or result.status}. {result.reason or ''}")
            yield from result.clause_rows()

    print_records(CLAUSE_COLUMNS, rows(), format, numeric=("score",))


def _print_table(
    shown: list[tuple["Result", Record]],
    counts: Mapping[str, int],
    discussions: Iterable["DiscussionResult"],
) -> None:
    total = sum(counts.values())
    table = new_table("Subject", "Verdict", "Conviction", "Action", *shown[0][1], "Why")
    table.leading = 1 if total <= _EXPLAINED_IN_FULL else 0
    dated = any(result.snapshot > 1 for result, _ in shown)
    for result, kept in shown:
        summary, reviewed = (
            result.summary(),
            result.review and f"A reviewer decided: {result.review}.",
        )
        why = " ".join(filter(None, (reviewed, summary["reason"], summary["rationale"])))
        if total > _EXPLAINED_IN_FULL and summary["status"] == "decided" and len(why) > _SHORT_WHY:
            why = why[:_SHORT_WHY].rpartition(" ")[0] + " …"
        conviction = "" if summary["conviction"] is None else f"{summary['conviction']:.2f}"
        table.add_row(
            inert(summary["subject_id"]) + f" ({summary['as_of']:%Y-%m-%d})" * dated,
            outcome_text(summary),
            conviction,
            summary["action"],
            *(shorten(cell_text(cell), _SHORT_WHY, placeholder=" …") for cell in kept.values()),
            inert(why),
        )
    for column in table.columns[1:4]:
        column.no_wrap = True
    output = console()
    output.print(table)
    if total > MOST_TABLE_ROWS:
        output.print(f"The first {MOST_TABLE_ROWS} subjects. `council sql` has them all.")
    for document in discussions:
        from council.deliberation.markdown import headline

        output.print(inert(f"\n{document.subject_id}, discussed. {headline(document)}"))
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    output.print(f"\n{total:,} subject{'s' if total != 1 else ''}: {tally}")


def outcome_text(verdict: Record) -> Text:
    return Text(
        verdict["verdict"] or verdict["status"], _STATUS_STYLES.get(verdict["status"], "bold")
    )
