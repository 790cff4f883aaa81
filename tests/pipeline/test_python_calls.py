"""The Python calls, as a data scientist uses them."""

import asyncio
import copy
import gc
import sys
import threading

import pandas as pd
import pytest

import council
from council.errors import InputError, QueryError
from function_model import FunctionModel
from helpers import proposals, rows, statuses

pytestmark = pytest.mark.quick


def by_parity(request):
    """Plans with an even number are good."""
    good = not any(f"Plan-{n}-" in request.text for n in range(1, 40, 2))
    if request.name == "judge":
        return {"verdict": "worthwhile" if good else "flawed"}
    return {"answer": "yes" if good else "no"} if request.options else None


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([30, 10, 20]),
        pd.Index(["b", "b", "a"], name="desk"),
        pd.to_datetime(["2025-01-01", "2025-03-01", "2025-02-01"]),
        pd.MultiIndex.from_tuples([("x", 2), ("x", 1), ("y", 1)], names=["desk", "seat"]),
    ],
    ids=["numbers", "repeats", "dates", "two levels"],
)
def test_results_keep_a_dataframes_index(starter, index):
    frame = pd.DataFrame(proposals(3), index=index)
    results = council.evaluate(frame, starter, model=FunctionModel(by_parity))
    table = results.to_pandas()
    pd.testing.assert_index_equal(table.index, index)
    assert frame.assign(verdict=table["verdict"])["verdict"].tolist() == [
        "worthwhile",
        "flawed",
        "worthwhile",
    ]
    results.reverse()
    assert results.to_pandas().index.tolist() == index.tolist()[::-1]


def test_results_can_be_copied_and_added_to(starter):
    frame = pd.DataFrame(proposals(2), index=[7, 8])
    results = council.evaluate(frame, starter, model=FunctionModel(), keep="budget")
    assert copy.deepcopy(results).to_pandas()["budget"].to_dict() == {7: 1000, 8: 1001}
    results += council.evaluate(proposals(1), starter, model=FunctionModel())
    assert results.to_pandas()["subject_id"].to_dict() == {0: "p0", 1: "p1", 2: "p0"}


def test_the_index_holds_past_an_empty_row_and_a_limit(starter):
    frame = pd.DataFrame([{}, *proposals(3)], index=list("wxyz"))
    table = council.evaluate(frame, starter, model=FunctionModel(), limit=2).to_pandas()
    assert frame.loc[table.index, "id"].dropna().tolist() == [
        one for one in table["subject_id"] if one.startswith("p")
    ]
    assert table.loc["x", "subject_id"] == "p0"


def test_the_output_can_carry_the_inputs_columns(starter):
    records = [{"summary": "A plan.", "Owner": "=Ann", "status": "draft"}]
    model = FunctionModel()
    table = council.evaluate(records, starter, model=model, keep="*").to_pandas()
    assert table.loc[0, ["summary", "Owner", "status"]].tolist() == ["A plan.", "=Ann", "decided"]
    assert "draft" in table.loc[0].tolist()
    assert not any("Ann" in request.text for request in model.requests)
    with pytest.raises(InputError, match="Did you mean 'Owner'"):
        council.evaluate(records, starter, model=model, keep="Ownr")


class Held(FunctionModel):
    """Answers no subject until it is let go."""

    def __init__(self):
        super().__init__()
        self.asked, self.go = threading.Event(), threading.Event()

    async def generate(self, requests, lease=None):
        if requests[0].name != "probe":
            self.asked.set()
            await asyncio.to_thread(self.go.wait, 30)
        return await super().generate(requests, lease)


def test_aevaluate_leaves_the_callers_loop_free(starter):
    async def main():
        scan = asyncio.ensure_future(council.aevaluate(proposals(2), starter, model=model))
        assert await asyncio.to_thread(model.asked.wait, 30)
        assert not scan.done()
        model.go.set()
        return await scan

    model = Held()
    assert statuses(asyncio.run(main())) == ["decided"] * 2


def test_a_cancelled_aevaluate_stops_its_scan_and_can_be_resumed(starter):
    class Stuck(FunctionModel):
        async def generate(self, requests, lease=None):
            if requests[0].name == "judge":
                asked.set()
                await asyncio.Future()
            return await super().generate(requests, lease)

    async def main():
        scan = asyncio.ensure_future(council.aevaluate(proposals(1), starter, model=Stuck()))
        assert await asyncio.to_thread(asked.wait, 30)
        scan.cancel()
        with pytest.raises(asyncio.CancelledError):
            await scan

    asked, model = threading.Event(), FunctionModel()
    asyncio.run(main())
    assert not [one for one in threading.enumerate() if one.name.startswith("council")]
    assert statuses(council.evaluate(proposals(1), starter, model=model, resume=True)) == [
        "decided"
    ]
    assert not model.named("persona")
    assert rows("SELECT count(*) FROM scans") == [[1]]


def test_a_call_leaves_the_interpreters_settings_alone(starter):
    def settings():
        return gc.get_threshold(), gc.isenabled(), gc.get_freeze_count(), sys.getswitchinterval()

    before, during = settings(), set()
    council.evaluate(proposals(1), starter, model=FunctionModel(lambda _: during.add(settings())))
    assert during == {before} == {settings()}


def test_sql_takes_parameters_which_stay_text(starter):
    hostile = "x'; DROP TABLE verdicts; --"
    council.evaluate([{"id": hostile, "summary": "A."}], starter, model=FunctionModel())
    query = "SELECT subject_id FROM verdicts WHERE subject_id = "
    assert council.sql(f"{query}?", [hostile])["subject_id"].tolist() == [hostile]
    assert council.sql(f"{query}$id", {"id": "' OR true --"}).empty
    with pytest.raises(QueryError, match="parameter"):
        council.sql(f"{query}?", [])


def test_outcomes_are_imported_and_join_their_verdicts(starter):
    council.evaluate(proposals(2), starter, model=FunctionModel())
    labels = pd.DataFrame({"id": ["p0", "p1", "other"], "paid_off": [True, False, True]})
    imported = council.import_outcomes(labels, starter, label="paid_off", favourable=True)
    assert (imported.outcomes, imported.verdicts) == (3, 2)
    assert rows("SELECT favourable FROM outcomes ORDER BY subject_id") == [[True], [True], [False]]


def test_eval_gives_a_row_of_figures_for_each_method(starter):
    labelled = [one | {"good": 1 - n % 2} for n, one in enumerate(proposals(12))]
    figures = council.eval(
        labelled, starter, label="good", favourable=1, model=FunctionModel(by_parity)
    )
    assert figures.loc["council", "auroc"] == 1
    assert len(figures) > 2
    assert not figures.attrs["left_out"]


@pytest.mark.parametrize(
    ("sampling", "mistake"),
    [
        ("probability", {"probabilities": {}}),
        ("probability", {"probabilities": {"yes": 90, "no": 10}}),
        ("probability", {"probabilities": {"yes": 2, "no": -1}}),
        ("probability", {"probabilities": {"yes": float("nan"), "no": 0}}),
        ("classic", {"reply": {"score": 700}}),
    ],
)
def test_a_mistake_of_ones_own_model_never_becomes_a_score(starter, sampling, mistake):
    class Careless(FunctionModel):
        async def generate(self, requests, lease=None):
            return [one.model_copy(update=mistake) for one in await super().generate(requests)]

    (result,) = council.evaluate(
        proposals(1), starter, model=Careless(), sampling=sampling, explain=False
    )
    assert (result.status, {one.median for one in result.personas}) == ("incomplete", {None})
