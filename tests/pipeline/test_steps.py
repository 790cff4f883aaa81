"""The pipeline's steps, as functions from values to values."""

import itertools
from contextlib import ExitStack
from dataclasses import replace

import pytest

from council import pipeline
from council.errors import PoolDownError
from council.packs.loading import load_pack
from council.pipeline import HERE
from council.plugins import InvalidReplyError
from council.progress import Progress
from council.runtime import open_runtime
from council.scanning.batches import Batch
from council.settings import load_settings
from function_model import FunctionModel
from helpers import proposals, read

pytestmark = pytest.mark.quick


@pytest.fixture
def convene(starter):
    with ExitStack() as stack:

        def council_on(model):
            runtime = stack.enter_context(open_runtime(load_settings(), Progress(), [model]))
            return runtime.council(load_pack(starter))

        yield council_on


@pytest.fixture
def batch(starter):
    return Batch(1, dict(enumerate(read(proposals(3), str(starter)), 1)))


def sceptic_fails_on_the_second(request):
    if "sceptic" in request.name and "Plan-1-" in request.text:
        return InvalidReplyError("no JSON")
    return None


def test_each_step_takes_what_the_last_returned(convene, batch):
    council = convene(FunctionModel())
    run = council.runtime.run
    scores = [run(pipeline.score(council, name, batch)) for name in council.pack.personas]
    complete, held = pipeline.gate(council, batch, scores)
    assert (held, batch.panels, list(complete.panels)) == ({}, {}, [1, 2, 3])
    judged = run(pipeline.judge(council, complete))
    assert [result.subject_id for result in judged.values()] == ["p0", "p1", "p2"]
    assert judged == pipeline.decide(council, batch)


def test_only_complete_panels_enter_the_judges_step(convene, batch):
    entered = []

    def judge(council, complete):
        entered.append({at: list(panel) for at, panel in complete.panels.items()})
        return HERE.judge(council, complete)

    council = convene(FunctionModel(sceptic_fails_on_the_second))
    results = pipeline.decide(council, batch, replace(HERE, judge=judge))
    assert entered == [{at: list(council.pack.personas) for at in (1, 3)}]
    assert [one.status for one in results.values()] == ["decided", "incomplete", "decided"]


def test_a_batch_with_no_complete_panel_opens_no_judge(convene, batch):
    council = convene(FunctionModel(lambda request: InvalidReplyError("no JSON")))
    results = pipeline.decide(council, batch, replace(HERE, judge=None))
    assert {one.status for one in results.values()} == {"incomplete"}


def test_a_repeated_step_asks_only_for_what_is_missing(convene, batch):
    failures = itertools.count()

    def script(request):
        failure = sceptic_fails_on_the_second(request)
        return failure if failure and next(failures) < 4 else None

    model = FunctionModel(script)
    results = pipeline.decide(convene(model), batch)
    assert {one.status for one in results.values()} == {"decided"}
    assert len(model.named("persona_sceptic")) == 3 * 3 + 4


def test_an_error_that_stops_the_scan_is_not_retried(convene, batch):
    def script(request):
        raise PoolDownError("It is down.")

    model = FunctionModel(script)
    with pytest.raises(PoolDownError):
        pipeline.decide(convene(model), batch)
    assert len({request.key for request in model.requests}) == len(model.requests)
