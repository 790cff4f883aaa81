"""`council deliberate`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format
from council.cli.terminal import inert, say, silence_prefect, terminal_progress

if TYPE_CHECKING:
    from council.deliberation.results import Line


def deliberate(
    question: Annotated[str, typer.Argument(help="What the panel is to settle.")],
    evidence: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="PDF, Word, HTML or text. Repeatable.")
    ] = None,
    panel: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_FILE", help="decision, investment, engineering, or a YAML file."
        ),
    ] = "decision",
    option: Annotated[
        list[str] | None, typer.Option(metavar="ANSWER", help="A possible answer. Repeatable.")
    ] = None,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    encoding: shared.EncodingOption = None,
    format: Annotated[
        Literal["table", "markdown", "json", "csv"],
        typer.Option(help="`markdown` and `json` hold the transcript as well as the outcome."),
    ] = "table",
) -> None:
    """Hold a moderated discussion. Run it again to resume one that was stopped."""
    from council.cli.explanation import print_discussion
    from council.flows.server import PrefectServer

    from council.deliberation.markdown import as_markdown
    from council.deliberation.panel import load_panel
    from council.deliberation.session import open_deliberation
    from council.deliberation.topic import topic_of
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model)
    topic = topic_of(question, evidence or (), option or (), encoding)
    with ExitStack() as stack, terminal_progress() as progress:
        prefect = PrefectServer(settings, stack)
        with open_deliberation(
            topic, load_panel(panel), settings, progress, _show, prefect.start
        ) as opened:
            from council.flows.deliberation import command_flow
            from council.tasks.common import Local

            silence_prefect()
            with prefect.connected():
                command_flow(topic.question, panel, Local(opened))
    document = opened.store.result
    if format == "table":
        print_discussion(document)
    elif format == "markdown":
        print(inert(as_markdown(document)), end="")
    else:
        record = document.model_dump()
        print_records(list(record), [record], Format(format))


def _show(line: "Line") -> None:
    from council.deliberation.markdown import heading_of

    if line.kind == "phase":
        say(f"\n{line.text}", "bold")
    else:
        say(
            f"{heading_of(line)}: {line.text}",
            "dim" if line.kind in ("summary", "challenge") else None,
        )
