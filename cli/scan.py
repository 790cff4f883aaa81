"""`council scan`."""

import logging
import sys
from contextlib import ExitStack
from importlib import import_module
from itertools import chain
from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption
from council.cli.terminal import say, terminal_progress


def scan(
    input: Annotated[
        str | None,
        typer.Argument(
            help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet, a text file or a folder of them, "
            "or - for standard input. With none, the pack's examples.",
        ),
    ] = None,
    pack: shared.PackOption = "crypto",
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    sampling: shared.SamplingOption = None,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Samples a persona. The default is the pack's, 3.")
    ] = None,
    explain: Annotated[bool, typer.Option(help="Write findings and a rationale.")] = True,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no other scan's answers.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the latest scan of this input and pack.")
    ] = False,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge subjects, and store the verdicts."""
    from council.cli.verdicts import print_scan
    from council.flows.server import PrefectServer

    from council.scanning.scan import ScanOptions, open_scan
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling, samples=samples)
    options = ScanOptions(
        map=shared.column_map(map),
        limit=limit,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_order=date_order,
        explain=explain,
        fresh=fresh,
        resume=resume,
    )
    with ExitStack() as stack:
        prefect = PrefectServer(settings.home, stack)
        with terminal_progress() as progress:
            opened = stack.enter_context(
                open_scan(input, pack, options, settings, progress, prefect.start)
            )
            import_module("council.subjects.checks")  # Slow, so done while Prefect's server starts.
            from council.flows.scan import scan_flow
            from council.tasks.current import working_on

            _silence_prefect()
            with prefect.connected(), working_on(opened):
                scan_flow(input, pack, options)
        counts = opened.recorder.counts
        summaries = (result.summary() for result in opened.ledger.results())
        if format is Format.table:
            print_scan(summaries, counts)
        else:
            first = next(summaries)
            print_records(list(first), chain([first], summaries), format)
    sys.stdout.flush()  # Before the notes on stderr, and so that a failed write is an error.
    if counts["incomplete"]:
        say(
            f"{counts['incomplete']:,} incomplete. Run it again with --resume to retry them.",
            "yellow",
        )
    if counts["rejected"]:
        say(f"{counts['rejected']:,} rejected by the data checks; `reason` says why.", "yellow")
    if format is Format.table:
        say("`council show SUBJECT` prints a verdict's scores and findings.", "dim")
    raise typer.Exit(3 if counts["incomplete"] or counts["rejected"] else 0)


def _silence_prefect() -> None:
    """Prefect's logs still go to its server. Here they would bury the one message that matters."""
    for name in (None, "prefect._internal"):
        logging.getLogger(name).handlers = [logging.NullHandler()]
