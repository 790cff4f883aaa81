"""`council backtest`."""

from pathlib import Path
from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.calibration import print_tables
from council.cli.fits import error_rates
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption
from council.cli.terminal import say, terminal_progress


def backtest(
    file: shared.LabelledArgument,
    label: shared.LabelOption,
    favourable: shared.FavourableOption = None,
    unfavourable: shared.UnfavourableOption = None,
    above: shared.AboveOption = None,
    returns: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Forward returns, if --label is not them.")
    ] = None,
    bitcoin: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Bitcoin's return over the same time.")
    ] = None,
    horizon: Annotated[
        int | None,
        typer.Option(min=1, metavar="DAYS", help="Until an outcome is known, without observed_at."),
    ] = None,
    plot: Annotated[Path, typer.Option(dir_okay=False, help="Where the plot goes.")] = Path(
        "backtest.html"
    ),
    pack: shared.PackOption = "crypto",
    most_judged: Annotated[
        int | None, typer.Option(min=1, metavar="ROWS", help="Of each date. The default is all.")
    ] = None,
    fit: Annotated[bool, typer.Option(help="Fit each date to the outcomes known by then.")] = True,
    base_rate: shared.BaseRateOption = None,
    error_rate: shared.ErrorRatesOption = None,
    confidence: shared.ConfidenceOption = 0.95,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    sampling: shared.SamplingOption = None,
    explain: shared.ExplainOption = True,
    mask: Annotated[bool, typer.Option(help="Hide names and dates from the model.")] = True,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge dated snapshots in order of time. A table sums them up; other formats hold each verdict."""
    from council.calibration import backtest as testing
    from council.calibration.labels import LabelRule
    from council.calibration.performance import performance
    from council.packs.loading import load_pack
    from council.report.backtest_plot import write_plot
    from council.scanning.options import checked
    from council.settings import load_settings

    rule = LabelRule(label, favourable or (), unfavourable or (), above)
    options = checked(
        testing.BacktestOptions,
        **shared.read_options(map, limit, encoding, sheet, decimal, date_order),
        **error_rates(error_rate),
        returns=returns,
        bitcoin=bitcoin,
        horizon=horizon,
        most_judged=most_judged,
        fit=fit,
        base_rate=base_rate,
        confidence=confidence,
        explain=explain,
        mask=mask,
    )
    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling)
    with terminal_progress() as progress:
        verdicts, left_out = testing.backtest(
            file, load_pack(pack), rule, options, settings, progress
        )
    tables = performance(verdicts)
    if format is Format.table:
        print_tables(tables, format)
        say(f"With --format csv, it prints each of the {len(verdicts):,} verdicts.")
    else:
        print_records(list(verdicts[0]), verdicts, format)
    write_plot(tables, plot)
    say(f"The plot is in {plot}.")
    raise typer.Exit(3 if left_out else 0)
