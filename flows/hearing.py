"""The council as Prefect runs: persona tasks, the gate, a judge subflow and storing, batch by batch."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from council.tasks import scan as tasks
from council.tasks.artifacts import showing_progress
from council.tasks.current import current_hearing, working_on
from prefect import flow, unmapped
from prefect.futures import as_completed
from prefect.settings import temporary_settings

from council.scanning.hearing import Hearing

_NO_HEARTBEAT: dict[Any, Any] = {"flows.heartbeat_frequency": None}


def hear(hearing: Hearing, positions: Sequence[int]) -> None:
    with (
        working_on(current_hearing, hearing),
        showing_progress(hearing.counting),
        # The scan's own heartbeat stands for its subflows, each of which would wait a second for its own.
        temporary_settings(_NO_HEARTBEAT),
    ):
        hearing.each_batch(positions, _run_batch)


def _run_batch(batch: int) -> None:
    personas = tasks.consult.map(list(current_hearing.get().pack.personas), unmapped(batch))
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
