"""Fetching outcomes, and fitting to them."""

from typing import Annotated, Any

from council.flows.alerts import SCHEDULED
from council.tasks import artifacts
from council.tasks.common import RunLog
from prefect import flow
from pydantic import Field

from council.calibration.fit_council import FitOptions, fit_council
from council.calibration.returns import fetch_returns
from council.errors import FeedError, TooFewOutcomesError
from council.packs.loading import load_pack
from council.scanning.fitted import Methods
from council.settings import load_settings


@flow(name="council-outcomes", **SCHEDULED)
def outcomes_flow() -> None:
    """Store the 7, 30 and 90-day returns of past verdicts that are due."""
    cohorts = fetch_returns(load_settings(), RunLog())
    header = list(cohorts[0]) if cohorts else []
    artifacts.table(
        "outcomes",
        f"{len(cohorts):,} cohorts were due",
        header,
        [list(one.values()) for one in cohorts],
    )
    if errors := [one["error"] for one in cohorts if one["error"]]:
        raise FeedError(f"{len(errors):,} of {len(cohorts):,} cohorts have no returns: {errors[0]}")


@flow(name="council-calibration", **SCHEDULED)
def calibration_flow(
    pack: str = "crypto",
    outcome: str | None = None,
    error_rate: Annotated[float | None, Field(gt=0, le=0.5)] = None,
    confidence: Annotated[float | None, Field(ge=0.5, lt=1)] = None,
    most_judged: Annotated[int, Field(ge=0)] = 0,
) -> None:
    """Fit the council to the history's outcomes, once there are enough.

    Args:
        pack: The pack whose latest method is fitted.
        outcome: The kind of outcome to fit to. By default the latest fit's, or return_30d.
        error_rate: The most wrong verdicts, among those decided. By default the latest fit's, or 0.1.
        confidence: The confidence in that promise. By default the latest fit's, or 0.95.
        most_judged: The most stored subjects to judge again, if the method has changed.
    """
    settings, loaded = load_settings(), load_pack(pack)
    if not outcome and all(fit.retired for fit in Methods(settings.home).fits_of(loaded.name)):
        outcome = "return_30d"
    aims: dict[str, Any] = {"error_rate": error_rate, "confidence": confidence}
    stated = {name: value for name, value in aims.items() if value is not None}
    options = FitOptions(outcome=outcome, most_judged=most_judged, **stated)
    try:
        report = fit_council(None, loaded, options, settings, RunLog())
    except TooFewOutcomesError as error:
        RunLog().note(f"Nothing was fitted. {error}")
        return
    (RunLog().note if report.in_effect else RunLog().warn)(report.message)
    name = f"Version {report.fit.version}" if report.in_effect else "An unused fit"
    header = (
        "method",
        "rows",
        "auroc",
        "auroc_low",
        "auroc_high",
        "brier",
        "accuracy",
        "abstention",
    )
    rows = [[one[column] for column in header] for one in report.figures]
    artifacts.table("calibration", f"{name}, on subjects that it did not fit", header, rows)
