"""What a flow run works on. Tasks find it here, so none of it goes to Prefect's server."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from prefect import get_run_logger
from prefect.cache_policies import NO_CACHE

from council.progress import Progress

if TYPE_CHECKING:
    from council.deliberation.api import Deliberation
    from council.scanning.escalation import Escalation
    from council.scanning.hearing import Hearing
    from council.scanning.scan import Scan

T = TypeVar("T")

STEP: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}
"""Whatever the user's Prefect settings say, no result is cached or stored."""

current_scan: ContextVar["Scan"] = ContextVar("current_scan")
current_hearing: ContextVar["Hearing"] = ContextVar("current_hearing")
current_escalation: ContextVar["Escalation"] = ContextVar("current_escalation")
current_deliberation: ContextVar["Deliberation"] = ContextVar("current_deliberation")


@contextmanager
def working_on(current: ContextVar[T], work: T) -> Iterator[T]:
    token = current.set(work)
    try:
        yield work
    finally:
        current.reset(token)


class RunLog(Progress):
    """Writes to the log of the run that made it, from any thread."""

    def __init__(self) -> None:
        self._logger = get_run_logger()

    def note(self, message: str) -> None:
        self._logger.info(message)

    def warn(self, message: str) -> None:
        self._logger.warning(message)
