"""Telling the webhook, and the morning's report, of a scheduled run that failed."""

from typing import Any

from prefect import State
from prefect.client.schemas import FlowRun

from council.progress import Progress
from council.report.html import mark_failure
from council.report.webhook import announce
from council.settings import load_settings


def _tell_failure(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    lines = [f"{flow.name} ended as {state.name}.", state.message or ""]
    announce(load_settings(), Progress(), "failed", lines, flow_run_id=flow_run.id)


def _mark_report(flow: Any, flow_run: FlowRun, state: State[Any]) -> None:
    mark_failure(load_settings().home, f"It ended as {state.name}. {state.message or ''}")


SCHEDULED: dict[str, Any] = {
    "retries": 0,
    "persist_result": False,
    "on_failure": [_tell_failure],
    "on_crashed": [_tell_failure],
}
NIGHTLY_HOOKS: dict[str, Any] = SCHEDULED | {
    "on_failure": [_tell_failure, _mark_report],
    "on_crashed": [_tell_failure, _mark_report],
    "on_cancellation": [_mark_report],
}
