"""`council show`, `council sql` and `council backup`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from council.cli.formats import print_arrow, print_records
from council.cli.options import ClausesOption, EndpointOption, Format, FormatOption, ModelOption
from council.cli.terminal import say, terminal_progress


def show(
    subject_id: Annotated[str, typer.Argument(metavar="ID", help="A subject's id.")],
    scan: Annotated[
        str | None, typer.Option(metavar="SCAN_ID", help="The default is its latest.")
    ] = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The day of the data judged."),
    ] = None,
    clauses: ClausesOption = False,
    hinges: Annotated[
        bool,
        typer.Option("--hinges", help="Ask the judge again, to tell which personas it hinges on."),
    ] = False,
    pack: Annotated[
        str | None, typer.Option(metavar="DIR", help="For --hinges, if it has moved.")
    ] = None,
    endpoint: EndpointOption = None,
    model: ModelOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Print one verdict: scores, spreads, pairs, findings, and what each persona saw."""
    from council.cli.explanation import print_verdict

    from council.history.verdict import verdict_in_full
    from council.judging.results import CLAUSE_COLUMNS
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model)
    verdict = verdict_in_full(settings.home, subject_id, scan, as_of.date() if as_of else None)
    if hinges:
        from council.calibration.hinges import hinges_of

        with terminal_progress() as progress:
            rows = hinges_of(verdict, pack, settings, progress)
        decisive = ", ".join(row["persona"] for row in rows if row["hinges"]) or "no single persona"
        say(f"The judge's answer hinges on {decisive}. Each row turns one persona's score around.")
        print_records(list(rows[0]), rows, format)
    elif clauses:
        say(f"{verdict['verdict'] or verdict['status']}. {verdict['reason'] or ''}")
        own = sorted(verdict["clauses"], key=lambda clause: clause["position"])
        print_records(
            CLAUSE_COLUMNS, ({name: one[name] for name in CLAUSE_COLUMNS} for one in own), format
        )
    elif format is Format.table:
        print_verdict(verdict)
    else:
        print_records(list(verdict), [verdict], format)


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT. SHOW TABLES lists the views.")],
    format: FormatOption = Format.table,
) -> None:
    """Query the history, read-only."""
    from council.history.reading import column_names, records, run_query
    from council.settings import load_settings

    with run_query(load_settings().home, query) as result:
        if format is Format.parquet:
            print_arrow(result.to_arrow_reader(), column_names(result))
        else:
            print_records(column_names(result), records(result), format)


def backup(file: Annotated[Path, typer.Argument(help="A new file.")]) -> None:
    """Copy the whole history to one DuckDB file. It is safe during a scan."""
    from council.history.database import FILE_NAME, back_up
    from council.settings import load_settings

    home = load_settings().home
    back_up(home, file.absolute())
    say(f"Wrote {file}. To restore it, copy it into an empty COUNCIL_HOME as {FILE_NAME}.")
