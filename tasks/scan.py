"""The steps of a scan. Each takes and returns the values that the pipeline's own function does."""

from collections.abc import Sequence
from typing import Any

from council.tasks import artifacts
from council.tasks.common import STEP, step
from prefect import State, get_run_logger, task, unmapped
from prefect.futures import as_completed
from prefect.utilities.annotations import quote

from council import pipeline
from council.feeds.stored import Pull
from council.pipeline import Batch, Results, Scores
from council.runtime import Council
from council.scanning.job import ScanJob
from council.scanning.scan import Scan
from council.scanning.sink import BatchResult, ResultSink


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
def load(scan: Scan) -> None:
    get_run_logger().info("Loaded %d subjects.", scan.load())


@step("check", "check the data")
def check(scan: Scan) -> None:
    get_run_logger().info("Rejected %d subjects.", scan.check())


@task(name="persona", task_run_name="{persona_id} reads batch {batch.number}", **_RETRIED)
def score(council: Council, persona_id: str, batch: Batch) -> Scores:
    return council.runtime.run(pipeline.score(council, persona_id, batch))


def score_by_each_persona(council: Council, batch: Batch) -> list[Scores]:
    own: Any = score
    futures = own.map(unmapped(quote(council)), list(council.pack.personas), unmapped(quote(batch)))
    # As they end, so that an error which stops the scan does not wait for the slowest persona.
    scores = {future: pipeline.settled(future.result) for future in as_completed(futures)}
    return [scores[future] for future in futures]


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
