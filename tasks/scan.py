"""The steps of a scan."""

from typing import Any

from council.tasks.current import current_scan
from prefect import State, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from council.errors import listed
from council.scanning.sitting import ROUNDS


class MissingAnswersError(Exception):
    """Some subjects still lack valid answers. If retries do not get them, they are incomplete."""


def _lacks_answers(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, MissingAnswersError)


_STEP: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "retries": 0}
_RETRIED: dict[str, Any] = _STEP | {
    "retries": ROUNDS - 1,
    "retry_delay_seconds": 1,
    "retry_condition_fn": _lacks_answers,
}


@task(name="load", task_run_name="load the input", **_STEP)
def load() -> None:
    get_run_logger().info("Loaded %d subjects.", current_scan.get().load())


@task(name="check", task_run_name="check the data", **_STEP)
def check() -> None:
    get_run_logger().info("Rejected %d subjects.", current_scan.get().check())


@task(name="persona", task_run_name="{persona_id} reads batch {batch}", **_RETRIED)
def consult(persona_id: str, batch: int) -> None:
    _require_none(current_scan.get().consult(persona_id, batch))


@task(name="gate", task_run_name="integrity gate of batch {batch}", **_STEP)
def gate(batch: int) -> int:
    passed = current_scan.get().gate(batch)
    get_run_logger().info("%d subjects go to the judge.", passed)
    return passed


@task(name="judge", task_run_name="judge runs of batch {batch}", **_RETRIED)
def judge(batch: int) -> None:
    _require_none(current_scan.get().judge(batch))


@task(name="store", task_run_name="store batch {batch}", **_STEP)
def store(batch: int) -> None:
    current_scan.get().store(batch)


def _require_none(failures: list[str]) -> None:
    if failures:
        raise MissingAnswersError(listed(failures, most=5))
