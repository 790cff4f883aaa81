"""The scan as a Prefect flow."""

import re
from contextlib import ExitStack, suppress
from pathlib import PurePath
from typing import Any

from council.tasks import scan as tasks
from council.tasks.current import current_scan, working_on
from prefect import flow, unmapped
from prefect.futures import as_completed
from prefect.runtime import flow_run

from council.progress import Progress
from council.scanning.scan import ScanOptions, open_scan
from council.settings import load_settings


def _run_name() -> str:
    given = flow_run.parameters
    source = str(given["input"] or "its examples")
    # Prefect allows no / % & < > in a name.
    name = f"{PurePath(given['pack']).name} scan of {PurePath(source).name}"
    return re.sub(r"[/%&<>{}]", "_", name)


@flow(name="council-scan", flow_run_name=_run_name, retries=0, persist_result=False)
def scan_flow(
    input: str | None = None, pack: str = "crypto", options: ScanOptions | None = None
) -> dict[str, Any]:
    """Judge a file's subjects and store the verdicts. Returns the scan's id and counts.

    Endpoints and keys are not parameters, since Prefect stores those: they come from
    `COUNCIL_*` variables and council.toml where the flow runs.
    """
    with ExitStack() as stack:
        # The command opens its scan first, so that bad input fails before Prefect starts.
        scan = current_scan.get(None) or stack.enter_context(
            open_scan(input, pack, options or ScanOptions(), load_settings(), Progress())
        )
        scan.recorder.row["prefect_run_id"] = flow_run.id
        with working_on(scan):
            tasks.load()
            tasks.check()
            scan.each_batch(_run_batch)
        scan.finish()
        return {"scan_id": scan.id, **scan.recorder.counts}


def _run_batch(batch: int) -> None:
    personas = tasks.consult.map(list(current_scan.get().pack.personas), unmapped(batch))
    for persona in as_completed(personas):
        with _missing_answers_allowed():
            persona.result()
    if tasks.gate(batch):
        judge_flow(batch)
    tasks.store(batch)


@flow(name="council-judge", flow_run_name="judge batch {batch}", retries=0, persist_result=False)
def judge_flow(batch: int) -> None:
    """Judge the subjects of one batch that passed the integrity gate."""
    with _missing_answers_allowed():
        tasks.judge(batch)


def _missing_answers_allowed() -> suppress:
    """They leave their subjects incomplete. Any other error stops the scan."""
    return suppress(tasks.MissingAnswersError)
