"""Verdicts as a person reads them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from council.cli.formats import MOST_TABLE_ROWS, Record, cell_text, new_table, print_records
from council.cli.options import Format
from council.cli.terminal import console, inert, say
from rich.padding import Padding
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
_BAR_CELLS = 10


def print_scan(scan: "Scan", format: Format) -> None:
    results = zip(scan.checkpoint.results(), scan.kept or repeat({}), strict=False)
    if format is Format.table:
        _print_table(list(islice(results, MOST_TABLE_ROWS)), scan.recorder.counts, scan.discussions)
        if scan.recorder.counts["decided"]:
            console().print(inert(scan.notice), style="dim")
        return
    held = {(one.subject_id, one.snapshot): one.answer or one.status for one in scan.discussions}
    escalated = scan.options.escalate
    rows = (
        one.summary(
            kept, {"discussion": held.get((one.subject_id, one.snapshot))} if escalated else {}
        )
        for one, kept in results
    )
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
        summary = result.summary()
        why = " ".join(filter(None, (summary["reason"], summary["rationale"])))
        if total > _EXPLAINED_IN_FULL and summary["status"] == "decided" and len(why) > _SHORT_WHY:
            why = why[:_SHORT_WHY].rpartition(" ")[0] + " …"
        conviction = "" if summary["conviction"] is None else f"{summary['conviction']:.2f}"
        table.add_row(
            inert(summary["subject_id"]) + f" ({summary['as_of']:%Y-%m-%d})" * dated,
            _outcome(summary),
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


def print_verdict(verdict: Record) -> None:
    output = console()

    def section(title: str) -> None:
        output.print(f"\n{title}", style="bold")

    def indented(text: str | Text, by: int = 2, style: str = "") -> None:
        shown = Text(inert(text), style) if isinstance(text, str) else text
        output.print(Padding(shown, (0, 0, 0, by), expand=False))

    headline = Text.assemble((inert(verdict["subject_id"]), "bold"), ": ", _outcome(verdict))
    if verdict["status"] == "decided":
        headline.append(
            f", conviction {verdict['conviction']:.2f}, action {verdict['action'] or 'withheld'}"
        )
    output.print(headline)
    output.print(
        f"{verdict['pack']} pack, as of {verdict['as_of']:%Y-%m-%d}, scan {verdict['scan_id']}",
        style="dim",
    )
    for why in filter(None, (verdict["reason"], verdict["rationale"])):
        output.print(f"\n{inert(why)}")
    if verdict["status"] == "decided" and not verdict["calibration"]:
        output.print("No outcome has checked this conviction.", style="dim")
    if verdict["first_pass"]:
        output.print(f"Before it was investigated: {verdict['first_pass']}.", style="dim")
    if fit := verdict["fit"]:
        section(f"Fit ({verdict['calibration']})")
        for line in _fit_lines(verdict, fit):
            indented(line)
    personas = sorted(verdict["persona_results"], key=lambda persona: persona["position"])
    titles = {persona["persona_id"]: persona["title"] for persona in personas}
    if verdict["clauses"]:
        section("Flagged clauses")
    for clause in sorted(verdict["clauses"], key=lambda clause: clause["position"]):
        by = titles.get(clause["persona_id"], "The fit")
        indented(f"At {_place(clause)}: {by}, {clause['score']:.0f}", style="bold")
        indented(clause["text"], 4)
    if verdict["tensions"]:
        section("Tension pairs")
    for pair in sorted(verdict["tensions"], key=lambda pair: pair["priority"]):
        first, second = titles[pair["first_persona"]], titles[pair["second_persona"]]
        splits = {"first_for": f"only {first} is for", "second_for": f"only {second} is for"}
        state = splits.get(pair["state"]) or pair["state"].replace("_", " ")
        indented(f"{first} × {second} ({state}): {pair['meaning']}")
    if personas:
        section("Personas (0 is worst for the subject, 100 best)")
    for persona in personas:
        indented(
            _score_line(
                persona, _own(verdict["samples"], persona, "sample"), max(map(len, titles.values()))
            )
        )
        for step in _own(verdict["steps"], persona, "step"):
            indented(_step_line(step), 4, "yellow" if step["error"] else "")
        for finding in _own(verdict["findings"], persona, "position"):
            flag = "" if finding["supported"] else f" Not shown to the judge: {finding['problem']}."
            indented(
                f"• {finding['text']} [{', '.join(finding['fields'])}]{flag}",
                4,
                "yellow" if flag else "",
            )
            if finding["passage"]:
                is_quoted = " ".join(finding["passage"].split()) in finding["text"]
                indented(
                    f"At {_place(finding)}{'' if is_quoted else ': ' + finding['passage']}",
                    6,
                    "italic",
                )
        if saw := persona["saw"]:
            rest = f" … ({len(saw):,} characters in all)" if len(saw) > 1500 else ""
            indented("Saw: " + saw[:1500].replace("\n", " | ") + rest, 4, "dim")
    if verdict["judge_runs"]:
        section(f"Judge ({verdict['judge_runs'][0]['model']})")
    for run in sorted(verdict["judge_runs"], key=lambda run: run["run"]):
        order = ", ".join(run["persona_order"])
        indented(f"Run {run['run']}: {run['verdict']} at {run['conviction']:.2f}, reading {order}")
    if troubled := [read for read in verdict["feed_reads"] if read["cause"]]:
        section("Feeds that failed")
    for read in troubled:
        used = (
            f"a value of {read['fetched_at']:%Y-%m-%d %H:%M} stands in"
            if read["fetched_at"]
            else "unavailable"
        )
        indented(f"{read['title'].capitalize()}: {used} ({read['cause']})", style="yellow")
    for discussion in verdict["discussions"]:
        from council.deliberation.results import DiscussionResult

        print_discussion(DiscussionResult.model_validate(discussion["document"]))


def print_discussion(document: "DiscussionResult") -> None:
    from rich.markdown import Markdown

    from council.deliberation.markdown import as_markdown

    console().print("", Markdown(inert(as_markdown(document, transcript=False))))


def _place(passage: Record) -> str:
    places = [f"{name} {passage[name]}" for name in ("page", "section") if passage[name]]
    span = f"characters {passage['passage_start']:,} to {passage['passage_end']:,}"
    return ", ".join(places or [span])


def _step_line(step: Record) -> str:
    asked = ", ".join(f"{name}: {text}" for name, text in step["arguments"].items())
    outcome = f"failed: {step['error']}" if step["error"] else step["result"]
    return f"Step {step['step']}, {step['tool']}{f' ({asked})' * bool(asked)} → {outcome}"


def _fit_lines(verdict: Record, fit: Record) -> Iterator[str]:
    said = verdict["judge_verdict"] or fit["judge_status"]
    yield (
        f"The judge alone: {said}, {fit['judge_p_favourable']:.0%} favourable. "
        f"With the fit: {verdict['p_favourable']:.0%}."
    )
    yield from ["What moved it from an average subject, in log-odds:"] * bool(fit["moved_by"])
    for one in fit["moved_by"]:
        yield f"  {one['log_odds']:+.2f}  {one['source']}" + f" ({', '.join(one['words'])})" * bool(
            one["words"]
        )
    yield from ["The nearest labelled cases:"] * bool(fit["nearest"])
    for one in fit["nearest"]:
        yield f"  {one['subject_id']} ({one['label']}; similarity {one['similarity']:.2f}) {one['excerpt']}"


def _outcome(verdict: Record) -> Text:
    return Text(
        verdict["verdict"] or verdict["status"], _STATUS_STYLES.get(verdict["status"], "bold")
    )


def _own(rows: list[dict[str, Any]], persona: Record, order: str) -> list[dict[str, Any]]:
    own = (row for row in rows if row["persona_id"] == persona["persona_id"])
    return sorted(own, key=lambda row: row[order])


def _score_line(persona: Record, samples: list[dict[str, Any]], title_width: int) -> Text:
    line = Text(inert(persona["title"]).ljust(title_width + 2), "bold")
    if persona["status"] != "scored":
        state = (
            "no data" if persona["status"] == "no_data" else f"failed: {inert(persona['cause'])}"
        )
        return line.append(state, "not bold")
    median = persona["median"]
    filled = round(median / 100 * _BAR_CELLS)
    line.append("█" * filled + "░" * (_BAR_CELLS - filled), "green" if median > 50 else "red")
    scores = ", ".join(f"{sample['score']:.0f}" for sample in samples)
    notes = [f"spread {persona['spread']:.0f}", f"samples {scores}"]
    notes += [f"{persona['parts']} parts"] * (persona["parts"] > 1) + ["reused"] * persona["reused"]
    return line.append(f" {median:3.0f}  ").append("; ".join(notes), "not bold")
