"""One verdict in full, as a person reads it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from council.cli.formats import Record
from council.cli.terminal import console, inert
from council.cli.verdicts import outcome_text
from rich.padding import Padding
from rich.text import Text

if TYPE_CHECKING:
    from council.deliberation.results import DiscussionResult

_BAR_CELLS = 10


def print_verdict(verdict: Record) -> None:
    output = console()

    def section(title: str) -> None:
        output.print(f"\n{title}", style="bold")

    def indented(text: str | Text, by: int = 2, style: str = "") -> None:
        shown = Text(inert(text), style) if isinstance(text, str) else text
        output.print(Padding(shown, (0, 0, 0, by), expand=False))

    headline = Text.assemble((inert(verdict["subject_id"]), "bold"), ": ", outcome_text(verdict))
    if verdict["status"] == "decided":
        headline.append(
            f", conviction {verdict['conviction']:.2f}, action {verdict['action'] or 'withheld'}"
        )
    output.print(headline)
    output.print(
        f"{verdict['pack']} pack, as of {verdict['as_of']:%Y-%m-%d}, scan {verdict['scan_id']}",
        style="dim",
    )
    if review := verdict["review"]:
        said = "{reviewer} decided {verdict} on {decided_at:%Y-%m-%d}. {note}".format(**review)
        output.print(inert(said), style="bold")
    for why in filter(None, (verdict["reason"], verdict["rationale"])):
        output.print(f"\n{inert(why)}")
    if verdict["status"] == "decided" and not verdict["calibration"]:
        output.print("No outcome has checked this conviction.", style="dim")
    if verdict["first_pass"]:
        output.print(f"Before it was investigated: {verdict['first_pass']}.", style="dim")
    if change := verdict["change"]:
        section("Changed")
        for line in _change_lines(change):
            indented(line)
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
                f"• {finding['text']} [{_sources(finding, verdict['feed_reads'])}]{flag}",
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
    if len(verdict["history"]) > 1:
        section("History")
        for past in verdict["history"]:
            acted = (
                f" at {past['conviction']:.2f}, {past['action'] or 'withheld'}"
                if past["verdict"]
                else ""
            )
            indented(
                f"{past['as_of']:%Y-%m-%d}  {past['verdict'] or past['status']}{acted}  "
                f"(scan {past['scan_id']})"
            )
    for discussion in verdict["discussions"]:
        from council.deliberation.results import DiscussionResult

        print_discussion(DiscussionResult.model_validate(discussion["document"]))


def print_discussion(document: "DiscussionResult") -> None:
    from rich.markdown import Markdown

    from council.deliberation.markdown import as_markdown

    console().print("", Markdown(inert(as_markdown(document, transcript=False))))


def _change_lines(change: Record) -> Iterator[str]:
    from council.history.changes import change_in_words

    yield "{} → {}".format(*change_in_words(dict(change))) + f", since scan {change['scan_before']}"
    for one in change["moved"]:
        yield f"{one['persona']}: " + " → ".join(
            "no data" if one[key] is None else f"{one[key]:.0f}" for key in ("before", "after")
        )
    for one in change["inputs"]:
        readers = f" (read by {', '.join(one['read_by'])})" * bool(one["read_by"])
        yield f"{one['label']}: {one['before']} → {one['after']}{readers}"
    if not change["inputs"]:
        yield "No input changed, so the model, the pack or the fit did."


def _sources(finding: Record, reads: list[Record]) -> str:
    services = {field: f", from {read['service']}" for read in reads for field in read["fields"]}
    cited = zip(finding["fields"], finding["labels"], strict=True)
    return "; ".join(label + services.get(field, "") for field, label in cited)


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
