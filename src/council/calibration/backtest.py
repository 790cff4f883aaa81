"""`council backtest`: dated snapshots in order of time, each date by a fit that knows only its past."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from statistics import median
from typing import Any, NamedTuple

from pydantic import Field

from council.calibration.candidate import Aims, draw_sample, learn
from council.calibration.evaluation import EvalOptions, run_methods
from council.calibration.fit_council import embedder_for
from council.calibration.labelled import Labelled, read_labelled
from council.calibration.labels import LabelRule
from council.errors import InputError, TooFewOutcomesError, listed
from council.inference.model import Model
from council.judging.results import Decision
from council.learning.fit import Fit
from council.learning.fitted_council import FittedCouncil
from council.packs.spec import FieldSpec, Pack
from council.progress import Counting, Progress
from council.runtime import open_runtime
from council.settings import Settings
from council.subjects.sources import Input

RETURN, BITCOIN = "backtest_return", "backtest_bitcoin"
_A_RETURN = FieldSpec(type="number", format="change")
_GROWTH_TO_REFIT = 1.1
_MOST_BLENDED = 3000


class BacktestOptions(EvalOptions, Aims, frozen=True):
    """How `council backtest` reads its snapshots, and when their outcomes became known."""

    mask: bool | None = True
    repeats: int = Field(0, ge=0, le=0)
    returns: str | None = None
    """The column of forward returns. By default it is the label, if that is a number."""
    bitcoin: str | None = None
    """The column of Bitcoin's return over the same time."""
    horizon: int | None = Field(None, ge=1)
    """Days from a snapshot to its outcome, for rows without `observed_at`."""
    most_judged: int | None = Field(None, ge=1)
    """Of each date. The fields of the other rows still teach."""
    fit: bool = True


class Backtest(NamedTuple):
    """One row a judged snapshot, in order of time."""

    verdicts: list[dict[str, Any]]
    left_out: dict[str, str]


class _InUse(NamedTuple):
    fit: Fit
    council: FittedCouncil
    labels: int


def backtest(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: BacktestOptions,
    settings: Settings,
    progress: Progress,
    models: Sequence[Model] | None = None,
) -> Backtest:
    """No answer of the model depends on a label, so all dates are judged first. Nothing is stored."""
    options.require_actions_of(pack)
    further = {RETURN: options.returns, BITCOIN: options.bitcoin}
    columns = {name: (column, _A_RETURN) for name, column in further.items() if column}
    rows = read_labelled(data, pack, rule, options, settings, progress, columns)
    _date_outcomes(rows, options.horizon)
    rows.sort(key=lambda row: (row.subject.as_of, row.lot))
    days = [list(own) for _, own in groupby(rows, lambda row: row.subject.as_of.date())]
    chosen = [own[: options.most_judged] for own in days]
    with open_runtime(settings, progress, models) as runtime:
        wanted = [row for own in chosen for row in own]
        evaluation = run_methods(
            runtime, pack, options, wanted, progress, singly=False, fitted=options.fit
        )
    failures = {wanted[at]: cause for at, cause in evaluation.first.failures.items()}
    sound = [row for row in rows if row.favourable is not None and not row.subject.rejection]
    counting, verdicts = Counting(progress, "Fitting each date", len(days)), []
    in_use, tried_with = None, 0
    for cohort, own in zip(days, chosen, strict=True):
        known = [
            row for row in sound if row.observed_at and row.observed_at <= own[0].subject.as_of
        ]
        if options.fit and len(known) > tried_with * _GROWTH_TO_REFIT:
            in_use, tried_with = _fitted(pack, known, options, settings, progress), len(known)
        decisions = _decide(pack, own, in_use, failures)
        middle = _median_return(cohort)
        verdicts += [_row(row, decisions[row], pack, in_use, middle) for row in own]
        counting.advance()
    return Backtest(verdicts, evaluation.left_out)


def _date_outcomes(rows: Sequence[Labelled], horizon: int | None) -> None:
    if undated := [
        row.subject.place for row in rows if not row.dated and not row.subject.rejection
    ]:
        raise InputError(
            f"A backtest needs each row's date, and there is none at {listed(undated, most=5)}. "
            "Fill in as_of, or pass --map as_of=COLUMN."
        )
    for row in rows:
        if row.favourable is None or row.subject.rejection:
            continue
        as_of: datetime = row.subject.as_of
        row.observed_at = row.observed_at or (as_of + timedelta(days=horizon) if horizon else None)
        if not row.observed_at:
            raise InputError(
                f"{row.subject.place}: nothing says when its outcome became known. Pass --horizon "
                "DAYS, or --map observed_at=COLUMN."
            )
        if row.observed_at <= as_of:
            raise InputError(
                f"{row.subject.place}: its outcome was observed on {row.observed_at:%Y-%m-%d}, which "
                f"is not after its data of {as_of:%Y-%m-%d}. Correct one of them."
            )


def _fitted(
    pack: Pack, known: list[Labelled], aims: Aims, settings: Settings, progress: Progress
) -> _InUse | None:
    """None unless `council fit` would have put it to use."""
    if len({row.favourable for row in known}) < 2:
        return None
    judged = [row for row in known if row.statement]
    embedder = embedder_for(known, settings, progress)
    try:
        promising = draw_sample(judged, _MOST_BLENDED, aims, ()).promising
        candidate = learn(pack, known, promising, aims, embedder)
    except TooFewOutcomesError:
        return None
    if candidate.why_not_used(pack):
        return None
    return _InUse(candidate.fit, FittedCouncil(pack, candidate.predictor, embedder), len(known))


def _decide(
    pack: Pack, rows: list[Labelled], in_use: _InUse | None, failures: dict[Labelled, str]
) -> dict[Labelled, Decision]:
    decisions = {
        row: row.statement.unfitted(pack)
        if row.statement
        else Decision(
            status="rejected" if row.subject.rejection else "incomplete", reason=failures[row]
        )
        for row in rows
    }
    if in_use:
        judged = [row for row in rows if row.statement and row.statement.runs]
        weighed = in_use.council.decide(
            [row.subject for row in judged], [row.said for row in judged]
        )
        decisions |= {
            row: in_use.fit.apply(one, pack) for row, one in zip(judged, weighed, strict=True)
        }
    return decisions


def _return_of(row: Labelled) -> float | None:
    value = row.further.get(RETURN, row.value)
    return value if isinstance(value, float) else None


def _median_return(cohort: list[Labelled]) -> float | None:
    returns = [own for row in cohort if (own := _return_of(row)) is not None]
    return median(returns) if returns else None


def _row(
    row: Labelled, decision: Decision, pack: Pack, in_use: _InUse | None, middle: float | None
) -> dict[str, Any]:
    own, bitcoin = _return_of(row), row.further.get(BITCOIN)
    shown = ("status", "verdict", "conviction", "action", "p_favourable", "judge_verdict")
    is_scored = decision.verdict and row.favourable is not None
    return {
        "subject_id": row.subject.id,
        "as_of": row.subject.as_of,
        **{name: getattr(decision, name) for name in shown},
        "judge_p_favourable": decision.fit.judge_p_favourable
        if decision.fit
        else decision.p_favourable,
        "fitted_on": in_use.labels if in_use else 0,
        "favourable": row.favourable,
        "correct": row.is_right(decision.verdict, pack.verdicts[decision.verdict or ""].favourable)
        if is_scored
        else None,
        "return": own,
        "over_cohort": None if own is None or middle is None else own - middle,
        "over_bitcoin": own - bitcoin if own is not None and isinstance(bitcoin, float) else None,
        "reason": decision.reason,
    }
