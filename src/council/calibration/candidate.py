"""From labelled and judged rows to a fit with its promises, before anything is saved."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, model_validator

from council.calibration import promise
from council.calibration.labelled import Labelled
from council.calibration.proof import HeldOut, brier_of, hold_out, why_no_better, why_no_skill
from council.calibration.training import Examples, train
from council.errors import ConfigError, TooFewOutcomesError, suggest
from council.judging.results import Decision
from council.learning.fit import Fit, Promise, actions_of
from council.learning.fitted_council import FittedCouncil
from council.learning.predictor import Predictor
from council.packs.spec import Pack

if TYPE_CHECKING:
    from council.engines.embedder import Embedder

Rate = Annotated[float, Field(gt=0, le=0.5)]
MOST_EMBEDDED = 2000
"""With more labels than this, words alone do as well, and embedding them takes minutes."""
_LEAST_GAIN_OF_MEANING = 0.05
_FEWEST_A_SIDE = 3


class Aims(BaseModel, frozen=True):
    """What a fit should promise, and in what world."""

    error_rate: Rate = 0.1
    error_rates: dict[str, Rate] = {}
    """By action."""
    confidence: float = Field(0.95, ge=0.5, lt=1)
    base_rate: float | None = Field(None, gt=0, lt=1)
    """The real share of unfavourable subjects, if the labelled ones are no fair sample."""

    @model_validator(mode="before")
    @classmethod
    def _by_action(cls, given: dict[str, Any]) -> dict[str, Any]:
        if isinstance(given.get("error_rate"), dict):
            given["error_rates"] = given.pop("error_rate")
        return given

    @property
    def subjects_needed(self) -> int:
        return promise.subjects_needed(
            max((self.error_rate, *self.error_rates.values())), self.confidence
        )

    def require_actions_of(self, pack: Pack) -> None:
        known = list(dict.fromkeys(chain(*(one.actions for one in pack.verdicts.values()))))
        for action in self.error_rates.keys() - known:
            raise ConfigError(
                f"The {pack.name} pack has no action {action!r}. {suggest(action, known)}"
            )

    def are_those_of(self, fit: Fit) -> bool:
        return all(getattr(self, name) == getattr(fit, name) for name in Aims.model_fields)

    def kept_from(self, fit: Fit) -> dict[str, Any]:
        """Those of the fit's aims that differ, and that the user has not restated."""
        stated = self.model_fields_set
        unstated = (name for name in Aims.model_fields if name not in stated)
        return {
            name: own for name in unstated if (own := getattr(fit, name)) != getattr(self, name)
        }


class Sample(NamedTuple):
    """The rows that the council must have judged."""

    learning: list[Labelled]
    promising: list[Labelled]
    """A random sample, of subjects that the fit never sees. Its thresholds are chosen on them."""


class Candidate(NamedTuple):
    """A fit that is yet to take effect."""

    fit: Fit
    predictor: Predictor
    held_out: HeldOut
    share_favourable: float

    def why_not_used(self, pack: Pack) -> str | None:
        """By chance, or beside the unfitted council."""
        fitted = self.held_out.fitted
        unfitted = {row: row.said.unfitted(pack).p_favourable or 0 for row in fitted}
        return why_no_skill(fitted) or why_no_better(
            fitted, unfitted, "the unfitted council", self.share_favourable
        )


def draw_sample(
    rows: Sequence[Labelled], count: int, aims: Aims, free: Collection[Labelled]
) -> Sample:
    """At most `count` rows, the `free` ones first. Neither choice looks at a subject's data."""
    latest: dict[str, Labelled] = {}
    for row in sorted(rows, key=lambda row: (row.dated and row.subject.as_of.toordinal(), row.lot)):
        if not row.reviewed:
            latest[row.subject.identity] = row  # The subjects stay in the order of their first row.
    promising = []
    if min(count, len(latest)) >= aims.subjects_needed:
        last = list(latest.values())[-round(len(latest) * promise.SHARE) :]
        promising = _drawn(last, free, evenly=aims.base_rate is not None)[
            : round(count * promise.SHARE)
        ]
    learning = _drawn(_without_subjects_of(promising, rows), free, evenly=True)
    return Sample(learning[: count - len(promising)], promising)


def learn(
    pack: Pack,
    rows: Sequence[Labelled],
    promising: Sequence[Labelled],
    aims: Aims,
    embedder: "Embedder | None",
) -> Candidate:
    """If the `promising` rows can promise nothing, they are learnt from as well."""
    learning = _without_subjects_of(promising, rows)
    judged = [row for row in learning if row.statement and row.statement.runs]
    good, bad = (
        len({row.subject.identity for row in judged if row.favourable == side})
        for side in (True, False)
    )
    if min(good, bad) < _FEWEST_A_SIDE:
        if promising:
            return learn(pack, rows, [], aims, embedder)
        raise TooFewOutcomesError(
            f"Too few to tell anything: {good:,} favourable and {bad:,} unfavourable subjects have "
            "both a label and a verdict. Label more, or raise --most-judged."
        )
    share = 1 - aims.base_rate if aims.base_rate else fmean(bool(row.favourable) for row in rows)
    examples = Examples.of(pack, learning, embedder)
    held = hold_out(examples, share)
    if examples.embedder:
        plain = hold_out(examples.without_meaning(), share)
        if brier_of(held.fitted, share) > brier_of(plain.fitted, share) * (
            1 - _LEAST_GAIN_OF_MEANING
        ):
            examples, held = examples.without_meaning(), plain
    trained = train(examples, np.ones(len(examples.rows), bool), share)
    predictor = trained.predictor(examples)
    fit = Fit(
        method="",
        fitted_at=datetime.now(UTC),
        outcome="",
        subjects=len({row.subject.identity for row in rows}),
        error_rate=aims.error_rate,
        confidence=aims.confidence,
        promises={action: Promise(error_rate=rate) for action, rate in aims.error_rates.items()},
        actions=actions_of(pack) if aims.error_rates else {},
        base_rate=aims.base_rate,
        fields=predictor.encoder.types,
    )
    if promising:
        usual = [row.said.weighted(pack, chance) for row, chance in held.fitted.items()]
        council = FittedCouncil(pack, predictor, embedder)
        judged = [row for row in promising if row.said.runs]
        numbers = council.read([row.subject for row in judged]).numbers([{}] * len(judged))
        decisions = dict(
            zip(
                judged,
                council.decide([row.subject for row in judged], [row.said for row in judged]),
                strict=True,
            )
        )
        _choose_thresholds(fit, pack, usual, {row: decisions.get(row) for row in promising})
        if not fit.promised:
            return learn(pack, rows, [], aims, embedder)
        held.fitted.update({row: one.p_favourable or 0 for row, one in decisions.items()})
        alone = trained.fields_alone.chances(trained.fields_alone.terms(numbers))
        held.fields_alone.update(zip(judged, alone.tolist(), strict=True))
    return Candidate(fit, predictor, held, share)


def _choose_thresholds(
    fit: Fit, pack: Pack, usual: Sequence[Decision], tested: dict[Labelled, Decision | None]
) -> None:
    """Each promise is about other verdicts than the rest, so that none can change what another covers."""

    def conviction_in(decision: Decision | None, action: str | None) -> float:
        if not decision or not (given := fit.calibrated(decision, pack)):
            return np.nan
        return given[0] if (given[1] if given[1] in fit.promises else None) == action else np.nan

    right = [
        bool(
            one and one.verdict and row.is_right(one.verdict, pack.verdicts[one.verdict].favourable)
        )
        for row, one in tested.items()
    ]
    aims: dict[str | None, Any] = {None: fit} | dict(fit.promises.items())
    for action, aim in aims.items():
        strata = None
        if fit.base_rate:
            outcomes = np.array([row.favourable for row in tested], bool)
            strata = promise.Strata(outcomes, fit.base_rate, _can_be_wrong(pack, action, tested))
        others = np.array([conviction_in(one, action) for one in usual])
        convictions = [conviction_in(one, action) for one in tested.values()]
        aim.threshold = promise.lowest_threshold(
            others[~np.isnan(others)], convictions, right, aim.error_rate, fit.confidence, strata
        )


def _can_be_wrong(pack: Pack, action: str | None, rows: Collection[Labelled]) -> set[bool]:
    """A verdict is wrong on the other side and, where labels name verdicts, on its neighbours."""
    sides = {one.favourable for one in pack.verdicts.values() if action in (None, *one.actions)}
    kinds = [one.favourable for one in pack.verdicts.values()] * any(row.verdict for row in rows)
    return {not side for side in sides} | {side for side in sides if kinds.count(side) > 1}


def _drawn(rows: Sequence[Labelled], free: Collection[Labelled], evenly: bool) -> list[Labelled]:
    shuffled = sorted(rows, key=lambda row: (row not in free, row.lot))
    sides = ([row for row in shuffled if row.favourable == side] for side in (True, False))
    return list(filter(None, chain(*zip_longest(*sides)))) if evenly else shuffled


def _without_subjects_of(some: Sequence[Labelled], rows: Sequence[Labelled]) -> list[Labelled]:
    taken = {row.subject.identity for row in some}
    return [row for row in rows if row.subject.identity not in taken]
