"""The scan as a Prefect flow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path, PurePath
from typing import Annotated, Any

from council.flows.judging import JudgeSubflows
from council.tasks import artifacts
from council.tasks import scan as tasks
from council.tasks.common import IN_PROCESS, Local, RunLog
from prefect import flow
from prefect.context import FlowRunContext
from prefect.runtime import deployment, flow_run
from pydantic import Field

from council.errors import IncompleteScanError, InputError
from council.interpreter import tuned_for_scanning
from council.pipeline import Steps, run_scan
from council.scanning.job import ScanJob, prepare_scan
from council.scanning.options import ScanOptions, is_long_past
from council.scanning.scan import Scan
from council.settings import load_settings
from council.subjects.sources import names_a_source

Shards = Annotated[int, Field(ge=1, le=1000)]
Share = Annotated[float, Field(ge=0, le=1)]
DEFAULTS = ScanOptions()
NO_INPUT = ""  # With None as its default, the form would hide the path's box behind a switch.
MOST_INCOMPLETE = 0.2


def prefect_steps(shards: int = 1) -> Steps:
    """source → checks → score → gate → judge → fit → history, in the order of `pipeline.run_scan`."""
    return Steps(
        pull=tasks.pull,
        load=tasks.load,
        check=tasks.check,
        score=tasks.score_by_each_persona,  # A task for each persona and batch, with retries.
        gate=tasks.gate,
        judge=JudgeSubflows(),  # A subflow, which only complete panels enter.
        investigate=tasks.investigate_by_each_persona,  # Then score, gate and judge once more.
        store=tasks.store,  # The fit, then the history.
        show_results=artifacts.results,
        escalate=_escalate,
        watch=artifacts.showing_progress,
        delegate=partial(_share_out, shards) if shards > 1 else None,
    )


def _run_name() -> str:
    given = flow_run.parameters
    options = ScanOptions.model_validate(given.get("options") or {})
    source = options.universe_name if options.is_set else str(given.get("input") or "its examples")
    # Prefect allows no / % & < > in a name.
    name = f"{PurePath(given.get('pack', 'crypto')).name} scan of {PurePath(source).name}"
    return re.sub(r"[/%&<>{}]", "_", name)


@flow(name="council-scan", flow_run_name=_run_name, retries=0, persist_result=False)
def scan_flow(
    input: str | None = NO_INPUT,
    pack: str = "crypto",
    options: ScanOptions = DEFAULTS,
    shards: Shards = 1,
    most_incomplete: Share = MOST_INCOMPLETE,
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
    with prepared(input, pack, options, shards) as job:
        return summary_of(run_scan(job, prefect_steps(shards), flow_run.id), most_incomplete)


@flow(name="council-scan", flow_run_name=_run_name, **IN_PROCESS)
def command_flow(
    input: str | None,
    pack: str,
    options: ScanOptions,
    shards: int,
    job: Local[ScanJob],
    done: Local[list[Scan]],
) -> None:
    """The scan of `council scan`, which prepares its job first: bad input fails before Prefect starts."""
    done.value.append(run_scan(job.value, prefect_steps(shards), flow_run.id))
    summary_of(done.value[0], MOST_INCOMPLETE)


@contextmanager
def prepared(input: str | None, pack: str, options: ScanOptions, shards: int) -> Iterator[ScanJob]:
    options, settings = options.starting(_due_time()), load_settings()
    if flow_run.run_count > 1:  # Prefect's Retry goes on with the scan, and starts no second one.
        options = options.model_copy(update={"resume": True})
    if input := (input or "").strip().strip("\"'") or None:
        _require_findable(input)
    elif deployment.id and not options.is_set:
        # A form that is sent as it stands must not put fictional subjects among the real ones.
        settings = settings.model_copy(update={"home": settings.home / "examples"})
        RunLog().note(f"The examples' verdicts are kept apart, in {settings.home}.")
    with (
        tuned_for_scanning(),
        prepare_scan(input, pack.strip(), options, settings, RunLog(), shards=shards) as job,
    ):
        yield job


def _require_findable(input: str) -> None:
    path = Path(input).expanduser()
    if deployment.id and not (path.is_absolute() or path.exists() or names_a_source(input)):
        raise InputError(
            f"{input} is a relative path, and a worker starts each run in a folder of its own. "
            "Give the file's whole path on the worker's machine, such as /data/posts.csv."
        )


def _escalate(scan: Scan) -> None:
    from council.flows.deliberation import escalate  # Most scans never need the discussions' code.

    escalate(scan)


def _share_out(shards: int, scan: Scan) -> None:
    from council.flows.shards import judge_in_shards  # It imports this module, for its workers.

    judge_in_shards(scan, shards)


def _due_time() -> datetime | None:
    """When this run should have started, if that was set beforehand."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    due = run.expected_start_time if run else None
    return due if run and due and (run.auto_scheduled or is_long_past(due)) else None


def summary_of(scan: Scan, most_incomplete: float) -> dict[str, Any]:
    """The scan's id and counts. Subjects that a finish-by time cut off are no failure, unless all are."""
    counts, total = scan.recorder.counts, scan.dataset.count
    unreached = scan.checkpoint.count_out_of_time()
    failed = counts["incomplete"] - unreached
    if unreached:
        scan.progress.warn(
            f"The finish-by time came with {unreached:,} of {total:,} subjects to go."
        )
    if failed > most_incomplete * total or (counts["incomplete"] == total and most_incomplete < 1):
        raise IncompleteScanError(
            f"{counts['incomplete']:,} of {total:,} subjects of scan {scan.id} are incomplete. "
            "The artifact `abstentions` says why. Mend that, and run it again with `resume`."
        )
    return {"scan_id": scan.id, **counts}
