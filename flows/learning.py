"""Fetching outcomes, and calibrating on them."""

from typing import Annotated

from council.flows.alerts import SCHEDULED
from council.tasks import artifacts
from council.tasks.common import RunLog
from prefect import flow
from pydantic import Field

from council.calibration.diagnostics import Diagnostics
from council.calibration.fitting import fit_and_check, why_unusable
from council.calibration.returns import fetch_returns
from council.errors import FeedError, TooFewOutcomesError
from council.history.database import snapshot
from council.judging.fit import latest_fit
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
    outcome: str = "return_30d",
    error_rate: Annotated[float, Field(gt=0, le=0.5)] = 0.1,
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95,
) -> None:
    """Fit conviction and the abstention threshold, once there are enough outcomes.

    Args:
        pack: The pack whose latest method is fitted.
        outcome: The kind of outcome to fit to.
        error_rate: The most wrong verdicts, among those decided.
        confidence: The confidence in that promise.
    """
    home, loaded = load_settings().home, load_pack(pack)
    try:
        with snapshot(home) as database:
            found = Diagnostics(database, loaded.name, outcome)
        fit, check = fit_and_check(
            found.agreed, found.method, found.outcome, error_rate, confidence
        )
    except TooFewOutcomesError as error:
        RunLog().note(f"Nothing was fitted. {error}")
        return
    if cause := why_unusable(fit, check, latest_fit(home, fit.method)):
        RunLog().warn(f"The fit was not saved, and is not used. {cause}")
    else:
        Methods(home).save(fit, loaded)
    title = (
        f"{'An unused fit' if cause else f'Version {fit.version}'}, on subjects that it did not fit"
    )
    artifacts.table("calibration", title, ("Figure", "Value"), list(check.items()))
