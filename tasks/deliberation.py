"""The steps of a discussion."""

from council.tasks.current import STEP, current_deliberation, current_escalation
from prefect import get_run_logger, task

from council.deliberation.document import Document
from council.deliberation.markdown import headline
from council.deliberation.record import Phase


@task(name="phase", task_run_name="{phase}", **STEP)
def hold_phase(phase: Phase) -> None:
    current_deliberation.get().hold(phase)


@task(name="discussion", task_run_name="discuss subject {position}", **STEP)
def discuss(position: int) -> Document:
    document = current_escalation.get().hold(position)
    get_run_logger().info("%s: %s", document.subject_id, headline(document))
    return document
