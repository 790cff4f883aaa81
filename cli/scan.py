"""`council scan`."""

import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from itertools import chain
from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption
from council.cli.terminal import say, silence_prefect, terminal_progress

from council.errors import IncompleteScanError


def scan(
    input: Annotated[
        str | None,
        typer.Argument(
            help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet, a text file or a folder of them, "
            "or - for standard input. With none, the pack's examples.",
        ),
    ] = None,
    pack: shared.PackOption = "crypto",
    watchlist: shared.WatchlistOption = None,
    top: shared.TopOption = None,
    trending: shared.TrendingOption = False,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    sampling: shared.SamplingOption = None,
    samples: Annotated[
        int | None, typer.Option(min=1, help="Samples a persona. The default is the pack's, 3.")
    ] = None,
    explain: shared.ExplainOption = True,
    fit: shared.FitOption = True,
    fresh: Annotated[bool, typer.Option("--fresh", help="Reuse no other scan's answers.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the latest scan of this input and pack.")
    ] = False,
    finish_by: shared.FinishByOption = None,
    escalate: shared.EscalateOption = False,
    most_escalations: Annotated[int, typer.Option(min=1, help="The cap on discussions.")] = 10,
    shards: Annotated[
        int, typer.Option(min=1, help="Share the scan among so many Prefect workers.")
    ] = 1,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge subjects, and store the verdicts."""
    from council.cli.verdicts import print_scan
    from council.flows.server import PrefectServer

    from council.scanning.options import scan_options
    from council.scanning.scan import open_scan, pull_for
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling, samples=samples)
    options = scan_options(
        watchlist=watchlist,
        top=top,
        trending=trending,
        finish_by=finish_by,
        escalate=escalate,
        most_escalations=most_escalations,
        map=shared.column_map(map),
        limit=limit,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_order=date_order,
        explain=explain,
        fit=fit,
        fresh=fresh,
        resume=resume,
    ).starting()
    with ExitStack() as stack:
        prefect = PrefectServer(settings, stack)
        with terminal_progress() as progress:
            data = pull_for(input, pack, options, settings, progress) or input
            opened = stack.enter_context(
                open_scan(data, pack, options, settings, progress, prefect.start, shards > 1)
            )
            import_module("council.subjects.checks")  # Slow, so done while Prefect's server starts.
            from council.flows.scan import scan_flow
            from council.tasks.current import current_scan, working_on

            silence_prefect()
            with (
                prefect.connected(),
                working_on(current_scan, opened),
                suppress(IncompleteScanError),
            ):
                scan_flow(input, pack, options, shards)
        counts = opened.recorder.counts
        if format is Format.table:
            print_scan(opened.ledger.results(), counts, opened.discussions)
        else:
            held = {
                (one.subject_id, one.snapshot): one.answer or one.status
                for one in opened.discussions
            }
            summaries = (
                one.summary()
                | ({"discussion": held.get((one.subject_id, one.snapshot))} if escalate else {})
                for one in opened.ledger.results()
            )
            first = next(summaries)
            print_records(list(first), chain([first], summaries), format)
    sys.stdout.flush()  # Before the notes on stderr, and so that a failed write is an error.
    if counts["incomplete"]:
        say(
            f"{counts['incomplete']:,} incomplete. Run it again with --resume to retry them"
            + (", or without it if a feed failed." if opened.pull else "."),
            "yellow",
        )
    if counts["rejected"]:
        say(f"{counts['rejected']:,} rejected by the data checks; `reason` says why.", "yellow")
    if format is Format.table:
        say("`council show SUBJECT` prints a verdict's scores and findings.", "dim")
    if unfinished := sum(one.status == "incomplete" for one in opened.discussions):
        say(f"{unfinished:,} discussions are incomplete. --resume goes on with them.", "yellow")
    raise typer.Exit(3 if counts["incomplete"] or counts["rejected"] or unfinished else 0)
