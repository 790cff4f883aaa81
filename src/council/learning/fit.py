"""A fit: what it holds for, what it promises, and how it turns a conviction into an action."""

import math
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from council.errors import listed
from council.judging.results import Decision
from council.packs.spec import FieldType, Pack

UNCHECKED = (
    "No outcome has checked this pack's conviction on this model, so it is no chance of being "
    "right. `council fit` checks it."
)


def features(conviction: float, favourable: bool) -> tuple[float, float]:
    """A judge is often surer on one side than on the other, so the side counts too."""
    bounded = min(max(conviction, 1e-3), 1 - 1e-3)
    return math.log(bounded / (1 - bounded)), float(favourable)


def actions_of(pack: Pack) -> dict[str, Any]:
    """As they are once stored in JSON."""
    return {name: one.model_dump(mode="json")["action"] for name, one in pack.verdicts.items()}


class Promise(BaseModel):
    """The most wrong verdicts among those with one action."""

    error_rate: float
    threshold: float | None = None
    """The least conviction at which that holds. If there is none, the action is never given."""


class Fit(BaseModel):
    """What was learnt from outcomes, for one method."""

    method: str
    """The key of the method that it was fitted on, and holds for."""
    pack: str | None = None
    basis: dict[str, Any] | None = None
    """That method in full. Format 1 has neither this nor the pack."""
    version: int = 0
    fitted_at: datetime
    outcome: str
    subjects: int
    weights: tuple[float, float] = (1, 0)
    """With the intercept, they map a conviction's `features` to the chance of being right."""
    intercept: float = 0
    error_rate: float
    """Among the decided verdicts whose action has no promise of its own."""
    confidence: float
    threshold: float | None = None
    """None if no threshold could promise the error rate."""
    promises: dict[str, Promise] = {}
    actions: dict[str, Any] = {}
    """The pack's actions, on which those promises rest."""
    base_rate: float | None = None
    fields: dict[str, FieldType] | None = None
    """Those that its predictor reads. A fit from `council calibrate` has no predictor."""
    proof: list[dict[str, Any]] = []
    """Its figures on rows that it did not fit, one row a method."""
    retired: bool = False

    @property
    def name(self) -> str:
        return f"{self.method}.{self.version:04d}"

    @property
    def has_predictor(self) -> bool:
        return self.fields is not None

    @property
    def error_rates(self) -> dict[str, float]:
        """Those that were asked for, by action."""
        return {action: one.error_rate for action, one in self.promises.items()}

    @property
    def promised(self) -> dict[str, float]:
        """The error rates that it holds, by what they are of."""
        rest = "other errors" if self.promises else "errors"
        held = {} if self.threshold is None else {rest: self.error_rate}
        return {
            f"a wrongful `{action}`": one.error_rate
            for action, one in self.promises.items()
            if one.threshold is not None
        } | held

    @property
    def notice(self) -> str:
        kind = "Verdicts are fitted" if self.has_predictor else "Conviction is calibrated"
        rates = ", ".join(f"{what} to {100 * rate:g}%" for what, rate in self.promised.items())
        barred = [action for action, one in self.promises.items() if one.threshold is None]
        return (
            f"{kind}, by version {self.version} of {self.fitted_at:%Y-%m-%d}. "
            + (f"It holds {rates}." if rates else "No error rate is promised.")
            + f" It never gives {listed(barred)}, for want of labels to hold that rate."
            * bool(barred)
        )

    def changes_in(self, pack: Pack) -> list[str]:
        """What it rests on, beyond its method, and the pack no longer has."""
        types = {name: spec.type for name, spec in pack.fields.items()}
        changed = [name for name, kind in (self.fields or {}).items() if types.get(name) != kind]
        return changed + ["actions"] * bool(self.promises and self.actions != actions_of(pack))

    def probability(self, conviction: float, favourable: bool) -> float:
        inputs = zip(self.weights, features(conviction, favourable), strict=True)
        logit = self.intercept + sum(weight * value for weight, value in inputs)
        return (1 + math.tanh(logit / 2)) / 2

    def calibrated(self, decision: Decision, pack: Pack) -> tuple[float, str] | None:
        """Its conviction and action before any threshold. An abstention has neither."""
        if decision.verdict is None or decision.conviction is None:
            return None
        verdict = pack.verdicts[decision.verdict]
        conviction = self.probability(decision.conviction, verdict.favourable)
        return conviction, verdict.action_at(conviction)

    def apply[T: Decision](self, decision: T, pack: Pack) -> T:
        if not (calibrated := self.calibrated(decision, pack)):
            return decision
        conviction, action = calibrated
        changes: dict[str, Any] = {"conviction": conviction, "action": action}
        threshold = self.promises.get(action, self).threshold
        if threshold is None and action in self.promises:
            reason = f"No action is given, since too few labels hold {action} to its error rate."
            changes |= {"action": None, "reason": reason}
        elif threshold is not None and conviction < threshold:
            reason = (
                f"The {'fit' if self.has_predictor else 'judge'} said {decision.verdict}, but its "
                f"conviction of {conviction:.2f} is under the calibrated threshold of {threshold:.2f}."
            )
            changes = dict.fromkeys(("verdict", "conviction", "action"))
            changes |= {"status": "no_decision", "reason": reason}
        return decision.model_copy(update=changes)
