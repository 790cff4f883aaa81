"""The scan as a Prefect flow."""

import re
from contextlib import ExitStack
from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any

from council.flows.deliberation import escalate
from council.flows.hearing import hear
from council.flows.shards import hear_in_shards
from council.tasks import artifacts
from council.tasks import scan as tasks
from council.tasks.current import RunLog, current_scan, working_on
from prefect import flow
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from pydantic import Field

from council.errors import IncompleteScanError
from council.scanning.options import ScanOptions, is_long_past
from council.scanning.scan import Scan, open_scan, pull_for
from council.settings import load_settings

Shards = Annotated[int, Field(ge=1, le=1000)]
Share = Annotated[float, Field(ge=0, le=1)]
DEFAULTS = ScanOptions()


def _run_name() -> str:
    given = flow_run.parameters
    options = ScanOptions.model_validate(given.get("options") or {})
    source = options.universe_name if options.is_set else str(given.get("input") or "its examples")
    # Prefect allows no / % & < > in a name.
    name = f"{PurePath(given.get('pack', 'crypto')).name} scan of {PurePath(source).name}"
    return re.sub(r"[/%&<>{}]", "_", name)


@flow(name="council-scan", flow_run_name=_run_name, retries=0, persist_result=False)
def scan_flow(
    input: str | None = None,
    pack: str = "crypto",
    options: ScanOptions = DEFAULTS,
    shards: Shards = 1,
    most_incomplete: Share = 0.2,
) -> dict[str, Any]:
    """Judge the subjects of a file, or assets from the feeds, and store the verdicts.

    Endpoints and keys are not parameters, since Prefect stores those: they come from
    `COUNCIL_*` variables and council.toml where the flow runs.

    Args:
        input: The absolute path of a file on the worker. Or choose assets under options.
        pack: crypto, moderation, contracts, mergers, fraud, or a pack's folder.
        options: Which assets to pull, how to read a file, and how to judge.
        shards: Above 1, so many workers of the `shards` queue share the scan.
        most_incomplete: The run fails if a larger share of the subjects is incomplete.
    """
    return summary_of(run_scan(input, pack, options, shards), most_incomplete)


def run_scan(input: str | None, pack: str, options: ScanOptions, shards: int) -> Scan:
    with ExitStack() as stack:
        # The command opens its scan first, so that bad input fails before Prefect starts.
        if not (scan := current_scan.get(None)):
            options = options.starting(_due_time())
            settings, log = load_settings(), RunLog()
            pull = (
                tasks.pull(input, pack, options)
                if options.is_set
                else pull_for(input, pack, options, settings, log)
            )
            scan = stack.enter_context(
                open_scan(pull or input, pack, options, settings, log, sharded=shards > 1)
            )
        scan.recorder.row["prefect_run_id"] = flow_run.id
        with working_on(current_scan, scan):
            tasks.load()
            tasks.check()
        if shards > 1:
            hear_in_shards(scan, shards)
        else:
            hear(scan.hearing, scan.ledger.unfinished())
        scan.finish()
        artifacts.results(scan)
        if options.escalate:
            escalate(scan)
        return scan


def _due_time() -> datetime | None:
    """When this run should have started, if that was set beforehand."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    due = run.expected_start_time if run else None
    return due if run and due and (run.auto_scheduled or is_long_past(due)) else None


def summary_of(scan: Scan, most_incomplete: float) -> dict[str, Any]:
    """The scan's id and counts. Subjects that a finish-by time cut off are no failure, unless all are."""
    counts, total = scan.recorder.counts, scan.source.count
    failed = counts["incomplete"] - scan.unreached
    if scan.unreached:
        scan.progress.warn(
            f"The finish-by time came with {scan.unreached:,} of {total:,} subjects to go."
        )
    if failed > most_incomplete * total or (counts["incomplete"] == total and most_incomplete < 1):
        raise IncompleteScanError(
            f"{counts['incomplete']:,} of {total:,} subjects of scan {scan.id} are incomplete. "
            "The artifact `abstentions` says why. Mend that, and run it again with `resume`."
        )
    return {"scan_id": scan.id, **counts}
