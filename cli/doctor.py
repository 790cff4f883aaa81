"""`council doctor`."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer
from council.cli.formats import print_records
from council.cli.options import EndpointOption, Format, FormatOption, ModelOption
from council.cli.terminal import terminal_progress

from council.errors import CouncilError

if TYPE_CHECKING:
    from council.progress import Progress
    from council.settings import Settings

_Row = tuple[str, str, str, str]
_COLUMNS = ("target", "check", "result", "detail")
_LOW_DISK_BYTES = 500_000_000


def doctor(
    endpoint: EndpointOption = None,
    model: ModelOption = None,
    feeds: Annotated[bool, typer.Option("--feeds", help="Call each live feed too.")] = False,
    format: FormatOption = Format.table,
) -> None:
    """Try each endpoint, Prefect and the history, and name the fix for each failure."""
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model)
    with terminal_progress() as progress:
        rows = [*_models(settings, progress), _prefect(settings), *_history(settings)]
        if feeds:
            from council.feeds.diagnosis import try_feeds

            progress.note("Calling the feeds. Without keys, this takes half a minute.")
            rows += try_feeds(settings)
    print_records(_COLUMNS, [dict(zip(_COLUMNS, row, strict=True)) for row in rows], format)
    raise typer.Exit(1 if any(row[2] == "failed" for row in rows) else 0)


def _models(settings: "Settings", progress: "Progress") -> Iterator[_Row]:
    import asyncio

    from council.engines.weights import DEFAULT_MODEL, graph_file
    from council.inference.diagnosis import examine, examine_model
    from council.inference.discovery import open_embedded, plan_models

    for plan in plan_models(settings):
        default = not plan.endpoints and not plan.settings.model
        if default and not graph_file(DEFAULT_MODEL, settings.cache).exists():
            yield (
                "embedded engine",
                "model",
                "note",
                f"The first scan will download {DEFAULT_MODEL}.",
            )
            continue
        try:
            for endpoint in plan.endpoints:
                yield from asyncio.run(examine(plan, endpoint, settings))
            if not plan.endpoints:
                with ExitStack() as stack:
                    model = open_embedded(plan, settings, progress, stack)
                    yield from asyncio.run(examine_model(model, "embedded engine"))
        except CouncilError as error:
            yield "embedded engine", "model", "failed", str(error)


def _prefect(settings: "Settings") -> _Row:
    from council.flows.server import PrefectServer

    try:
        with ExitStack() as stack:
            server = PrefectServer(settings, stack)
            server.start()
            with server.connected() as where:
                return "Prefect", "server", "ok", where
    except CouncilError as error:
        return "Prefect", "server", "failed", str(error)


def _history(settings: "Settings") -> Iterator[_Row]:
    import shutil

    from council.history import journal
    from council.history.database import FILE_NAME, HistoryHeldError, require_writable
    from council.history.reading import run_query

    home = settings.home
    try:
        require_writable(home)
        with run_query(home, "SELECT count(*) FROM verdicts") as result:
            yield (
                "history",
                "opens",
                "ok",
                f"{result.fetchall()[0][0]:,} verdicts in {home / FILE_NAME}",
            )
        if waiting := len(journal.pending(home)):
            detail = (
                f"{waiting} files wait to be folded in. Close other connections to the history."
            )
            yield "history", "journal", "note", detail
        free = shutil.disk_usage(home).free
        if free < _LOW_DISK_BYTES:
            yield (
                "history",
                "disk",
                "failed",
                f"Only {free / 1e6:.0f} MB are free. Free some space.",
            )
    except CouncilError as error:
        yield (
            "history",
            "opens",
            "note" if isinstance(error, HistoryHeldError) else "failed",
            str(error),
        )
