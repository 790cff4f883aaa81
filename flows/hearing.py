"""The council as Prefect runs: persona tasks, the gate, a judge subflow and storing, batch by batch."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from council.tasks import scan as tasks
from council.tasks.artifacts import showing_progress
from council.tasks.current import current_hearing, working_on
from prefect import flow, unmapped
from prefect.futures import PrefectFuture, as_completed
from prefect.runtime import flow_run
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
        hearing.each_batch(positions, partial(_run_batch, _JudgeQueue()))


class _JudgeQueue:
    """One subflow at a time, for all the batches that wait by then: usually one.

    A fast pool would otherwise open subflows faster than Prefect's SQLite can record them.
    """

    def __init__(self) -> None:
        self._waiting: set[int] = set()
        self._turn = threading.Lock()
        self._error: BaseException | None = None

    def judge(self, batch: int) -> None:
        self._waiting.add(batch)
        with self._turn:
            if self._error:  # Or each waiting batch would open a subflow, only to fail as well.
                raise self._error
            if batch in self._waiting:
                taken = sorted(self._waiting)
                try:
                    judge_flow(taken)
                except BaseException as error:
                    self._error = error
                    raise
                self._waiting.difference_update(taken)


def _run_batch(queue: _JudgeQueue, batch: int) -> None:
    personas = tasks.consult.map(list(current_hearing.get().pack.personas), unmapped(batch))
    _wait_for(personas)
    if tasks.gate(batch):
        queue.judge(batch)
    tasks.store(batch)


def _judge_run_name() -> str:
    return f"judge batch {', '.join(map(str, flow_run.parameters['batches']))}"


@flow(name="council-judge", flow_run_name=_judge_run_name, retries=0, persist_result=False)
def judge_flow(batches: list[int]) -> None:
    """Judge the subjects that passed the integrity gate."""
    _wait_for(tasks.judge.map(batches))


def _wait_for(futures: list[PrefectFuture[None]]) -> None:
    """Missing answers leave their subjects incomplete. Any other error stops the scan."""
    for future in as_completed(futures):
        with suppress(tasks.MissingAnswersError):
            future.result()
