"""The nightly scan, and noticing a night without one."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from council.flows.alerts import NIGHTLY_HOOKS
from council.flows.scan import (
    DEFAULTS,
    MOST_INCOMPLETE,
    NO_INPUT,
    Shards,
    Share,
    prefect_steps,
    prepared,
    summary_of,
)
from council.flows.schedule import due_times
from council.tasks import morning
from council.tasks.common import RunLog
from prefect import flow, get_client
from prefect.client.schemas import StateType
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.schedules import CronSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.runtime import deployment, flow_run

from council.errors import CouncilError
from council.feeds.universe import DEFAULT_WATCHLIST
from council.pipeline import run_scan
from council.report.webhook import announce
from council.scanning.options import ScanOptions
from council.settings import load_settings

NIGHTLY = "council-nightly/nightly"
_TIME_TO_START = timedelta(minutes=30)


def _run_name() -> str:
    return f"night of {flow_run.scheduled_start_time:%Y-%m-%d}"


@flow(name="council-nightly", flow_run_name=_run_name, **NIGHTLY_HOOKS)
def nightly_flow(
    input: str | None = NO_INPUT,
    pack: str = "crypto",
    options: ScanOptions = DEFAULTS,
    shards: Shards = 1,
    most_incomplete: Share = MOST_INCOMPLETE,
) -> dict[str, Any]:
    """Scan, write the report, and tell what changed.

    Args:
        input: A file on the worker. With neither a file nor assets, the default watchlist.
        pack: A built-in pack's name, or a pack's folder.
        options: Which assets to pull, and how to judge them.
        shards: How many workers share the scan.
        most_incomplete: The share of incomplete subjects above which the run fails.
    """
    if deployment.id and (
        missed := _missed(f"{flow_run.flow_name}/{deployment.name}", flow_run.id)
    ):
        RunLog().warn(missed)
        announce(load_settings(), RunLog(), "missed", [missed])
    if not (input or "").strip() and not options.is_set:
        options = options.model_copy(update={"watchlist": DEFAULT_WATCHLIST})
    with prepared(input, pack, options, shards) as job:
        scan = run_scan(replace(job, nightly=True), prefect_steps(shards), flow_run.id)
        morning.tell_changes(scan.id)
        morning.report(scan.id)
        return summary_of(scan, most_incomplete)


@flow(name="council-missed-night", **NIGHTLY_HOOKS)
def missed_night_flow(nightly: str = NIGHTLY) -> None:
    """Fail if a scheduled run of this deployment is neither done nor under way."""
    if missed := _missed(nightly, None):
        raise CouncilError(f"{missed} Look at its latest runs, and check that a worker is up.")


def _missed(name: str, own_run: str | None) -> str | None:
    """The times at which it was due since its latest good run."""
    with get_client(sync_client=True) as client:
        found = client.read_deployment_by_name(name)
        good = {"type": {"any_": [StateType.COMPLETED, StateType.RUNNING]}}
        runs = client.read_flow_runs(
            deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [found.id]}}),
            flow_run_filter=FlowRunFilter.model_validate({"state": good}),
            sort=FlowRunSort.START_TIME_DESC,
            limit=2,
        )
    # A worker may start a run some seconds before it is due.
    others = [run for run in runs if str(run.id) != own_run]
    starts = [moment for run in others for moment in (run.start_time, run.expected_start_time)]
    since = max(filter(None, (*starts, found.created)))
    now = (
        flow_run.scheduled_start_time - timedelta(seconds=1)
        if own_run
        else datetime.now(UTC) - _TIME_TO_START
    )
    crons = [
        one.schedule
        for one in found.schedules
        if one.active and isinstance(one.schedule, CronSchedule)
    ]
    due = [moment for cron in crons for moment in due_times(cron.cron, cron.timezone, since, now)]
    if found.paused or not due:
        return None
    return f"The scan that was due at {max(due):%Y-%m-%d %H:%M %Z} did not complete ({len(due):,} in a row)."
