"""The judge's subflow. Only batches that have passed the integrity gate enter it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, NamedTuple

from council.tasks import scan as tasks
from council.tasks.common import IN_PROCESS, Local
from prefect import flow, unmapped
from prefect.context import SettingsContext, get_settings_context
from prefect.futures import as_completed
from prefect.runtime import flow_run
from prefect.utilities.annotations import quote

from council.pipeline import Results, settled
from council.runtime import Council
from council.scanning.batches import Batch

# A subflow with a heartbeat takes a second longer to end, and the scan's own heartbeat covers it.
_NO_HEARTBEAT: dict[Any, Any] = {"flows.heartbeat_frequency": None}


class _Panels(NamedTuple):
    council: Council
    batches: dict[Future[Results], Batch]
    """Each with the future that its thread waits on."""
    on_open: Callable[[], None]


def _run_name() -> str:
    return f"judge batch {', '.join(map(str, flow_run.parameters['batches']))}"


@flow(name="council-judge", flow_run_name=_run_name, **IN_PROCESS)
def judge_flow(batches: list[int], panels: Local[_Panels]) -> None:
    """Judge the subjects that passed the integrity gate."""
    council, waiting, on_open = panels.value
    on_open()
    judge: Any = tasks.judge
    futures = judge.map(unmapped(quote(council)), [quote(batch) for batch in waiting.values()])
    waiters = dict(zip(futures, waiting, strict=True))
    for future in as_completed(futures):
        try:
            waiters[future].set_result(settled(future.result))
        except Exception as error:
            waiters[future].set_exception(error)
    for waiter in waiting:
        waiter.result()  # An error that stops the scan fails its subflow too.


class JudgeSubflows:
    """Opens one subflow at a time, for all the batches that wait by then: usually one.

    A fast pool would otherwise open subflows faster than Prefect's SQLite can record them.
    """

    def __init__(self) -> None:
        self._waiting: dict[Future[Results], Batch] = {}
        self._opening = threading.Lock()
        self._error: BaseException | None = None
        # Made once, since Prefect reads all its settings anew for each change.
        context = get_settings_context()
        self._profile = context.profile
        self._settings = context.settings.copy_with_update(_NO_HEARTBEAT)

    def __call__(self, council: Council, batch: Batch) -> Results:
        own = Future[Results]()
        self._waiting[own] = batch
        with ExitStack() as opening:
            opening.enter_context(self._opening)
            if own in self._waiting:
                taken = {waiter: self._waiting.pop(waiter) for waiter in list(self._waiting)}
                self._run(_Panels(council, taken, opening.close))
        return own.result()

    def _run(self, panels: _Panels) -> None:
        try:
            if self._error:  # After an error that stops the scan, no further subflow is opened.
                raise self._error
            with SettingsContext(profile=self._profile, settings=self._settings):
                judge_flow(sorted(batch.number for batch in panels.batches.values()), Local(panels))
        except BaseException as error:
            self._error = getattr(error, "stop", None) or error
            for waiter in panels.batches:
                if not waiter.done():
                    waiter.set_exception(self._error)
