"""`council eval`, `council calibrate` and `council replay`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer
from council.cli import options as shared
from council.cli.formats import print_records
from council.cli.options import Format, FormatOption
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
    mask: shared.MaskOption = None,
    question: shared.QuestionOption = None,
    repeats: shared.RepeatsOption = 20,
    sampled: shared.SampledOption = True,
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
        **shared.read_options(map, limit, encoding, sheet, decimal, date_order),
        explain=explain,
        mask=mask,
        question=question,
        repeats=repeats,
        sampled=sampled,
    )
    settings = load_settings(endpoint=endpoint, model=model, sampling=sampling)
    with terminal_progress() as progress:
        evaluation = evaluate_labelled(file, load_pack(pack), rule, options, settings, progress)
    print_figures(compare(evaluation), format)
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
    confidence: shared.ConfidenceOption = 0.95,
    save: Annotated[bool, typer.Option(help="Let later scans use the fit.")] = True,
    format: FormatOption = Format.table,
) -> None:
    """Measure the council against outcomes, and fit conviction and the abstention threshold."""
    from council.calibration.diagnostics import Diagnostics
    from council.calibration.fitting import fit_and_check, why_unusable
    from council.history.database import snapshot
    from council.learning.store import latest_fit
    from council.packs.loading import load_pack
    from council.scanning.fitted import Methods
    from council.settings import load_settings

    home, loaded = load_settings().home, load_pack(pack)
    with snapshot(home) as database:
        found = Diagnostics(database, loaded.name, outcome)
        tables, agreed = found.tables(), found.agreed()
    try:
        fit, check = fit_and_check(agreed, found.method, found.outcome, error_rate, confidence)
        tables["unfitted_check"] = [check]
    finally:  # With too few outcomes for a fit, the rest is still worth reading.
        print_tables(tables, format)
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


def print_figures(figures: list[dict[str, Any]], format: Format, by: str = "method") -> None:
    """A table is turned, since it has many figures of a few methods."""
    rows = _turned(figures, by) if format is Format.table else figures
    print_records(list(rows[0]), rows, format)


def _turned(figures: list[dict[str, Any]], by: str) -> list[dict[str, Any]]:
    shown = list(map(_with_intervals_inside, figures))
    names = [name for name in shown[0] if name != by]
    return [{"figure": name} | {own[by]: own[name] for own in shown} for name in names]


def _with_intervals_inside(row: dict[str, Any]) -> dict[str, str]:
    def cell(name: str, value: object) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        span = (
            f" ({row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f})"
            if f"{name}_low" in row
            else ""
        )
        return "" if math.isnan(value) else f"{value:.2f}{span}"

    return {
        name: cell(name, value)
        for name, value in row.items()
        if not name.endswith(("_low", "_high"))
    }


def print_tables(tables: dict[str, list[dict[str, Any]]], format: Format) -> None:
    if format is not Format.table:
        rows = [{"table": name} | row for name, table in tables.items() for row in table]
        columns = list(dict.fromkeys(column for row in rows for column in row))
        blank = dict.fromkeys(columns) if format is Format.csv else {}
        print_records(columns, [blank | row for row in rows], format)
        return
    for name, table in tables.items():
        if table:
            print(f"\n{name.replace('_', ' ').capitalize()}", flush=True)
            if any(name.endswith("_low") for name in table[0]):
                table = list(map(_with_intervals_inside, table))
            blank = {column: None for row in table for column in row}
            print_records(list(blank), [blank | row for row in table], format)
