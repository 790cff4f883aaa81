"""`council eval`, `council calibrate` and `council replay`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption, column_map
from council.cli.terminal import say, terminal_progress


def evaluate(
    file: shared.LabelledArgument,
    label: shared.LabelOption,
    favourable: shared.FavourableOption = None,
    unfavourable: shared.UnfavourableOption = None,
    above: shared.AboveOption = None,
    pack: shared.PackOption = "crypto",
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    map: shared.MapOption = None,
    limit: shared.LimitOption = None,
    sampling: shared.SamplingOption = None,
    explain: Annotated[
        bool, typer.Option(help="Write findings and a rationale, as a scan does.")
    ] = True,
    mask: Annotated[
        bool | None,
        typer.Option(
            help="Hide names and dates. It is the default if the pack's subjects have names."
        ),
    ] = None,
    question: Annotated[
        str | None, typer.Option(help="The single prompt's question, to which yes is unfavourable.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=0, help="Rows to run again with another seed.")] = 20,
    sampled: Annotated[
        bool, typer.Option(help="Run the two single prompts that write text.")
    ] = True,
    encoding: shared.EncodingOption = None,
    sheet: shared.SheetOption = None,
    decimal: shared.DecimalOption = None,
    date_order: shared.DateOrderOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Compare the council with single prompts on a labelled file. Run it again to resume."""
    from council.calibration.comparison import compare
    from council.calibration.evaluation import EvalOptions, evaluate_labelled
    from council.calibration.labels import LabelRule
    from council.packs.loading import load_pack
    from council.settings import load_settings

    rule = LabelRule(label, favourable or (), unfavourable or (), above)
    options = EvalOptions(
        map=column_map(map),
        limit=limit,
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_order=date_order,
        explain=explain,
        mask=mask,
        question=question,
        repeats=repeats,
        sampled=sampled,
    )
    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling)
    with terminal_progress() as progress:
        evaluation = evaluate_labelled(file, load_pack(pack), rule, options, settings, progress)
    figures = compare(evaluation)
    rows = _one_column_a_method(figures) if format is Format.table else figures
    print_records(list(rows[0]), rows, format)
    raise typer.Exit(3 if evaluation.left_out else 0)


def calibrate(
    pack: shared.PackOption = "crypto",
    outcome: Annotated[
        str | None, typer.Option(metavar="NAME", help="If several kinds were imported.")
    ] = None,
    error_rate: Annotated[
        float,
        typer.Option(min=0.001, max=0.5, help="The most wrong verdicts, among those decided."),
    ] = 0.1,
    confidence: Annotated[float, typer.Option(min=0.5, max=0.999, help="In that promise.")] = 0.95,
    save: Annotated[bool, typer.Option(help="Let later scans use the fit.")] = True,
    format: FormatOption = Format.table,
) -> None:
    """Measure the council against outcomes, and fit conviction and the abstention threshold."""
    from council.calibration.diagnostics import Diagnostics
    from council.calibration.fitting import fit_and_check, why_unusable
    from council.history.database import snapshot
    from council.judging.fit import latest_fit
    from council.packs.loading import load_pack
    from council.scanning.fitted import Methods
    from council.settings import load_settings

    home, loaded = load_settings().home, load_pack(pack)
    with snapshot(home) as database:
        found = Diagnostics(database, loaded.name, outcome)
        tables = found.tables()
    try:
        fit, check = fit_and_check(
            found.agreed, found.method, found.outcome, error_rate, confidence
        )
        tables["unfitted_check"] = [check]
    finally:  # With too few outcomes for a fit, the rest is still worth reading.
        _print_tables(tables, format)
    if fit.threshold is None:
        say(
            f"No threshold can promise an error rate of {error_rate:.0%}, so the fit sets none. "
            "Import more outcomes, use a better model, or raise --error-rate.",
            "yellow",
        )
    if cause := why_unusable(fit, check, latest_fit(home, fit.method)):
        say(f"The fit was not saved, and is not used. {cause}", "yellow")
    elif save:
        Methods(home).save(fit, loaded)
        say(
            f"Saved as version {fit.version}. Later scans with this pack, models and settings use it."
        )


def replay(
    scan_id: Annotated[str | None, typer.Argument(help="The default is the latest scan.")] = None,
    pack: Annotated[
        str | None, typer.Option(metavar="NAME_OR_DIR", help="The default is the scan's.")
    ] = None,
    judge_prompt: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="In place of prompts/judge.md.")
    ] = None,
    endpoint: shared.EndpointOption = None,
    model: shared.ModelOption = None,
    sampling: shared.SamplingOption = None,
    limit: shared.LimitOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Judge a stored scan's panels again, with no persona call, and show what changed."""
    from council.calibration import replay as replaying
    from council.packs.loading import load_pack
    from council.packs.yaml_file import read_pack_file
    from council.settings import load_settings

    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling)
    stored = replaying.load_scan(settings.home, scan_id, limit)
    if stored.scan["sampling"] == "classic" and not settings.sampling:
        settings = settings.model_copy(update={"sampling": "classic"})
    loaded = load_pack(pack or stored.scan["pack"])
    instructions = read_pack_file(judge_prompt).strip() if judge_prompt else None
    with terminal_progress() as progress:
        rows = replaying.replay(stored, loaded, instructions, settings, progress)
    changed = [row for row in rows if row["changed"]]
    print_records(list(rows[0]), changed if format is Format.table else rows, format)
    say(f"{len(changed):,} of {len(rows):,} subjects of scan {stored.scan['scan_id']} changed.")
    raise typer.Exit(3 if any(row["after"] == "incomplete" for row in rows) else 0)


def _one_column_a_method(figures: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def cell(own: dict[str, Any], name: str) -> str:
        value = own[name]
        if not isinstance(value, float):
            return "" if value is None else str(value)
        span = (
            f" ({own[name + '_low']:.2f} to {own[name + '_high']:.2f})"
            if name + "_low" in own
            else ""
        )
        return "" if math.isnan(value) else f"{value:.2f}{span}"

    names = [
        name for name in figures[0] if name != "method" and not name.endswith(("_low", "_high"))
    ]
    return [
        {"figure": name} | {own["method"]: cell(own, name) for own in figures} for name in names
    ]


def _print_tables(tables: dict[str, list[dict[str, Any]]], format: Format) -> None:
    if format is not Format.table:
        rows = [{"table": name} | row for name, table in tables.items() for row in table]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        blank = dict.fromkeys(columns) if format is Format.csv else {}
        print_records(columns, [blank | row for row in rows], format)
        return
    for name, table in tables.items():
        if table:
            print(f"\n{name.replace('_', ' ').capitalize()}", flush=True)
            print_records(list(table[0]), table, format)
