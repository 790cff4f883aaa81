"""The model chooses, and the code quotes."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.panel.findings import own_words
from council.panel.parts import split
from function_model import FunctionModel
from helpers import proposals, rows

pytestmark = pytest.mark.quick
CONTRACT = "Keep your password safe.  We may close your account at any time. Prices include tax."


def finding_of(starter, summary, **reply):
    model = FunctionModel(lambda r: reply if r.name == "persona_champion_findings" else None)
    (result,) = council.evaluate({"summary": summary}, starter, model=model)
    return result.personas[0].findings[0], model.named("judge")[0].text


@pytest.mark.parametrize("sampling", ["probability", "classic"])
def test_a_fact_is_quoted_exactly_and_the_judge_reads_it_as_its_persona_did(sampling):
    reply = {"line": "Price in 90 days", "effect": "draws buyers"}
    model = FunctionModel(lambda r: reply if r.name == "persona_hype_agent_findings" else None)
    (result,) = council.evaluate(limit=1, model=model, sampling=sampling)
    assert "Price in 90 days: up 50%+" in result.personas[1].saw
    assert rows("SELECT text, why FROM findings WHERE persona_id = 'hype_agent'") == [
        ["Price in 90 days: up 61%. Draws buyers.", "Draws buyers."]
    ]
    for request in model.named("judge")[-4:]:
        assert "Hype agent found: Price in 90 days: up 50%+.\n" in request.text


@pytest.mark.parametrize(
    "words",
    ["It is up 12%.", "Ninety percent gone", "上涨了九成", "Lost ½ of it", "Worth millions", "٩٠"],
)
def test_words_with_a_figure_reach_neither_the_judge_nor_the_user(starter, words):
    model = FunctionModel(lambda request: {"effect": words, "rationale": words})
    (result,) = council.evaluate(proposals(1), starter, model=model)
    assert result.personas[2].findings[0].text == "Budget: $1,000."
    assert result.rationale == (
        "For: Champion (a real benefit). "
        "Against: Sceptic (likely to fail), Accountant (it loses money)."
    )
    assert not any(words in request.text for request in model.requests)


@pytest.mark.parametrize(
    ("objects", "verdict", "rationale"),
    [
        ("", "fine", "9 of 9 personas found no fault."),
        ("spam", "spam", "Against: Spam (spam). 8 of 9 personas found no fault."),
        ("", "toxic", "No persona took the judge's side. 9 of 9 personas found no fault."),
    ],
)
def test_a_persona_that_found_no_fault_is_on_neither_side(objects, verdict, rationale):
    def script(request):
        if request.name.startswith("judge"):
            return {"verdict": verdict, "rationale": f"Because it is {verdict}"}
        return {"answer": "yes" if request.name == f"persona_{objects}" else "no"}

    (result,) = council.evaluate({"text": "Hello"}, "moderation", model=FunctionModel(script))
    assert result.rationale == rationale


def test_the_judge_is_not_asked_why_it_cleared_what_nobody_remarked_on():
    model = FunctionModel(lambda request: {"answer": "no"})
    assert council.evaluate({"text": "Hello"}, "moderation", model=model)[0].verdict == "fine"
    assert not model.named("judge_rationale")


def test_no_recorded_wrong_finding_keeps_its_figure(shared):
    lines = (shared / "cases/wrong_findings.jsonl").read_text().splitlines()
    kept = [own_words(json.loads(line)["reason"]) for line in lines]
    assert kept == [None] * len(lines)


@given(st.text())
def test_a_models_words_never_hold_a_numeral(text):
    assert not any(map(str.isnumeric, own_words(text) or ""))


def test_words_that_break_off_are_left_out():
    assert own_words("Established customer with a known,") is None
    assert own_words("Named company,") == "Named company."


def test_a_passage_is_the_sentence_that_holds_the_quote(starter):
    finding, _ = finding_of(starter, CONTRACT, quote='"CLOSE your account"', effect="Sudden loss")
    assert finding.text == "“We may close your account at any time.” Sudden loss."
    assert CONTRACT[finding.passage.start : finding.passage.end].strip() == finding.passage.text


def test_an_endless_sentence_is_quoted_around_the_quote(starter):
    finding, _ = finding_of(
        starter, "word " * 400 + "the catch " + "word " * 400, quote="the catch"
    )
    assert "the catch" in finding.passage.text
    assert len(finding.passage.text) <= 400


def test_a_quote_that_is_not_in_the_data_is_stored_and_kept_from_the_judge(starter):
    finding, prompt = finding_of(starter, CONTRACT, quote="Funds vanish quickly", effect="Theft")
    assert (finding.supported, "Theft" in finding.text + prompt) == (False, False)
    assert rows(
        "SELECT count(*) FROM findings WHERE NOT supported AND persona_id = 'champion'"
    ) == [[1]]


def test_a_lens_that_found_no_fault_makes_none_up_and_does_not_outvote_the_others(starter):
    model = FunctionModel(lambda request: {"answer": "no"})
    (result,) = council.evaluate(proposals(1), starter, model=model)
    _, sceptic, accountant = result.personas
    assert (sceptic.findings, accountant.findings[0].why) == ([], None)
    prompt = model.named("judge")[0].messages[-1].content
    assert "Sceptic and Champion: It is harmless, but of little use." in prompt
    assert "Found no fault of their own kind: " in prompt
    assert ("Accountant:" in prompt, "Accountant found" in prompt) == (False, False)


def test_the_judge_is_never_told_clearly_of_an_unstable_score(starter):
    model = FunctionModel(lambda r: {"answer": "no"} if "convincing" in r.text else {"p": 0.99})
    council.evaluate(proposals(1), starter, model=model)
    assert "Champion: maybe a real benefit (99, spread 89)" in model.named("judge")[0].text


@given(st.text("ab .\n", max_size=400), st.integers(2, 60))
def test_parts_hold_the_whole_text_once(text, longest):
    parts = [text[start:end] for start, end in split(text, longest)]
    assert "".join(parts) == text
    assert max(map(len, parts)) <= longest
