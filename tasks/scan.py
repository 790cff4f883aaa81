"""The steps of a scan."""

from typing import Any

from council.tasks import artifacts
from council.tasks.current import STEP, RunLog, current_hearing, current_scan
from prefect import State, get_run_logger, task

from council.errors import listed
from council.feeds.pull import Pull
from council.scanning.options import ScanOptions
from council.scanning.scan import pull_for
from council.scanning.sitting import ROUNDS
from council.settings import load_settings


class MissingAnswersError(Exception):
    """Some subjects still lack valid answers. If retries do not get them, they are incomplete."""


def _lacks_answers(_task: object, _run: object, state: State[Any]) -> bool:
    return isinstance(state.data, MissingAnswersError)


_RETRIED: dict[str, Any] = STEP | {
    "retries": ROUNDS - 1,
    "retry_delay_seconds": 1,
    "retry_condition_fn": _lacks_answers,
}


@task(name="pull", task_run_name="pull the feeds", **STEP)
def pull(input: str | None, pack: str, options: ScanOptions) -> Pull | None:
    pulled = pull_for(input, pack, options, load_settings(), RunLog())
    if pulled and not pulled.is_sound:
        artifacts.data_checks(pulled.checks, [], 0)
        pulled.require_sound()
    return pulled


@task(name="load", task_run_name="load the input", **STEP)
def load() -> None:
    get_run_logger().info("Loaded %d subjects.", current_scan.get().load())


@task(name="check", task_run_name="check the data", **STEP)
def check() -> None:
    get_run_logger().info("Rejected %d subjects.", current_scan.get().check())


@task(name="persona", task_run_name="{persona_id} reads batch {batch}", **_RETRIED)
def consult(persona_id: str, batch: int) -> None:
    _require_none(current_hearing.get().consult(persona_id, batch))


@task(name="gate", task_run_name="integrity gate of batch {batch}", **STEP)
def gate(batch: int) -> int:
    passed = current_hearing.get().gate(batch)
    get_run_logger().info("%d subjects go to the judge.", passed)
    return passed


@task(name="judge", task_run_name="judge runs of batch {batch}", **_RETRIED)
def judge(batch: int) -> None:
    _require_none(current_hearing.get().judge(batch))


@task(name="store", task_run_name="store batch {batch}", **STEP)
def store(batch: int) -> None:
    current_hearing.get().store(batch)


def _require_none(failures: list[str]) -> None:
    if failures:
        raise MissingAnswersError(listed(failures, most=5))
