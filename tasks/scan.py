"""The steps of a scan. Each takes and returns the values that the pipeline's own function does."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from council.tasks import artifacts
from council.tasks.common import STEP, step
from prefect import State, get_run_logger, task, unmapped
from prefect.futures import as_completed
from prefect.utilities.annotations import quote

from council import pipeline
from council.feeds.stored import Pull
from council.pipeline import Results, Scores, Trails
from council.runtime import Council
from council.scanning.batches import Batch
from council.scanning.intake import Intake
from council.scanning.job import ScanJob
from council.scanning.sink import BatchResult, ResultSink

if TYPE_CHECKING:
    from council.investigation.toolbox import Toolbox


def _is_worth_repeating(_task: object, _run: object, state: State[Any]) -> bool:
    return pipeline.is_worth_repeating(state.data)


_RETRIED: dict[str, Any] = STEP | {
    "retries": pipeline.RETRIES,
    "retry_condition_fn": _is_worth_repeating,
}


@step("pull", "pull the feeds")
def pull(job: ScanJob) -> Pull:
    pulled = job.pull_feeds()
    if not pulled.is_sound:
        artifacts.data_checks(pulled, [], 0)
        pulled.require_sound()
    return pulled


@step("load", "load the input")
def load(intake: Intake, part: range) -> None:
    intake.load(part)
    get_run_logger().info("Loaded %d subjects.", len(part))


@step("check", "check the data")
def check(intake: Intake, part: range) -> None:
    get_run_logger().info("Rejected %d subjects.", intake.check(part))


@task(name="persona", task_run_name="{persona_id} reads batch {batch.number}", **_RETRIED)
def score(council: Council, persona_id: str, batch: Batch) -> Scores:
    return council.runtime.run(pipeline.score(council, persona_id, batch))


def score_by_each_persona(council: Council, batch: Batch) -> list[Scores]:
    return _by_each(score, council.pack.personas, council=council, batch=batch)


@task(
    name="investigation", task_run_name="{persona_id} investigates batch {batch.number}", **_RETRIED
)
def investigate(council: Council, toolbox: Any, persona_id: str, batch: Batch) -> Trails:
    trails = council.runtime.run(pipeline.investigate(council, toolbox, persona_id, batch))
    for at, trail in trails.items():
        for one in trail.steps:  # Without what was fetched, which is for the history alone.
            outcome = "it failed" if one.error else f"{len(one.result or ''):,} characters"
            get_run_logger().info("%s: used %s (%s).", batch.subjects[at].id, one.tool, outcome)
    return trails


def investigate_by_each_persona(council: Council, toolbox: "Toolbox", batch: Batch) -> list[Trails]:
    return _by_each(investigate, toolbox.personas, council=council, toolbox=toolbox, batch=batch)


def _by_each(own: Any, personas: Iterable[str], **shared: object) -> list[Any]:
    same = {name: unmapped(quote(value)) for name, value in shared.items()}
    futures = own.map(persona_id=list(personas), **same)
    # As they end, so that an error which stops the scan does not wait for the slowest persona.
    results = {future: pipeline.settled(future.result) for future in as_completed(futures)}
    return [results[future] for future in futures]


@step("gate", "integrity gate of batch {batch.number}")
def gate(council: Council, batch: Batch, scores: Sequence[Scores]) -> tuple[Batch, Results]:
    complete, held = pipeline.gate(council, batch, scores)
    get_run_logger().info("%d subjects go to the judge.", len(complete.panels))
    return complete, held


@task(name="judge", task_run_name="judge runs of batch {batch.number}", **_RETRIED)
def judge(council: Council, batch: Batch) -> Results:
    return council.runtime.run(pipeline.judge(council, batch))


@step("store", "store batch {batch.number}")
def store(sink: ResultSink, batch: BatchResult) -> None:
    sink.record(batch)
