"""`council scan`."""

import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.options import Format, FormatOption
from council.cli.terminal import say, silence_prefect, terminal_progress

from council.errors import IncompleteScanError


def scan(
    input: Annotated[
        str | None,
        typer.Argument(
            help="CSV, TSV, xlsx, JSON, JSON Lines, Parquet, a document (PDF, Word, HTML, text) "
            "or a folder of them, a SOURCE:QUERY, or - for standard input. With none, the pack's examples.",
        ),
    ] = None,
    pack: shared.PackOption = "crypto",
    watchlist: shared.WatchlistOption = None,
    top: shared.TopOption = None,
    trending: shared.TrendingOption = False,
    join: shared.JoinOption = None,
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
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what the scan would cost, with no model call.")
    ] = False,
    finish_by: shared.FinishByOption = None,
    investigate: shared.InvestigateOption = False,
    investigate_all: shared.InvestigateAllOption = False,
    escalate: shared.EscalateOption = False,
    most_escalations: Annotated[int, typer.Option(min=1, help="The cap on discussions.")] = 10,
    shards: Annotated[
        int, typer.Option(min=1, help="Share the scan among so many Prefect workers.")
    ] = 1,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Print this column of the input too. Repeatable; '*' is all."
        ),
    ] = None,
    clauses: shared.ClausesOption = False,
    format: FormatOption = Format.table,
) -> None:
    """Judge subjects, and store the verdicts."""
    from council.cli.formats import print_records
    from council.cli.verdicts import print_clauses, print_scan
    from council.flows.server import PrefectServer

    from council.estimating import estimate
    from council.scanning.job import prepare_scan
    from council.scanning.options import ScanOptions, checked
    from council.scanning.scan import Scan
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling, samples=samples)
    options = checked(
        ScanOptions,
        watchlist=watchlist,
        top=top,
        trending=trending,
        join=join,
        finish_by=finish_by,
        investigate=investigate,
        investigate_all=investigate_all,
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
    if dry_run:
        with (
            terminal_progress() as progress,
            prepare_scan(input, pack, options, settings, progress) as job,
        ):
            cost = estimate(job)
        print_records(cost._fields, [cost._asdict()], format)
        if cost.seconds is None:
            say("The time is known once this pack and model have finished a scan.", "dim")
        return
    with ExitStack() as stack:
        prefect, done = PrefectServer(settings, stack), list[Scan]()
        with terminal_progress() as progress:
            job = stack.enter_context(
                prepare_scan(
                    input,
                    pack,
                    options,
                    settings,
                    progress,
                    shards=shards,
                    keep=keep or (),
                    on_input_read=prefect.start,
                )
            )
            import_module("council.subjects.checks")  # Slow, so done while Prefect's server starts.
            from council.flows.scan import command_flow
            from council.tasks.common import Local

            silence_prefect()
            with prefect.connected(), suppress(IncompleteScanError):
                command_flow(input, pack, options, shards, Local(job), Local(done))
        (opened,) = done
        counts = opened.recorder.counts
        (print_clauses if clauses else print_scan)(opened, format)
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
