"""What a fit may claim, over many synthetic histories."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.calibration.candidate import Aims, draw_sample, learn
from council.calibration.promise import Strata, lowest_threshold
from council.judging.results import JudgeRun
from council.learning.fitted_council import FittedCouncil
from council.learning.statement import Statement
from council.packs.loading import load_pack
from helpers import built_in
from synthetic import judged_rows


def test_shuffled_labels_put_no_fit_to_use(starter):
    pack, used = load_pack(starter), 0
    for seed in range(20):
        rows = judged_rows(np.arange(100) % 2 == 0, seed)
        for row, label in zip(rows, np.random.default_rng(seed).permutation(100) < 50, strict=True):
            row.favourable = bool(label)
        used += not learn(pack, rows, [], Aims(), None).why_not_used(pack)
    assert used <= 1


@pytest.mark.parametrize("drawn_evenly", [False, True], ids=["a random sample", "even labels"])
def test_each_actions_promise_holds_at_a_base_rate_of_five_percent(starter, drawn_evenly):
    pack, rates = load_pack(starter), {"fund": 0.02, "decline": 0.3}
    aims = Aims(error_rates=rates, confidence=0.9, base_rate=0.05 if drawn_evenly else None)
    world = judged_rows(np.arange(3000) % 20 > 0, seed=999, signal=3.5)
    made, broken = dict.fromkeys(rates, 0), dict.fromkeys(rates, 0)
    for seed in range(10):
        good = np.random.default_rng(seed).random(2500) > (0.5 if drawn_evenly else 0.05)
        rows = judged_rows(good, seed, signal=3.5)
        fit, predictor, *_ = learn(
            pack, rows, draw_sample(rows, 2500, aims, ()).promising, aims, None
        )
        decisions = FittedCouncil(pack, predictor, None).decide(
            [row.subject for row in world], [row.said for row in world]
        )
        acted = [
            (fit.apply(one, pack).action, row) for one, row in zip(decisions, world, strict=True)
        ]
        for action, rate in rates.items():
            if wrong := [
                row.favourable != (action == "fund") for given, row in acted if given == action
            ]:
                made[action] += 1
                broken[action] += np.mean(wrong) > rate
    assert min(made.values()) >= 3, made
    assert max(broken.values()) <= 1, broken


@pytest.mark.quick
@pytest.mark.parametrize("base_rate", [None, 0.05])
def test_a_rate_just_above_the_promise_is_seldom_promised(base_rate):
    """The hardest case: 11% of the verdicts are wrong, at every conviction."""
    chance, promised = np.random.default_rng(0), 0
    for _ in range(200):
        good = chance.random(1500) > (0.5 if base_rate else 0.05)
        condemned = chance.random(1500) < np.where(good, 0.11 * 0.05 / (0.89 * 0.95), 1)
        convictions = np.where(condemned, chance.random(1500), np.nan)
        strata = base_rate and Strata(good, base_rate, {True})
        promised += lowest_threshold([0, 1], convictions, ~good, 0.1, 0.9, strata) is not None
    assert promised <= 20


@pytest.mark.quick
@given(st.lists(st.floats(0, 1), min_size=7, max_size=7), st.floats(0.001, 0.999))
def test_a_weighted_verdict_is_on_the_likelier_side_and_of_the_judges_kind(weights, chance):
    pack = built_in("crypto")
    support = dict(zip((*pack.verdicts, "no_decision"), weights, strict=True))
    run = JudgeRun.model_construct(
        verdict=max(support, key=support.get), support=support, sampling="probability"
    )
    decision = Statement({}, {}, [run] * 3).weighted(pack, chance)
    assert decision.p_favourable == pytest.approx(chance)
    if decision.verdict:
        side = [name for name, one in pack.verdicts.items() if one.favourable == (chance > 0.5)]
        assert decision.verdict == max(side, key=support.get)
