"""`council fit`: from a labelled file or the history to a fitted council and its proof."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from pydantic import Field

from council.calibration.candidate import MOST_EMBEDDED, Aims, Candidate, Sample, draw_sample, learn
from council.calibration.comparison import compare
from council.calibration.evaluation import (
    AVERAGE,
    COUNCIL,
    EvalOptions,
    Evaluation,
    Prediction,
    Run,
    run_methods,
)
from council.calibration.labelled import Labelled, read_labelled, with_labels
from council.calibration.labels import LabelRule
from council.calibration.proof import why_no_better
from council.calibration.stored_labels import (
    StoredLabels,
    chosen_by_verdict,
    latest_method,
    outcome_named,
    store_labelled,
)
from council.engines.embedder import Embedder
from council.errors import ConfigError, InputError, TooFewOutcomesError, listed
from council.history.database import require_writable, snapshot
from council.inference.model import Model
from council.judging.gates import why_unfit
from council.learning.fit import Fit
from council.learning.store import latest_fit
from council.packs.spec import Pack
from council.progress import Progress
from council.runtime import Runtime, open_runtime
from council.scanning.fitted import FitInUse, Methods
from council.scanning.method import Method
from council.settings import Settings
from council.subjects.sources import Input

FITTED, UNFITTED, FIELDS = "fitted council", "unfitted council", "fields alone"
_MOST_RECALLED = 3000


class FitOptions(EvalOptions, Aims, frozen=True):
    """How `council fit` reads its labels, how much it judges, and what it should promise."""

    repeats: int = Field(0, ge=0)
    sampled: bool = False
    most_judged: int = Field(200, ge=0)
    """With 0 no model is called, and the fit is for the latest scan's method."""
    outcome: str | None = None
    """The name of the labels in the history."""
    reviewed: bool = False
    save: bool = True


class FitReport(NamedTuple):
    """What came of `council fit`."""

    figures: list[dict[str, Any]]
    """On rows that the fit did not learn from: one row a method."""
    in_effect: bool
    message: str
    fit: Fit
    left_out: dict[str, str]
    """Why a row could not be used, by its id."""

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame(self.figures).set_index("method")


def source_of(
    data: "Input | None",
    label: str | None,
    favourable: Sequence[str],
    unfavourable: Sequence[str],
    above: float | None,
) -> tuple[Input, LabelRule] | None:
    """None for the history."""
    if data is not None and label:
        return data, LabelRule(label, favourable, unfavourable, above)
    if data is not None:
        raise InputError("Pass --label with the column that holds the outcome.")
    if label or favourable or unfavourable or above is not None:
        raise InputError(
            "The label options are for a file. Name one, or choose the history's --outcome."
        )
    return None


def fit_council(
    source: tuple[Input, LabelRule] | None,
    pack: Pack,
    options: FitOptions,
    settings: Settings,
    progress: Progress,
    models: Sequence[Model] | None = None,
) -> FitReport:
    """With no `source`, it learns from the history."""
    home, rows = settings.home, None
    methods = Methods(home)
    before = next((fit for fit in reversed(methods.fits_of(pack.name)) if not fit.retired), None)
    if source:
        outcome = options.outcome or source[1].column
    else:
        outcome, options = _from_the_history(home, pack, options, before)
    if before and before.outcome == outcome and (kept := options.kept_from(before)):
        said = (f"{name.replace('_', ' ')} {value}" for name, value in kept.items())
        progress.note(f"Kept from version {before.version}: {listed(said)}.")
        options = options.model_copy(update=kept)
    options.require_actions_of(pack)
    if source:
        data, rule = source
        rows = with_labels(read_labelled(data, pack, rule, options, settings, progress), progress)
    if options.save:
        require_writable(home)
    with ExitStack() as stack:
        runtime = None
        if options.most_judged:
            runtime = stack.enter_context(open_runtime(settings, progress, models))
        method = _method(methods, runtime, pack, options, home)
        left_out = {row.subject.id: cause for row in rows or () if (cause := row.subject.rejection)}
        rows = rows and [row for row in rows if not row.subject.rejection]
        rows, sample = _sample(rows, pack, outcome, method, options, home, progress)
        if source and options.save:
            store_labelled(home, pack, outcome, rows)
        evaluation = run_methods(
            runtime, pack, options, [*sample.learning, *sample.promising], progress, fitted=True
        )
        if _method(methods, runtime, pack, options, home) != method:
            raise ConfigError(
                "A model changed its form of reply while it judged, so its answers are of two "
                "kinds. Set `sampling` or `thinking_tokens` to what it needs, and fit again."
            )
    for subject_id, cause in left_out.items():
        progress.warn(f"Left out {subject_id}: {cause}")
    promising = [row for row in sample.promising if row.statement]
    candidate = learn(pack, rows, promising, options, embedder_for(rows, settings, progress))
    fit = candidate.fit
    fit.method, fit.outcome = method, outcome
    fit.proof = _figures(pack, candidate, evaluation)
    _tell_of(candidate, rows, options, progress)
    cause = candidate.why_not_used(pack) or _why_the_old_stays(pack, candidate, options, settings)
    if not cause and options.save:
        methods.save(fit, pack, candidate.predictor)
    message = (
        f"The fit was not saved, and is not used. {cause}"
        if cause
        else f"Saved as version {fit.version}. Later scans with this pack, models and settings use it."
        if options.save
        else "The fit does better than what is in use. It was not saved, as you asked."
    )
    return FitReport(
        fit.proof, not cause and options.save, message, fit, left_out | evaluation.left_out
    )


def embedder_for(
    rows: Sequence[Labelled], settings: Settings, progress: Progress
) -> Embedder | None:
    """Where there is prose, and few enough labels that its meaning may add to its words."""
    values = (value for row in rows for value in row.subject.fields.values())
    has_prose = any(isinstance(value, str) and len(value.split()) > 4 for value in values)
    if settings.embedding_model == "none" or len(rows) > MOST_EMBEDDED or not has_prose:
        return None
    try:
        return Embedder(settings.embedding_model)
    except ConfigError as error:
        progress.warn(f"The fit goes without embeddings. {error}")
        return None


def _from_the_history(
    home: Path, pack: Pack, options: FitOptions, before: Fit | None
) -> tuple[str, FitOptions]:
    """The outcome of the fit `before`, and `explain` as last scanned, so that no option is needed."""
    with snapshot(home) as database:
        outcome = outcome_named(
            database, pack.name, options.outcome or (before.outcome if before else None)
        )
        query = "SELECT arg_max(explained, started_at) FROM scans WHERE pack = ?"
        explained = database.execute(query, [pack.name]).fetchall()[0][0]
    if not outcome:
        raise TooFewOutcomesError(
            f"The history holds no outcomes for the {pack.name} pack. Give `council fit` a labelled "
            "file, or run `council review` or `council outcomes import`."
        )
    if "explain" in options.model_fields_set or explained is None:
        return outcome, options
    return outcome, options.model_copy(update={"explain": explained})


def _method(
    methods: Methods, runtime: Runtime | None, pack: Pack, options: FitOptions, home: Path
) -> str:
    if runtime and (method := Method.of(runtime.council(pack, explain=options.explain))):
        return methods.key_of(method)
    with snapshot(home) as database:
        return latest_method(database, pack.name)


def _sample(
    given: list[Labelled] | None,
    pack: Pack,
    outcome: str,
    method: str,
    options: FitOptions,
    home: Path,
    progress: Progress,
) -> tuple[list[Labelled], Sample]:
    """All rows, and those that need a statement. The history gives the statements that it has."""
    with snapshot(home) as database:
        stored = StoredLabels(database, pack, outcome, method) if given is None else None
        rows, free = (
            (stored.rows, stored.judged.keys()) if stored else (given or [], set[Labelled]())
        )
        chosen = chosen_by_verdict(
            database, pack.name, (row.subject.id for row in rows if not row.reviewed)
        )
        for row in rows:
            row.reviewed |= options.reviewed or row.subject.id in chosen
        if count := sum(row.reviewed for row in rows):
            progress.note(
                f"{count:,} labels are of cases that were picked by their verdict, as in a review. "
                "They teach the fit, but only a random sample can back a promise."
            )
        if len(free) >= options.most_judged:
            sample = draw_sample(
                [row for row in rows if row in free], _MOST_RECALLED, options, free
            )
        else:
            readable = [row for row in rows if not why_unfit(pack, row.subject)]
            sample = draw_sample(readable, options.most_judged, options, free)
        wanted = [*sample.learning, *sample.promising]
        if stored:
            stored.recall(wanted)
    new = sum(not row.statement for row in wanted)
    progress.note(
        f"Learning from the fields of {len(rows):,} labelled rows, and from the council on "
        f"{len(wanted):,} of them. {new:,} are to be judged now."
    )
    return rows, sample


def _figures(pack: Pack, candidate: Candidate, evaluation: Evaluation) -> list[dict[str, Any]]:
    held, first, repeat = candidate.held_out, evaluation.first, evaluation.repeat
    for run in (first, repeat):
        run.rename(COUNCIL, UNFITTED)
        run.predictions.pop(AVERAGE, None)
    fitted = Run(tokens={FITTED: first.tokens[UNFITTED]} if UNFITTED in first.tokens else {})
    for at, row in enumerate(evaluation.rows):
        if row in held.fitted and row.statement:
            fitted.add(
                FITTED, at, Prediction.of(pack, row.statement.weighted(pack, held.fitted[row]))
            )
            fitted.add(FIELDS, at, Prediction.plain(held.fields_alone[row]))
    first.predictions, first.tokens = (
        fitted.predictions | first.predictions,
        first.tokens | fitted.tokens,
    )
    return compare(evaluation, FITTED, candidate.share_favourable)


def _tell_of(
    candidate: Candidate, rows: Sequence[Labelled], aims: Aims, progress: Progress
) -> None:
    fit, day = candidate.fit, candidate.held_out.from_day
    progress.note(
        "Each figure is on subjects that the fit had not seen"
        + (f", from {day:%Y-%m-%d} on, by what was known before." if day else ".")
        + f" It takes {1 - candidate.share_favourable:.1%} of subjects to be unfavourable."
        + " If the real share is another, give it as --base-rate." * (aims.base_rate is None)
    )
    lacking = [f"{action}" for action, one in fit.promises.items() if one.threshold is None]
    if lacking:
        progress.warn(
            f"Too few labels, or too many errors, to hold {listed(lacking)} to the error rate. Scans "
            "with this fit withhold that action. Label more, raise --most-judged, or raise the rate."
        )
    if not fit.promised:
        progress.note(
            f"No error rate is promised. That takes at least {aims.subjects_needed:,} judged subjects "
            "that were labelled at random, and more the more the council errs."
        )


def _why_the_old_stays(
    pack: Pack, candidate: Candidate, options: FitOptions, settings: Settings
) -> str | None:
    """A fit for another outcome or with other aims is no rival: the user has asked for a change."""
    new = candidate.fit
    old = latest_fit(settings.home, new.method)
    if (
        not old
        or old.outcome != new.outcome
        or old.changes_in(pack)
        or not options.are_those_of(old)
    ):
        return None
    if lost := old.promised.keys() - new.promised.keys():
        return (
            f"It cannot promise the rate of {listed(sorted(lost))}, and version {old.version} does."
        )
    if not old.has_predictor:
        return None
    rival = FitInUse(pack, old, settings)
    rows = _rival_chances(rival, list(candidate.held_out.fitted))
    name = f"version {old.version}"
    return why_no_better(candidate.held_out.fitted, rows, name, candidate.share_favourable)


def _rival_chances(fit: FitInUse, rows: Sequence[Labelled]) -> dict[Labelled, float]:
    """Of the rows that it did not learn from."""
    assert fit.council
    seen = set(fit.council.predictor.seen)
    new = {row: row.statement for row in rows if row.statement and row.key not in seen}
    decisions = fit.council.decide([row.subject for row in new], list(new.values()))
    return {row: one.p_favourable or 0 for row, one in zip(new, decisions, strict=True)}
