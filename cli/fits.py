"""`council fit`, and `council fits` to list, compare and roll back."""

from typing import Annotated

import typer
from council.cli import options as shared
from council.cli.calibration import print_figures
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption
from council.cli.terminal import say, terminal_progress

from council.errors import InputError

app = typer.Typer(help="List, compare and roll back a pack's fits.", no_args_is_help=True)

FitArgument = Annotated[str, typer.Argument(help="A version, or a name from `council fits list`.")]


def fit(
    file: Annotated[
        str | None, typer.Argument(help="A labelled file. With none, the history's outcomes.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that holds the outcome.")
    ] = None,
    favourable: shared.FavourableOption = None,
    unfavourable: shared.UnfavourableOption = None,
    above: shared.AboveOption = None,
    pack: shared.PackOption = "crypto",
    outcome: Annotated[
        str | None, typer.Option(metavar="NAME", help="What the labels are called in the history.")
    ] = None,
    most_judged: shared.MostJudgedOption = 200,
    base_rate: shared.BaseRateOption = None,
    error_rate: shared.ErrorRatesOption = None,
    confidence: Annotated[
        float | None, typer.Option(help="In those rates, by default 0.95.")
    ] = None,
    reviewed: shared.ReviewedOption = False,
    save: Annotated[bool, typer.Option(help="Keep the labels, and let scans use the fit.")] = True,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    sampling: shared.SamplingOption = None,
    explain: Annotated[bool | None, typer.Option(help="As in the scans that will use it.")] = None,
    mask: shared.MaskOption = None,
    question: shared.QuestionOption = None,
    repeats: shared.RepeatsOption = 0,
    sampled: shared.SampledOption = False,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Learn from labels, and use the fit if it does better on rows that it has not seen."""
    from council.calibration.fit_council import FitOptions, fit_council, source_of
    from council.packs.loading import load_pack
    from council.scanning.options import checked
    from council.settings import load_settings

    stated = {"explain": explain, "base_rate": base_rate, "confidence": confidence}
    options = checked(
        FitOptions,
        **shared.read_options(map, limit, encoding, sheet, decimal, date_order),
        mask=mask,
        question=question,
        repeats=repeats,
        sampled=sampled,
        outcome=outcome,
        most_judged=most_judged,
        reviewed=reviewed,
        save=save,
        **error_rates(error_rate),
        **{name: value for name, value in stated.items() if value is not None},
    )
    source = source_of(file, label, favourable or (), unfavourable or (), above)
    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling)
    with terminal_progress() as progress:
        report = fit_council(source, load_pack(pack), options, settings, progress)
    print_figures(report.figures, format)
    say(report.message, "" if report.in_effect or not save else "yellow")
    raise typer.Exit(3 if report.left_out else 0)


def error_rates(given: list[str] | None) -> dict[str, object]:
    """`RATE` and `ACTION=RATE`, as the options of a fit."""
    rates: dict[str, float] = {}
    for one in given or ():
        action, _, rate = (part.strip() for part in one.rpartition("="))
        try:
            rates[action] = float(rate.removesuffix("%")) / (100 if rate.endswith("%") else 1)
        except ValueError:
            raise InputError(
                f"--error-rate {one}: write 0.05, or an action as in remove=0.01."
            ) from None
    overall = {"error_rate": rates.pop("")} if "" in rates else {}
    return {**overall, "error_rates": rates} if given else {}


@app.command("list")
def list_(pack: shared.PackOption = "crypto", format: FormatOption = Format.table) -> None:
    """Each fit of a pack, oldest first."""
    from council.calibration.versions import Versions
    from council.packs.loading import load_pack
    from council.settings import load_settings

    rows = Versions(load_pack(pack), load_settings()).listing()
    print_records(list(rows[0]) if rows else [], rows, format)
    if not rows:
        say("This pack has no fit. `council fit` makes one.")


@app.command()
def compare(
    first: FitArgument,
    second: FitArgument,
    pack: shared.PackOption = "crypto",
    format: FormatOption = Format.table,
) -> None:
    """Two fits side by side, also on the stored verdicts that neither has learnt from."""
    from council.calibration.versions import Versions
    from council.packs.loading import load_pack
    from council.settings import load_settings

    print_figures(Versions(load_pack(pack), load_settings()).compared(first, second), format, "fit")


@app.command()
def rollback(
    to: Annotated[str | None, typer.Argument(help="The default is the one before.")] = None,
    pack: shared.PackOption = "crypto",
) -> None:
    """Stop using the latest fit, or go to a named one. None is deleted."""
    from council.calibration.versions import Versions
    from council.packs.loading import load_pack
    from council.settings import load_settings

    now = Versions(load_pack(pack), load_settings()).roll_back(to)
    say(f"Later scans use version {now.version}." if now else "Later scans use no fit.")
