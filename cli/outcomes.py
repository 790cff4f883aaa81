"""`council outcomes`."""

from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption, column_map
from council.cli.terminal import say, terminal_progress

app = typer.Typer(help="Record what became of subjects.", no_args_is_help=True)


@app.command("import")
def import_(
    file: shared.LabelledArgument,
    label: shared.LabelOption,
    favourable: shared.FavourableOption = None,
    unfavourable: shared.UnfavourableOption = None,
    above: shared.AboveOption = None,
    pack: shared.PackOption = "crypto",
    name: Annotated[
        str | None, typer.Option(help="The kind of outcome. The default is --label.")
    ] = None,
    map: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=COLUMN", help="As in the scan, and for observed_at."),
    ] = None,
    reviewed: shared.ReviewedOption = False,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
) -> None:
    """Import labels or numeric outcomes, by subject and date."""
    from council.calibration.labels import LabelRule
    from council.calibration.outcomes import import_outcomes
    from council.packs.loading import load_pack
    from council.settings import load_settings
    from council.subjects.dataset import ReadOptions

    home, loaded = load_settings().home, load_pack(pack)
    rule = LabelRule(label, favourable or (), unfavourable or (), above)
    options = ReadOptions(
        map=column_map(map), encoding=encoding, sheet=sheet, decimal=decimal, date_order=date_order
    )
    with terminal_progress() as progress:
        count, joined = import_outcomes(
            file, loaded, name or label, rule, options, home, progress, reviewed
        )
    say(f"Imported {count:,} outcomes as {name or label}, for the {loaded.name} pack.")
    if joined is not None:
        say(f"{joined:,} of its verdicts join one of them.")
    if joined == 0 and above is not None:
        say("A number, such as a return, joins only verdicts on data from before it was observed.")


@app.command()
def fetch(format: FormatOption = Format.table) -> None:
    """Fetch the 7, 30 and 90-day returns of past verdicts on assets from the feeds."""
    from council.calibration.returns import fetch_returns
    from council.settings import load_settings

    with terminal_progress() as progress:
        cohorts = fetch_returns(load_settings(), progress)
    print_records(list(cohorts[0]) if cohorts else [], cohorts, format)
    if not cohorts:
        say("No return is due. One needs a scan of two or more assets from the feeds, 7 days old.")
    raise typer.Exit(1 if any(cohort["error"] for cohort in cohorts) else 0)
