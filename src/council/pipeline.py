"""A scan's steps as functions from values to values, with their order and their retry rule.

    source → checks → score(persona, batch) → gate(batch, scores) → judge(panels) → fit → history
                        ↑ investigate(persona, batch), once, for what the judge left open ↲

`Steps` says who runs them: this process, or Prefect's tasks around the same functions.
"""

from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from council.errors import CouncilError, ScanStoppedError, listed
from council.feeds.stored import Pull
from council.inference.faults import ProfileChangedError
from council.inference.loop import gather, is_past, until
from council.investigation.investigator import Investigator, Trail
from council.judging.gates import OUT_OF_TIME, integrity_gate, why_unfit
from council.judging.judge import JUDGES, Judge
from council.judging.results import Decision, Result, result_for
from council.judging.tensions import tensions_of
from council.panel.results import PersonaResult
from council.panel.scorers import SCORERS, Scorer
from council.progress import Counting
from council.runtime import Council
from council.scanning.batches import Batch, each_batch
from council.scanning.intake import Intake
from council.scanning.job import ScanJob
from council.scanning.method import Method
from council.scanning.scan import Scan, open_scan
from council.scanning.sink import BatchResult, ResultSink

if TYPE_CHECKING:
    from council.investigation.toolbox import Toolbox

Scores = dict[int, PersonaResult]
"""One persona's results, by the subjects' positions in the input."""
Results = dict[int, Result]
Trails = dict[int, Trail]

RETRIES = 2
"""How often a step is repeated while it lacks answers. Those that it has come from the cache."""
PANEL_SHARE = 0.7
"""About how much of a subject's time the personas take."""


class UnfinishedStepError[T: (PersonaResult, Result, Trail)](Exception):
    """A step has only some of its results. Without a `stop`, repeating it may get the others."""

    def __init__(
        self, results: dict[int, T], message: str, stop: CouncilError | None = None
    ) -> None:
        super().__init__(message)
        self.results: dict[int, T] = results
        self.stop = stop


async def score(council: Council, persona_id: str, batch: Batch) -> Scores:
    """Have one persona score a batch of subjects that are fit to be read."""
    pack, model = council.pack, council.models[persona_id]
    seat = list(pack.personas).index(persona_id)

    @cache
    def scorer() -> Scorer:
        kind = SCORERS[model.sampling(council.sampling)]
        return kind(pack, persona_id, model, council.samples, council.explain)

    def score_one(at: int) -> Awaitable[PersonaResult]:
        # Requests are served in the order that leaves most of each prompt cached for the next.
        turn = (at, seat) if pack.prompt_order == "subject_first" else (seat, at)
        return scorer().score(batch.subjects[at], (batch.number, *turn))

    return await _each(
        council, batch.subjects, score_one, scorer.cache_clear, PANEL_SHARE / len(pack.personas)
    )


def gate(council: Council, batch: Batch, scores: Sequence[Scores]) -> tuple[Batch, Results]:
    """The subjects with a complete panel, and the results of those that the judge must not see."""
    pack, panels, held = council.pack, {}, {}
    for at, subject in batch.subjects.items():
        panel = {own[at].persona_id: own[at] for own in scores if at in own}
        if decision := why_unfit(pack, subject):
            council.advance(PANEL_SHARE)
        elif len(panel) < len(pack.personas):  # Only the finish-by time leaves a persona unasked.
            decision = OUT_OF_TIME
        elif not (decision := integrity_gate(pack, panel, council.samples)):
            panels[at] = panel
            continue
        council.advance(1 - PANEL_SHARE)
        held[at] = result_for(council.scan_id, subject, decision, panel.values())
    return Batch(batch.number, {at: batch.subjects[at] for at in panels}, panels), held


async def judge(council: Council, batch: Batch) -> Results:
    """Judge a batch that has passed the gate."""
    pack, model = council.pack, council.models["judge"]

    @cache
    def the_judge() -> Judge:
        kind, explain = JUDGES[model.sampling(council.sampling)], council.explain
        return kind(
            pack, model, council.seed, explain, explain and council.rationales, council.fitted
        )

    async def judge_one(at: int) -> Result:
        subject, panel = batch.subjects[at], batch.panels[at]
        tensions = tensions_of(pack, panel)
        decision, runs = await the_judge().decide(subject, panel, tensions, (batch.number, -1, at))
        return result_for(council.scan_id, subject, decision, panel.values(), tensions, runs)

    return await _each(council, batch.panels, judge_one, the_judge.cache_clear, 1 - PANEL_SHARE)


async def investigate(
    council: Council, toolbox: "Toolbox", persona_id: str, batch: Batch
) -> Trails:
    """Have one persona look up what it wants to know about each subject."""
    own = Investigator(
        council.pack, persona_id, council.models[persona_id], toolbox, council.scan_id
    )

    def trail(at: int) -> Awaitable[Trail]:
        return own.investigate(batch.subjects[at], (batch.number, -1, at))

    return await _each(council, batch.subjects, trail, lambda: None, 0)


async def _each[T: (PersonaResult, Result, Trail)](
    council: Council,
    positions: Iterable[int],
    work: Callable[[int], Awaitable[T]],
    reword: Callable[[], None],
    share: float,
) -> dict[int, T]:
    """All subjects at once. Those that the finish-by time cuts off are left out."""
    done: dict[int, T] = {}

    async def one(at: int) -> None:
        while at not in done:
            try:
                done[at] = await work(at)
            except ProfileChangedError:
                reword()
        council.advance(share)

    try:
        with suppress(TimeoutError):
            async with until(council.deadline):
                await gather(map(one, () if is_past(council.deadline) else positions))
    except (CouncilError, CancelledError) as error:
        stop = (
            error if isinstance(error, CouncilError) else ScanStoppedError("The scan was stopped.")
        )
        raise UnfinishedStepError(done, str(stop), stop) from None
    if failed := [f"row {at}: {result.cause}" for at, result in done.items() if result.retryable]:
        council.advance(-share * len(done))
        raise UnfinishedStepError(done, listed(failed, most=5))
    return done


def is_worth_repeating(error: object) -> bool:
    return isinstance(error, UnfinishedStepError) and error.stop is None


def settled[T: (PersonaResult, Result, Trail)](step: Callable[[], dict[int, T]]) -> dict[int, T]:
    """After its last retry, the failures of a step stand, and their subjects are incomplete."""
    try:
        return step()
    except UnfinishedStepError as error:
        if error.stop:
            raise
        return error.results


async def _retried[T: (PersonaResult, Result, Trail)](
    step: Callable[[], Awaitable[dict[int, T]]],
) -> dict[int, T]:
    for _ in range(RETRIES + 1):
        try:
            return await step()
        except UnfinishedStepError as error:
            if not is_worth_repeating(error):
                raise
            results: dict[int, T] = error.results
    return results


def _score_here(council: Council, batch: Batch) -> list[Scores]:
    steps = (partial(score, council, persona_id, batch) for persona_id in council.pack.personas)
    return council.runtime.run(gather(map(_retried, steps)))


def _judge_here(council: Council, batch: Batch) -> Results:
    return council.runtime.run(_retried(partial(judge, council, batch)))


def _investigate_here(council: Council, toolbox: "Toolbox", batch: Batch) -> list[Trails]:
    steps = (partial(investigate, council, toolbox, name, batch) for name in toolbox.personas)
    return council.runtime.run(gather(map(_retried, steps)))


def _escalate_here(scan: Scan) -> None:
    # Imported here, since most scans never need the discussions' code.
    from council.scanning.escalation import Escalation

    Escalation(scan).hold_all()


def store(sink: ResultSink, results: BatchResult) -> None:
    sink.record(results)


@dataclass(frozen=True)
class Steps:
    """Who runs each step. By default this process does, with no Prefect."""

    pull: Callable[[ScanJob], Pull] = ScanJob.pull_feeds
    load: Callable[[Intake, range], object] = Intake.load
    check: Callable[[Intake, range], object] = Intake.check
    score: Callable[[Council, Batch], list[Scores]] = _score_here
    """Every persona's scores."""
    gate: Callable[[Council, Batch, Sequence[Scores]], tuple[Batch, Results]] = gate
    judge: Callable[[Council, Batch], Results] = _judge_here
    investigate: Callable[[Council, "Toolbox", Batch], list[Trails]] = _investigate_here
    store: Callable[[ResultSink, BatchResult], None] = store
    watch: Callable[[Counting], AbstractContextManager[object]] = nullcontext
    """Shows the progress for as long as it is entered."""
    delegate: Callable[[Scan], None] | None = None
    """Has others do all from `score` to `store`, as the workers of a sharded scan do."""
    show_results: Callable[[Scan], None] = lambda scan: None
    escalate: Callable[[Scan], None] = _escalate_here


HERE = Steps()


def run_scan(job: ScanJob, steps: Steps = HERE, run_id: str | None = None) -> Scan:
    """One scan, from its source to the history. However it ends, the history says how."""
    pull = steps.pull(job) if job.dataset is None else job.stored_pull
    with open_scan(job, pull, run_id) as scan, scan.intake.running(steps.load, steps.check):
        if steps.delegate:
            steps.delegate(scan)
        else:
            run_batches(scan.council(), scan.unfinished(), scan, steps, job.toolbox)
    if job.options.reach:
        investigated = scan.checkpoint.count_investigated()
        scan.progress.note(
            f"Investigated {investigated:,} of {scan.dataset.count:,}."
            + " None was unsettled, or no tool applied to it." * (not investigated)
        )
    steps.show_results(scan)
    if job.options.escalate:
        steps.escalate(scan)
    return scan


def run_batches(
    council: Council,
    positions: Sequence[int],
    sink: ResultSink,
    steps: Steps,
    toolbox: "Toolbox | None",
) -> None:
    def keep(
        step: Callable[[ResultSink, BatchResult], None], batch: Batch, results: Results
    ) -> None:
        method, spent = Method.of(council), council.runtime.take_spent()
        about: dict[str, Any] = {"method": method, "spent": spent, "offsets": council.measured}
        step(sink, BatchResult(number=batch.number, results=results, **about))

    def run(council: Council, batch: Batch) -> None:
        # Past the finish-by time nothing is left to do that is worth a task of its own.
        own = HERE if is_past(council.deadline) else steps

        def on_stop(results: Results) -> None:
            keep(
                store,
                batch,
                {at: one for at, one in results.items() if not (toolbox and toolbox.is_due(one))},
            )

        results = decide(council, batch, own, on_stop)
        if toolbox:
            results |= look_further(council, toolbox, batch, results, own)
        keep(own.store, batch, results)

    if method := Method.of(council):
        sink.settle(method)
    counting = Counting(council.runtime.progress, "Judging", len(positions))
    with steps.watch(counting):
        each_batch(council, positions, sink.subject, run, counting)


def decide(
    council: Council,
    batch: Batch,
    steps: Steps = HERE,
    on_stop: Callable[[Results], None] | None = None,
) -> Results:
    """A result for every subject. If the scan is stopped, `on_stop` gets those that were judged."""
    complete = Batch(batch.number, {})
    fit = {at: one for at, one in batch.subjects.items() if not why_unfit(council.pack, one)}
    try:
        scores = steps.score(council, Batch(batch.number, fit))
        complete, held = steps.gate(council, batch, scores)
        judged = steps.judge(council, complete) if complete.panels else {}
    except UnfinishedStepError as error:
        finished = {
            at: one for at, one in error.results.items() if complete.panels and not one.retryable
        }
        if on_stop and finished:
            with suppress(CouncilError):  # A full disk must not hide the first error.
                on_stop(finished)
        raise error.stop or error from None
    for at in complete.panels.keys() - judged.keys():
        held[at] = result_for(
            council.scan_id, batch.subjects[at], OUT_OF_TIME, complete.panels[at].values()
        )
    return dict(sorted((held | judged).items()))


def look_further(
    council: Council, toolbox: "Toolbox", batch: Batch, first: Results, steps: Steps
) -> Results:
    """Those subjects that are due, investigated and decided anew. What is unchanged comes from the cache."""
    due = {at: batch.subjects[at] for at, result in first.items() if toolbox.is_due(result)}
    if not due:
        return {}
    council = replace(council, advance=lambda share: None)
    try:
        trails = steps.investigate(council, toolbox, Batch(batch.number, due))
    except UnfinishedStepError as error:
        raise error.stop or error from None
    informed, held = {}, {}
    for at, subject in due.items():
        own = [one[at] for one in trails if at in one]
        subject = subject.model_copy(update={"steps": [step for one in own for step in one.steps]})
        if cause := next((one.cause for one in own if one.cause), None):
            failure = Decision(status="incomplete", reason=f"Its investigation failed: {cause}.")
            held[at] = result_for(council.scan_id, subject, failure)
        elif len(own) < len(trails):
            held[at] = result_for(council.scan_id, subject, OUT_OF_TIME)
        elif subject.steps:
            informed[at] = subject
    results = held | (decide(council, Batch(batch.number, informed), steps) if informed else {})
    for at, result in results.items():
        result.first_pass = first[at].verdict or first[at].status
    return results
