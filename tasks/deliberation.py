"""The steps of a discussion."""

from council.tasks.common import STEP, step
from prefect import get_run_logger, task

from council.deliberation.markdown import headline
from council.deliberation.results import DiscussionResult
from council.deliberation.session import Deliberation
from council.deliberation.transcript import Phase
from council.scanning.escalation import Escalation


@step("phase", "{phase}")
def hold_phase(deliberation: Deliberation, phase: Phase) -> None:
    deliberation.hold(phase)


@task(name="discussion", task_run_name="discuss subject {position}", **STEP)
def discuss(escalation: Escalation, position: int) -> DiscussionResult:
    result = escalation.hold(position)
    get_run_logger().info("%s: %s", result.subject_id, headline(result))
    return result
