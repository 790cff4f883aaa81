"""Discussions as Prefect flows."""

from typing import Any

from council.tasks import artifacts
from council.tasks import deliberation as tasks
from council.tasks.common import IN_PROCESS, Local, RunLog
from prefect import flow, unmapped
from prefect.artifacts import create_markdown_artifact

from council.deliberation.markdown import as_markdown, headline
from council.deliberation.panel import load_panel
from council.deliberation.results import result_of
from council.deliberation.session import Deliberation, open_deliberation
from council.deliberation.topic import topic_of
from council.deliberation.transcript import PHASES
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
    topic = topic_of(question, evidence or (), options or (), None)
    with open_deliberation(topic, load_panel(panel), load_settings(), RunLog()) as opened:
        return _hold(opened)


@flow(name="council-deliberation", **IN_PROCESS)
def command_flow(question: str, panel: str, opened: Local[Deliberation]) -> None:
    """The discussion of `council deliberate`, which opens it first: bad input fails before Prefect starts."""
    _hold(opened.value)


def _hold(deliberation: Deliberation) -> dict[str, Any]:
    for phase in PHASES:
        tasks.hold_phase(deliberation, phase)
    result = result_of(deliberation.discussion.transcript)
    create_markdown_artifact(as_markdown(result), "deliberation", "The outcome")
    return result.model_dump(mode="json")


def escalate(scan: Scan) -> None:
    if (escalation := Escalation(scan)).cases:
        escalation_flow(scan.id, Local(escalation))
        rows = [(one.subject_id, headline(one), one.recommendation) for one in scan.discussions]
        artifacts.table(
            "discussions", "Escalated subjects", ("Subject", "Outcome", "Recommendation"), rows
        )


@flow(name="council-escalation", flow_run_name="escalations of {scan_id}", **IN_PROCESS)
def escalation_flow(scan_id: str, cases: Local[Escalation]) -> None:
    """Discuss the subjects that the judge could not settle."""
    escalation = cases.value
    try:
        escalation.end(tasks.discuss.map(unmapped(escalation), list(escalation.cases)).result())
    except BaseException:
        escalation.stop()
        raise
