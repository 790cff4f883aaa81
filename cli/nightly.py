"""`council nightly`, `council password`, `council pull` and `council report`."""

import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.terminal import say, terminal_progress

from council.errors import ConfigError, EngineError


def nightly(
    input: Annotated[
        str | None,
        typer.Argument(help="A file to scan each night, in place of assets from the feeds."),
    ] = None,
    watchlist: shared.WatchlistOption = None,
    top: shared.TopOption = None,
    trending: shared.TrendingOption = False,
    join: shared.JoinOption = None,
    pack: shared.PackOption = "crypto",
    map: shared.MapOption = None,
    cron: Annotated[
        str | None, typer.Option(help='When to scan. The default is "0 2 * * *".')
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/Berlin. The default is this machine's.")
    ] = None,
    finish_by: shared.FinishByOption = None,
    explain: shared.ExplainOption = True,
    fit: shared.FitOption = True,
    investigate: shared.InvestigateOption = False,
    investigate_all: shared.InvestigateAllOption = False,
    escalate: shared.EscalateOption = False,
    shards: Annotated[int, typer.Option(min=1, help="Share each scan among so many workers.")] = 1,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="Of Prefect's UI, on 127.0.0.1.")
    ] = 4200,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
) -> None:
    """Run Prefect's server, UI and a worker, and scan on a schedule until stopped."""
    from council.flows.installation import NightlyPlan, installed
    from tzlocal import get_localzone_name

    from council.feeds.pull import PullPlan
    from council.packs.loading import builtin_packs, load_pack
    from council.progress import Progress
    from council.scanning.options import ScanOptions, checked
    from council.settings import load_settings
    from council.subjects.dataset import Dataset
    from council.subjects.sources import names_a_source

    settings, loaded = load_settings(endpoint=endpoint, model=model), load_pack(pack)
    timezone = timezone or get_localzone_name() or "UTC"
    options = checked(
        ScanOptions,
        watchlist=watchlist if watchlist == "default" else _absolute(watchlist),
        top=top,
        trending=trending,
        join=[_absolute(file) for file in join or ()],
        finish_by=f"{finish_by} {timezone}" if finish_by and " " not in finish_by else finish_by,
        map=shared.column_map(map),
        explain=explain,
        fit=fit,
        investigate=investigate,
        investigate_all=investigate_all,
        escalate=escalate,
    )
    # A mistake should show now, and not at two in the morning.
    if input and join:
        raise ConfigError("--join adds columns to a pull. Put them into the input itself.")
    if input and options.is_set:
        raise ConfigError(
            f"Give either a file or the {options.universe_name} assets, and not both."
        )
    if input:
        with ExitStack() as stack:
            Dataset(input, loaded, options, stack)
    else:
        universe = (
            options if options.is_set else options.model_copy(update={"watchlist": "default"})
        )
        PullPlan(universe, loaded, options, settings, Progress())
    parameters = {
        "input": input if names_a_source(input) else _absolute(input) or "",
        "pack": pack if pack in builtin_packs() else _absolute(pack),
        "options": options.model_dump(exclude_defaults=True),
        "shards": shards,
    }
    plan = NightlyPlan(parameters, cron, timezone)
    plan.next_run()
    with (
        terminal_progress() as progress,
        installed(plan, port, settings, progress) as (ui, children),
    ):
        say(f"Prefect's UI is at {ui}/deployments", "bold")
        say(
            f"The next scan is at {plan.next_run():%Y-%m-%d %H:%M %Z}. To start one now, run `nightly` there."
        )
        say(
            f"Each report goes to {settings.home / 'reports' / 'latest.html'}. Ctrl-C stops it all."
        )
        while not (ended := [child for child in children if not child.running]):
            time.sleep(1)
        raise EngineError(f"Prefect stopped: {ended[0].last_words()} Its log: {ended[0].log}")


def password() -> None:
    """Print the password of the Prefect server that `council nightly` runs."""
    from council.flows.access import stored_password

    from council.settings import load_settings

    print(stored_password(load_settings().home))


def pull(
    watchlist: shared.WatchlistOption = None,
    top: shared.TopOption = None,
    trending: shared.TrendingOption = False,
    join: shared.JoinOption = None,
    pack: shared.PackOption = "crypto",
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
) -> None:
    """Pull assets from the feeds, and print the name of the file, which a scan can read."""
    from council.feeds.pull import PullPlan
    from council.inference.loop import EventLoopThread
    from council.packs.loading import load_pack
    from council.scanning.options import ScanOptions, checked
    from council.settings import load_settings

    watchlist = watchlist if watchlist or top or trending else "default"
    options = checked(
        ScanOptions,
        watchlist=watchlist,
        top=top,
        trending=trending,
        join=join,
        map=shared.column_map(map),
        limit=limit,
        encoding=encoding,
        sheet=sheet,
    )
    with terminal_progress() as progress, closing(EventLoopThread()) as loop:
        pulled = PullPlan(options, load_pack(pack), options, load_settings(), progress).pull(loop)
    pulled.require_sound()
    print(pulled.file)


def report(
    scan_id: Annotated[str | None, typer.Argument(help="The default is the latest scan.")] = None,
    pack: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take the latest scan with this pack.")
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", dir_okay=False, help="The file to write.")
    ] = Path("council-report.html"),
) -> None:
    """Write one HTML file: what changed, the verdicts, and the evidence for each."""
    from council.report.html import write_report
    from council.settings import load_settings

    if output.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"--output {output}: give a name that ends in .html.")
    write_report(load_settings().home, output.absolute(), scan_id, pack)
    print(output.absolute())


def _absolute(path: str | None) -> str | None:
    return path and str(Path(path).expanduser().absolute())
