"""What all tasks share."""

from collections.abc import Callable
from typing import Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from council.progress import Progress

STEP: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}
"""Whatever the user's Prefect settings say, no result is cached or stored."""
IN_PROCESS: dict[str, Any] = {"retries": 0, "persist_result": False, "validate_parameters": False}
"""For a flow that takes a `Local`."""


def step[**P, T](name: str, run_name: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """A task whose arguments are quoted, since Prefect would search every value in them for futures."""

    def as_task(function: Callable[P, T]) -> Callable[P, T]:
        own: Any = task(name=name, task_run_name=run_name, **STEP)(function)
        return lambda *arguments, **named: own(
            *map(quote, arguments), **{name: quote(value) for name, value in named.items()}
        )

    return as_task


class Local[T]:
    """A flow's parameter that stays in this process: Prefect's server sees only its type's name.

    It holds subjects' text and models' keys, which the server would otherwise store.
    """

    __slots__ = ("value",)

    def __init__(self, value: T) -> None:
        self.value = value


class RunLog(Progress):
    """Writes to the log of the run that made it, from any thread."""

    def __init__(self) -> None:
        self._logger = get_run_logger()

    def note(self, message: str) -> None:
        self._logger.info(message)

    def warn(self, message: str) -> None:
        self._logger.warning(message)
