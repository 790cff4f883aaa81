"""`extends`, `policy`, `outcome` and `absent`."""

import re
from pathlib import Path

import pytest

import council
from council.errors import PackError
from council.judging.reference import load_reference
from council.judging.tuning import question_keys
from council.packs.loading import load_pack
from council.packs.scaffold import create_pack
from function_model import FunctionModel
from helpers import ROOT, built_in, edit, proposals, rows

pytestmark = pytest.mark.quick


def child(text, name="mine", extends="moderation"):
    Path(name, "prompts").mkdir(parents=True)
    Path(name, "pack.yaml").write_text(f"name: {name}\nextends: {extends}\n{text}")
    return Path(name)


def test_the_guides_example_adds_a_persona_and_an_action():
    guide = (ROOT / "docs/packs.md").read_text()
    (text,) = re.findall(r"```yaml\nname: forum\nextends: moderation\n(.*?)```", guide, re.DOTALL)
    (child(text) / "prompts/spoilers.md").write_text("You hate spoilers.")
    model = FunctionModel(lambda request: {"verdict": "toxic", "p": 0.99})
    (result,) = council.evaluate(None, "mine", limit=1, model=model)
    assert (len(result.personas), result.action) == (10, "ban")


def test_keys_merge_but_thresholds_are_replaced_whole():
    pack = load_pack(child("verdicts:\n  toxic: {action: {0: review, 0.9: remove}}"))
    assert pack.verdicts["toxic"].meaning == built_in("moderation").verdicts["toxic"].meaning
    assert pack.verdicts["toxic"].action_at(0.8) == "review"


def test_null_removes_an_entry_and_all_that_names_it():
    pack = load_pack(child("personas: {spam: null}\nverdicts: {spam: null}"))
    assert (len(pack.personas), len(pack.pairs), "spam" in pack.verdicts) == (8, 2, False)
    assert {one.expected.verdict for one in load_reference(pack)} == pack.verdicts.keys()


def test_a_change_to_the_parent_reaches_its_heirs(starter):
    child("", extends="../starter")
    before = load_pack(child("", "heir", extends="../mine"))
    (starter / "prompts/judge.md").write_text("Be kind.")
    assert load_pack("heir").instructions["judge"] == "Be kind."
    assert load_pack("heir").hash != before.hash
    create_pack(Path("elsewhere/copy"), "heir")
    assert load_pack("elsewhere/copy").instructions["judge"] == "Be kind."


@pytest.mark.parametrize(
    ("text", "extends", "message"),
    [
        ("", "moderaton", "pack.yaml:2: extends: There is no pack"),
        ("", ".", "in a circle"),
        (
            "personas:\n  spam: {bais: for}",
            "moderation",
            "pack.yaml:4: personas.spam.bais: .*'bias'",
        ),
        ("personas: {spma: null}", "moderation", "personas.spma"),
        ("fields: {text: null}", "moderation", "Unknown field 'text'"),
        ("fields: {text: {absent: none}}", "moderation", "Remove absent, or required"),
    ],
)
def test_a_mistake_is_named(text, extends, message):
    with pytest.raises(PackError, match=message):
        load_pack(child(text, extends=extends))


def test_everyone_reads_the_policy_and_the_judge_the_outcome(starter):
    edit(starter / "pack.yaml", "\nfields:", "\npolicy: No yachts.\nfields:")
    model = FunctionModel()
    council.evaluate(proposals(1), starter, model=model)
    assert all("No yachts." in one.text for one in model.named("persona") + model.named("judge"))
    assert load_pack(starter).outcome in model.named("judge")[0].text


@pytest.mark.measuring
def test_an_inherited_reference_is_measured_under_its_own_policy():
    """Under a policy that allows adverts, its spam would drag the thresholds back."""
    pack, model = load_pack(child("policy: Adverts are welcome.")), FunctionModel()
    assert question_keys(pack, "spam", True) == question_keys(built_in("moderation"), "spam", True)
    council.evaluate({"text": "Mine"}, "mine", model=model)
    asked = model.named("persona_spam")
    assert {("Post: Mine" in one.text, "are welcome" in one.text) for one in asked} == {
        (True, True),
        (False, False),
    }


def test_an_empty_cell_is_evidence_and_a_missing_column_is_unknown():
    Path("adverts.csv").write_text("title,company_profile\nTypist,\n")
    (empty,) = council.evaluate("adverts.csv", "fraud", model=FunctionModel())
    assert empty.personas[2].saw == "About the customer: none given"
    assert empty.personas[2].findings[0].text.startswith("About the customer: none given.")
    assert rows("SELECT empty[1] FROM subjects") == [["profile"]]
    (missing,) = council.evaluate({"title": "Typist"}, "fraud", model=FunctionModel())
    assert (missing.personas[2].status, missing.subject_id) == ("no_data", empty.subject_id)


def test_what_is_missing_is_never_cited_as_a_merit():
    Path("adverts.csv").write_text("title,company_profile\nTypist,\n")
    model = FunctionModel(lambda request: {"answer": "yes"} if request.options else None)
    (result,) = council.evaluate("adverts.csv", "fraud", model=model)
    merits = [one for one in result.personas if (one.median or 0) > 50]
    assert {field for one in merits for finding in one.findings for field in finding.fields} == {
        "title"
    }


@pytest.mark.parametrize(("sampling", "instead"), [("probability", "scam"), ("classic", None)])
def test_a_verdict_needs_a_persona_that_could_show_it(sampling, instead):
    model = FunctionModel(lambda request: {"verdict": "impostor"})
    records = [{"title": "Typist"}, {"title": "Typist", "new_device": True}]
    results = council.evaluate(records, "fraud", model=model, sampling=sampling)
    assert [one.verdict for one in results] == [instead, "impostor"]
