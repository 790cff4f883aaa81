import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.calibration.tuning import tune
from council.judging.reference import load_reference
from council.engines.weights import DEFAULT_MODEL
from council.errors import PackError
from council.inference.offsets import FINGERPRINT, load_offsets, measure_offset, without_offset
from council.judging.prompts import JudgePrompts
from council.packs.loading import builtin_packs, load_pack
from council.panel.prompts import PersonaPrompts
from council.progress import Progress
from council.settings import load_settings
from helpers import edit, rows, write_jsonl
from scripted import content

PERSONAS = ["champion", "sceptic", "accountant"]
GOOD, BAD = {"summary": "GOOD", "budget": 11}, {"summary": "BAD", "budget": 99}


def yes_sayer(request):
    """It ranks well, and still says yes, and `worthwhile`, to everything."""
    good = "GOOD" in request.prompt or "$11" in request.prompt
    hoped_for = good == ("champion" in request.name or request.name == "judge")
    return {"p": 0.95 if hoped_for else 0.6}


@pytest.fixture
def pack(starter):
    write_jsonl(
        starter / "reference.jsonl",
        [
            GOOD | {"expect": {"verdict": "worthwhile", "for": PERSONAS}},
            BAD | {"expect": {"verdict": "flawed", "against": PERSONAS}},
        ],
    )
    return starter


def test_tuning_removes_a_models_standing_preference(serve, pack):
    url = serve(yes_sayer).url
    assert [r.verdict for r in council.evaluate([GOOD, BAD], pack, endpoint=url)] == [
        "worthwhile"
    ] * 2
    tune(load_pack(pack), load_settings(endpoint=url), Progress(), into_pack=False)
    good, bad = council.evaluate([GOOD, BAD], pack, endpoint=url)
    assert all(
        one.median > 50 > other.median
        for one, other in zip(good.personas, bad.personas, strict=True)
    )
    assert (good.verdict, bad.p_favourable < 0.5) == ("worthwhile", True)
    assert council.evaluate(BAD, pack, endpoint=url)[0].p_favourable == bad.p_favourable
    assert rows("SELECT offsets IS NOT NULL FROM scans ORDER BY started_at") == [
        [False],
        [True],
        [True],
    ]


def test_an_offset_holds_only_for_its_model_and_wording(serve, pack, caplog):
    url = serve(yes_sayer).url
    tune(load_pack(pack), load_settings(endpoint=url), Progress(), into_pack=True)
    (other,) = council.evaluate(BAD, pack, endpoint=serve(yes_sayer, model="other").url)
    assert other.personas[0].median == 60
    edit(pack / "pack.yaml", "solve a real problem", "solve anything")
    (reworded,) = council.evaluate(BAD, pack, endpoint=url)
    assert [sample.score == 60 for sample in reworded.personas[0].samples] == [True, False, False]
    assert "The offsets of champion have lapsed" in caplog.text


def test_an_offset_lapses_with_other_weights_behind_its_name(serve, pack, caplog):
    tune(load_pack(pack), load_settings(endpoint=serve(yes_sayer).url), Progress(), into_pack=False)
    other = serve(lambda request: {"answer": "no"} if request.is_probe else yes_sayer(request))
    assert council.evaluate(BAD, pack, endpoint=other.url)[0].personas[0].median == 60
    assert "measured on other weights" in caplog.text


def test_a_fall_back_to_json_is_filed_as_json(serve, pack, home):
    """The model turns out to think only once the probes are over."""
    thought = content("", "length", reasoning="Well")
    plain = serve(vllm="0.32.0")
    falling = serve(lambda r: thought if r.grammar and not r.is_probe else None, vllm="0.32.0")
    tune(load_pack(pack), load_settings(endpoint=plain.url), Progress(), into_pack=False)
    (result,) = council.evaluate(GOOD | {"budget": 5}, pack, endpoint=falling.url, fresh=True)
    assert result.personas[0].median == 90, "the plain offsets would make it 50"
    assert rows("SELECT offsets FROM scans") == [[None]]
    (later,) = council.evaluate(GOOD | {"budget": 5}, pack, endpoint=plain.url)
    assert (later.personas[0].median, later.personas[2].reused) == (
        pytest.approx(50, abs=0.1),
        False,
    )
    (home / "offsets/starter.json").unlink()
    for cached in home.glob("answers*"):
        cached.unlink()
    tune(load_pack(pack), load_settings(endpoint=falling.url), Progress(), into_pack=False)
    assert load_offsets(home / "offsets/starter.json").keys() == {"scripted (JSON)"}


def test_a_reference_must_cover_every_verdict(pack):
    edit(pack / "reference.jsonl", '"flawed"', '"worthwhile"')
    with pytest.raises(PackError, match="No subject expects flawed"):
        load_reference(load_pack(pack))


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_two_groups_end_equally_far_from_the_middle(one, other):
    readings = [{"yes": p, "no": 1 - p} for p in (one, other)]
    offset = measure_offset({"yes": readings[:1], "no": readings[1:]})
    first, second = (without_offset(reading, offset)["yes"] for reading in readings)
    assert first + second == pytest.approx(1, abs=1e-3)
    assert (first - second) * (one - other) >= 0


@pytest.mark.parametrize("name", builtin_packs())
def test_a_built_in_pack_has_current_offsets_for_the_default_model(name):
    pack = load_pack(name)
    assert load_reference(pack)
    measured = load_offsets(pack.folder / "offsets.json")[f"{DEFAULT_MODEL}"]
    wordings = {
        key for name in pack.personas for key in PersonaPrompts(pack, name, False).question_keys
    }
    assert wordings | {JudgePrompts(pack, False).question_key} == measured.keys() - {FINGERPRINT}, (
        f"council packs tune {name} --into-pack"
    )
