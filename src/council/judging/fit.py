"""A calibration: from the judge's conviction to the chance that its verdict is right."""

import math
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from council.errors import ConfigError
from council.files import atomically, private_folder
from council.judging.results import Decision
from council.packs.spec import Pack

DecisionT = TypeVar("DecisionT", bound=Decision)


def features(conviction: float, favourable: bool) -> tuple[float, float]:
    """A judge is often surer on one side than on the other, so the side counts too."""
    bounded = min(max(conviction, 1e-3), 1 - 1e-3)
    return math.log(bounded / (1 - bounded)), float(favourable)


class Fit(BaseModel):
    """A map from the judge's conviction to a probability, learnt from outcomes."""

    method: str
    """The key of the method that it was fitted on, and holds for."""
    pack: str | None = None
    basis: dict[str, Any] | None = None
    """That method in full. Format 1 has neither this nor the pack."""
    version: int = 0
    fitted_at: datetime
    outcome: str
    subjects: int
    weights: tuple[float, float]
    intercept: float
    error_rate: float
    confidence: float
    threshold: float | None = None
    """None if no threshold could promise the error rate."""

    @property
    def name(self) -> str:
        return f"{self.method}.{self.version:04d}"

    @property
    def notice(self) -> str:
        promise = (
            "No error rate is promised."
            if self.threshold is None
            else f"It holds errors to {self.error_rate:.0%}."
        )
        return f"Conviction is calibrated, by version {self.version} of {self.fitted_at:%Y-%m-%d}. {promise}"

    def probability(self, conviction: float, favourable: bool) -> float:
        inputs = zip(self.weights, features(conviction, favourable), strict=True)
        logit = self.intercept + sum(weight * value for weight, value in inputs)
        return (1 + math.tanh(logit / 2)) / 2

    def apply(self, decision: DecisionT, pack: Pack) -> DecisionT:
        if decision.verdict is None or decision.conviction is None:
            return decision
        verdict = pack.verdicts[decision.verdict]
        conviction = self.probability(decision.conviction, verdict.favourable)
        if self.threshold is None or conviction >= self.threshold:
            changes = {"conviction": conviction, "action": verdict.action_at(conviction)}
            return decision.model_copy(update=changes)
        reason = (
            f"The judge said {decision.verdict}, but its conviction of {conviction:.2f} is under "
            f"the calibrated threshold of {self.threshold:.2f}."
        )
        withheld = dict.fromkeys(("verdict", "conviction", "action"))
        return decision.model_copy(update=withheld | {"status": "no_decision", "reason": reason})


def stored_fits(home: Path) -> list[Fit]:
    """By method, and each one's latest version last."""
    fits = []
    for file in sorted((home / "calibrations").glob("*.[0-9][0-9][0-9][0-9].json")):
        try:
            fits.append(Fit.model_validate_json(file.read_bytes()))
        except (OSError, ValidationError):
            raise ConfigError(
                f"Cannot read {file}. Delete it, and run `council calibrate`."
            ) from None
    return fits


def latest_fit(home: Path, method: str) -> Fit | None:
    return next((fit for fit in reversed(stored_fits(home)) if fit.method == method), None)


def save_fit(home: Path, fit: Fit) -> None:
    """As the next version. Earlier ones stay, since stored scans name them."""
    previous = latest_fit(home, fit.method)
    fit.version = previous.version + 1 if previous else 1
    with atomically(private_folder(home / "calibrations") / f"{fit.name}.json") as scratch:
        scratch.write_text(fit.model_dump_json(indent=1), encoding="utf-8")
