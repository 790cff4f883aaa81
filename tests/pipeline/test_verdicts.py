"""The council's rules, from a call to the history, on a model in this process."""

import itertools

import pandas as pd
import pytest

import council
from council.errors import ConfigError
from council.plugins import InvalidReplyError
from function_model import FunctionModel
from helpers import edit, proposals, rows, statuses

pytestmark = pytest.mark.quick
BOTH = pytest.mark.parametrize("sampling", ["probability", "classic"])


def judge_says(*verdicts):
    turns = itertools.cycle(verdicts)
    return lambda request: {"verdict": next(turns)} if request.name == "judge" else None


def test_a_probability_sample_weighs_one_wording(starter):
    def script(request):
        for question, p in {"likely to fail": 0.9, "unrealistic": 0.6, "serious flaw": 0.7}.items():
            if question in request.text:
                return {"answer": "no", "p": p}
        return None

    (result,) = council.evaluate(proposals(1), starter, model=FunctionModel(script))
    champion, sceptic, _ = result.personas
    assert [sample.score for sample in sceptic.samples] == [90, 60, 70]
    assert (sceptic.median, sceptic.spread, champion.median) == (70, 30, 90)
    assert result.tensions[0].state == "both_for"


@BOTH
@pytest.mark.parametrize("samples", [1, 4, 7])
def test_any_number_of_samples(starter, sampling, samples):
    (result,) = council.evaluate(
        proposals(1), starter, model=FunctionModel(), sampling=sampling, samples=samples
    )
    assert result.status == "decided"
    for persona in result.personas:
        assert len({(s.question, s.call.seed) for s in persona.samples}) == samples


@BOTH
@pytest.mark.parametrize("votes", [("strong", "hype", "fading"), ("strong", "strong", "hype")])
def test_a_split_judge_does_not_commit(sampling, votes):
    (result,) = council.evaluate(
        limit=1, model=FunctionModel(judge_says(*votes)), sampling=sampling
    )
    assert (result.status, result.verdict, result.action) == ("judge_uncertain", None, None)
    assert "1 for hype" in result.reason


def test_a_pack_may_accept_a_majority(starter):
    edit(starter / "pack.yaml", "judge:\n", "judge:\n  agreement: majority\n")
    model = FunctionModel(judge_says("flawed", "worthwhile", "flawed"))
    (result,) = council.evaluate(proposals(1), starter, model=model)
    assert (result.verdict, result.action) == ("flawed", "decline")


@BOTH
def test_the_judge_may_abstain(sampling):
    (result,) = council.evaluate(
        limit=1, model=FunctionModel(judge_says("no_decision")), sampling=sampling
    )
    assert (result.status, result.verdict, result.action) == ("no_decision", None, None)
    assert "does not resolve" in result.reason


def test_a_failed_judge_run_is_incomplete(starter):
    answered = itertools.count()
    model = FunctionModel(
        lambda r: (
            InvalidReplyError("no JSON") if r.name == "judge" and next(answered) >= 2 else None
        )
    )
    (result,) = council.evaluate(proposals(1), starter, model=model)
    assert (result.status, result.verdict) == ("incomplete", None)
    assert "judge failed" in result.reason


def test_an_empty_slice_costs_no_call_and_the_judge_is_told(starter):
    model = FunctionModel()
    (result,) = council.evaluate([{"summary": "A plan."}], starter, model=model)
    assert (result.personas[2].status, result.personas[2].median) == ("no_data", None)
    assert not model.named("persona_accountant")
    assert "unknown rather than good or bad: Accountant" in model.named("judge")[0].text


def test_too_little_data_is_no_decision():
    model = FunctionModel()
    (result,) = council.evaluate({"name": "A", "ret_7d": 0.1, "btc_ret_90d": 0.2}, model=model)
    assert (result.status, result.p_favourable) == ("no_decision", None)
    assert "1 of 9" in result.reason
    assert not model.named("judge")


def test_bad_rows_are_rejected_and_the_rest_go_on(starter):
    model = FunctionModel()
    records = [
        {"id": "good", "summary": "Fine."},
        {"id": "empty", "budget": 5},
        {"id": "negative", "summary": "Bad.", "budget": -5},
        {"id": "words", "summary": "Bad.", "budget": "plenty"},
        {"id": "good", "summary": "Bad."},
    ]
    results = council.evaluate(records, starter, model=model)
    assert statuses(results) == ["decided", *["rejected"] * 4]
    causes = [
        "summary is required",
        "must be at least 0",
        "'plenty', which is not a number",
        "record 1 has it",
    ]
    for result, cause in zip(results[1:], causes, strict=True):
        assert cause in result.reason
    assert not any("Bad." in request.text for request in model.requests)
    assert rows("SELECT input->>'budget' FROM subjects WHERE subject_id = 'words'") == [["plenty"]]
    assert rows("SELECT count(DISTINCT subject_id) FROM verdicts") == [[5]]


def test_an_unchanged_slice_is_reused_unless_fresh(starter):
    model = FunctionModel()
    council.evaluate(proposals(1), starter, model=model)
    first = len(model.named("persona"))
    (result,) = council.evaluate(proposals(1)[0] | {"budget": 7}, starter, model=model)
    assert [persona.reused for persona in result.personas] == [True, True, False]
    assert all("accountant" in request.name for request in model.named("persona")[first:])
    model.requests.clear()
    (result,) = council.evaluate(proposals(1), starter, model=model, fresh=True)
    assert len(model.named("persona")) == first
    assert not any(persona.reused for persona in result.personas)


def test_a_dataframe_goes_in_and_comes_out(starter):
    frame = pd.DataFrame({"id": [7, 8], "Summary": ["A", "B"], "budget": [None, 5.0]}).set_index(
        "id"
    )
    table = council.evaluate(frame, starter, model=FunctionModel()).to_pandas()
    assert table["subject_id"].tolist() == ["7", "8"]
    assert table["score_accountant"].isna().tolist() == [True, False]


def test_a_misspelt_option_is_named():
    with pytest.raises(ConfigError, match="Did you mean 'endpoint'"):
        council.evaluate(endpont="http://127.0.0.1:1")
