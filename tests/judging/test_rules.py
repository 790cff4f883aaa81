from collections import Counter
from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.inference.requests import Call
from council.judging.gates import agreement_gate, integrity_gate
from council.judging.prompts import persona_orders
from council.judging.results import JudgeRun
from council.judging.tensions import pair_state
from council.packs.loading import load_pack
from council.panel.results import PersonaResult, Sample, consensus

pytestmark = pytest.mark.quick

PACK = load_pack("crypto")
CALL = Call(model="m", seed=0, latency_ms=0)
scores = st.floats(0, 100)


@st.composite
def judge_runs(draw):
    verdict = draw(st.sampled_from(["strong", "hype", "no_decision"]))
    support = {verdict: draw(st.floats(0, 1))}
    return JudgeRun(
        verdict=verdict, support=support, sampling="classic", persona_order=[], call=CALL
    )


def persona(samples, name="a"):
    middle, spread = consensus(samples) if samples else (None, None)
    return PersonaResult(
        persona_id=name,
        title=name,
        status="scored" if samples else "no_data",
        samples=[Sample(score=score, call=CALL) for score in samples],
        median=middle,
        spread=spread,
    )


@given(
    st.lists(judge_runs(), min_size=1, max_size=6),
    st.sampled_from(["unanimous", "majority"]),
    st.randoms(),
)
def test_only_agreement_commits_and_order_never_matters(runs, agreement, shuffler):
    pack = PACK.model_copy(update={"judge": PACK.judge.model_copy(update={"agreement": agreement})})
    outcome = agreement_gate(pack, runs)
    verdict, votes = Counter(run.verdict for run in runs).most_common(1)[0]
    agreed = votes == len(runs) if agreement == "unanimous" else votes > len(runs) / 2
    conviction = median(run.support.get(verdict, 0) for run in runs)
    chance = 1 / 7  # Among six verdicts and the abstention.
    if agreed and verdict != "no_decision" and conviction - chance < 0.05:
        assert (outcome.status, outcome.action) == ("judge_uncertain", None)
    elif agreed and verdict != "no_decision":
        assert (outcome.status, outcome.verdict) == ("decided", verdict)
        assert outcome.conviction == conviction
        assert outcome.action is not None
    else:
        assert outcome.status == ("no_decision" if agreed else "judge_uncertain")
        assert (outcome.verdict, outcome.action, outcome.conviction) == (None, None, None)
    shares = [{"strong": 1, "no_decision": 0.5}.get(run.verdict, 0) for run in runs]
    assert outcome.p_favourable == sum(shares) / len(runs)
    assert agreement_gate(pack, shuffler.sample(runs, len(runs))) == outcome


@given(st.lists(st.sampled_from([None, 0, 2, 3, 3, 3, 3, 3, 0]), min_size=9, max_size=9))
def test_the_judge_gets_only_whole_panels(counts):
    panel = {
        name: persona([60] * count, name)
        for name, count in zip(PACK.personas, counts, strict=True)
        if count is not None
    }
    outcome = integrity_gate(PACK, panel, 3)
    if set(counts) - {0, 3}:
        assert outcome.status == "incomplete"
    elif counts.count(3) < PACK.min_lenses:
        assert outcome.status == "no_decision"
    else:
        assert outcome is None


@given(st.lists(scores, max_size=5), st.lists(scores, max_size=5))
def test_a_pairs_state_mirrors_with_its_sides_and_its_scores(one, other):
    state = pair_state(persona(one), persona(other), 50)
    swapped = {"first_for": "second_for", "second_for": "first_for"}
    assert pair_state(persona(other), persona(one), 50) == swapped.get(state, state)
    assert (state == "no_data") == (not one or not other)
    if state in ("both_for", "first_for"):
        assert median(one) > 50
        assert max(one) - min(one) <= 50


@given(st.integers(3, 12), st.integers(1, 6), st.integers())
def test_each_run_reads_every_persona_in_an_order_of_its_own(count, runs, seed):
    names = [f"p{n}" for n in range(count)]
    orders = persona_orders(names, runs, seed)
    assert orders == persona_orders(names, runs, seed)
    assert [sorted(order) for order in orders] == [sorted(names)] * runs
    assert len({order[0] for order in orders}) == min(runs, count)
