import pytest
from hypothesis import given
from hypothesis import strategies as st

import council
from council.calibration.tuning import tune
from council.engines.weights import DEFAULT_MODEL
from council.errors import PackError
from council.inference.offsets import FINGERPRINT, load_offsets, measure_offset, without_offset
from council.judging.pooling import pooled
from council.judging.reference import load_reference
from council.judging.tuning import question_keys
from council.packs.loading import builtin_packs, load_pack
from council.progress import Progress
from council.settings import load_settings
from helpers import built_in, edit, rows, write_jsonl
from scripted import content, error

pytestmark = pytest.mark.measuring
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


def scan(pack, server, records=(GOOD, BAD), **options):
    return council.evaluate(list(records), pack, endpoint=server.url, **options)


def test_first_use_removes_a_models_standing_preference_once(serve, pack):
    server = serve(yes_sayer)
    good, bad = scan(pack, server)
    assert [one.median for one in good.personas] == pytest.approx([97] * 3, abs=0.1)
    assert [one.median for one in bad.personas] == pytest.approx([3] * 3, abs=0.1)
    assert (good.verdict, bad.verdict) == ("worthwhile", "flawed")
    server.requests.clear()
    assert scan(pack, server, [BAD], fresh=True)[0].p_favourable == bad.p_favourable
    assert not any("GOOD" in request.prompt for request in server.requests)
    assert rows("SELECT count(DISTINCT (method, offsets)), count(offsets) FROM scans") == [[1, 2]]


def test_a_saturated_model_keeps_its_resolution(serve, pack):
    def certain(request):
        doubt = 1e-4 if "SO-SO" in request.prompt else 1e-9
        said = "no" if "BAD" in request.prompt else "yes"
        return {"answer": said, "p": 1 - doubt} if "champion" in request.name else None

    results = scan(pack, serve(certain), [GOOD, {"summary": "SO-SO"}, BAD])
    assert [round(one.personas[0].median) for one in results] == [97, 82, 3]


def test_only_a_new_model_or_wording_is_measured(serve, pack):
    server, other = serve(yes_sayer), serve(yes_sayer, model="other")
    tune(load_pack(pack), load_settings(endpoint=server.url), Progress(), into_pack=True)
    edit(pack / "pack.yaml", "solve a real problem", "solve anything")
    server.requests.clear()
    for one in (server, other):
        scan(pack, one, [{"summary": "New", "budget": 5}])
    measuring = [one for one in server.named("persona") if "New" not in one.prompt]
    assert sum("solve anything" in one.prompt for one in measuring) == 2
    assert all("solve anything" in one.prompt or "$5" in one.prompt for one in measuring)
    assert any("BAD" in request.prompt for request in other.named("persona_sceptic"))


def test_other_weights_behind_a_name_are_measured_anew(serve, pack):
    scan(pack, serve(yes_sayer))

    def milder(request):
        return {"answer": "no"} if request.is_probe else {"p": yes_sayer(request)["p"] - 0.08}

    assert scan(pack, serve(milder), [BAD])[0].personas[0].median == pytest.approx(3, abs=0.1)


def test_a_failed_measurement_is_told_and_made_up_for_later(serve, pack, caplog):
    def refusing(request):
        refused = "BAD" in request.prompt and request.name == "persona_sceptic"
        return error(400, "Not allowed.") if refused else yes_sayer(request)

    server = serve(refusing)
    assert scan(pack, server, [GOOD])[0].personas[1].median == 40
    assert "The offsets of sceptic were not measured" in caplog.text
    server.script = yes_sayer
    assert scan(pack, server, [GOOD])[0].personas[1].median == pytest.approx(97, abs=0.1)


def test_a_judge_that_overlooks_its_panel_is_weighed_by_it(serve, pack):
    def script(request):
        return {"p": 0.6} if request.name == "judge" else yes_sayer(request)

    good, bad = scan(pack, serve(script))
    assert (good.verdict, bad.verdict) == ("worthwhile", "flawed")


def test_a_fall_back_to_json_is_filed_as_json(serve, pack, home):
    """The model turns out to think only once the probes are over."""
    thought = content("", "length", reasoning="Well")
    falling = serve(lambda r: thought if r.grammar and not r.is_probe else None, vllm="0.20.0")
    assert scan(pack, falling, [GOOD])[0].status == "decided"
    assert "scripted (JSON)" in load_offsets(home / "offsets/starter.json")
    kept = load_offsets(home / "offsets/starter.json").get("scripted", {})
    assert not any(key.startswith(("persona", "judge")) for key in kept)


def test_a_reference_must_cover_every_verdict(pack):
    edit(pack / "reference.jsonl", '"flawed"', '"worthwhile"')
    with pytest.raises(PackError, match="No subject expects flawed"):
        tune(load_pack(pack), load_settings(), Progress(), into_pack=False)


@given(st.floats(0.01, 0.4), st.floats(0.6, 0.99))
def test_two_groups_end_equally_far_from_the_middle(low, high):
    readings = [{"yes": p, "no": 1 - p} for p in (high, low)]
    offset = measure_offset({"yes": readings[:1], "no": readings[1:]})
    first, second = (without_offset(reading, offset)["yes"] for reading in readings)
    assert first + second == pytest.approx(1, abs=0.01)
    assert first > 0.9


@given(st.floats(0.7, 0.99), st.floats(0.001, 0.4))
def test_an_offset_never_lifts_an_abstention_over_a_verdict(leaning, abstaining):
    groups = {
        "good": [{"good": 1 - leaning, "bad": leaning, "no_decision": 1e-6}],
        "bad": [{"good": 1e-4, "bad": 1 - 1e-4, "no_decision": 1e-6}],
    }
    reading = {"good": 1e-6, "bad": 1 - abstaining, "no_decision": abstaining}
    shares = without_offset(reading, measure_offset(groups))
    assert shares["bad"] > shares["no_decision"]


def test_a_wording_that_the_model_reads_backwards_gets_no_offset():
    assert measure_offset({"yes": [{"yes": 0.2, "no": 0.8}], "no": [{"yes": 0.8, "no": 0.2}]}) == {}


@given(st.lists(st.floats(0.001, 1), min_size=6, max_size=6), st.floats(0.001, 0.999))
def test_pooling_lies_between_the_judge_and_the_panel_and_keeps_the_rest(weights, panel):
    names = [*built_in("moderation").verdicts, "no_decision"]
    said = {name: weight / sum(weights) for name, weight in zip(names, weights, strict=True)}
    now = pooled(built_in("moderation"), said, {"for": panel, "against": 1 - panel})
    before, after = (one["fine"] / (1 - one["no_decision"]) for one in (said, now))
    least, most = min(before, panel, 0.5), max(before, panel, 0.5)  # A sure judge is toned down.
    assert least - 1e-9 <= after <= most + 1e-9
    assert after > 0.5 or panel < 0.86
    assert (sum(now.values()), now["no_decision"], now["toxic"] / now["spam"]) == pytest.approx(
        (1, said["no_decision"], said["toxic"] / said["spam"])
    )


@pytest.mark.parametrize("name", builtin_packs())
def test_a_built_in_pack_has_current_offsets_for_the_default_model(name):
    pack = load_pack(name)
    assert load_reference(pack)
    measured = load_offsets(pack.folder / "offsets.json")[f"{DEFAULT_MODEL}"]
    needed = {
        key
        for role in (*pack.personas, "judge")
        for explained in (True, False)
        for key in question_keys(pack, role, explained)
    }
    assert needed == measured.keys() - {FINGERPRINT}, f"council packs tune {name} --into-pack"
