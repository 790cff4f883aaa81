"""Discussions as Prefect flows."""

from contextlib import ExitStack
from typing import Any

from council.tasks import artifacts
from council.tasks import deliberation as tasks
from council.tasks.current import RunLog, current_deliberation, current_escalation, working_on
from prefect import flow
from prefect.artifacts import create_markdown_artifact

from council.deliberation.api import open_deliberation
from council.deliberation.document import document_of
from council.deliberation.markdown import as_markdown, headline
from council.deliberation.matter import matter_of
from council.deliberation.panel import load_panel
from council.deliberation.record import PHASES
from council.scanning.escalation import Escalation
from council.scanning.scan import Scan
from council.settings import load_settings


@flow(name="council-deliberation", retries=0, persist_result=False)
def deliberation_flow(
    question: str,
    evidence: list[str] | None = None,
    panel: str = "decision",
    options: list[str] | None = None,
) -> dict[str, Any]:
    """Hold a moderated discussion, and store its outcome. One that was stopped is resumed.

    Args:
        question: What the panel is to settle.
        evidence: The absolute paths of text files on the worker.
        panel: decision, investment, engineering, or a YAML file.
        options: The possible answers, if they are known.
    """
    with ExitStack() as stack:
        # The command opens its discussion first, so that bad input fails before Prefect starts.
        if not (opened := current_deliberation.get(None)):
            matter = matter_of(question, evidence or (), options or (), None)
            opened = stack.enter_context(
                open_deliberation(matter, load_panel(panel), load_settings(), RunLog())
            )
        with working_on(current_deliberation, opened):
            for phase in PHASES:
                tasks.hold_phase(phase)
    document = document_of(opened.discussion.record)
    create_markdown_artifact(as_markdown(document), "deliberation", "The outcome")
    return document.model_dump(mode="json")


def escalate(scan: Scan) -> None:
    if (escalation := Escalation(scan)).cases:
        with working_on(current_escalation, escalation):
            escalation_flow(scan.id)
        rows = [(one.subject_id, headline(one), one.recommendation) for one in scan.discussions]
        artifacts.table(
            "discussions", "Escalated subjects", ("Subject", "Outcome", "Recommendation"), rows
        )


@flow(
    name="council-escalation",
    flow_run_name="escalations of {scan_id}",
    retries=0,
    persist_result=False,
)
def escalation_flow(scan_id: str) -> None:
    """Discuss the subjects that the judge could not settle."""
    escalation = current_escalation.get()
    try:
        escalation.end(tasks.discuss.map(list(escalation.cases)).result())
    except BaseException:
        escalation.stop()
        raise
