import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from council.calibration.fitting import fit_and_check, split
from council.calibration.metrics import accuracy_at, auroc
from council.calibration.promise import subjects_needed
from council.errors import InputError

pytestmark = pytest.mark.quick

pairs = st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.25, 0.5, 0.75, 1])), max_size=30)


def true_chance(conviction, favourable):
    """An overconfident judge, and more so when it is favourable."""
    return expit(0.9 * logit(conviction) - 0.3 - 0.5 * favourable)


def history(subjects, nights=1, seed=0):
    chance = np.random.default_rng(seed)
    conviction, favourable = expit(chance.normal(2.5, 1.5, subjects)), chance.random(subjects) < 0.5
    night = pd.DataFrame(
        {
            "subject": [f"s{number}" for number in range(subjects)],
            "judge_conviction": conviction,
            "judge_favourable": favourable,
            "correct": chance.random(subjects) < true_chance(conviction, favourable),
        }
    )
    return pd.concat(
        [night.assign(as_of=day, judged_at=day) for day in range(nights)], ignore_index=True
    )


def fitted(verdicts):
    return fit_and_check(verdicts, "method", "outcome", error_rate=0.1, confidence=0.9)


def test_a_fit_calibrates_rows_that_it_did_not_see():
    _, check = fitted(history(20_000))
    assert check["ece_before"] > 0.05 > 0.02 > check["ece_after"]
    assert check["brier_after"] < check["brier_before"]
    assert check["error_rate"] <= 0.1
    assert check["coverage"] > 0.35


def test_the_promised_error_rate_holds_as_often_as_stated():
    everyone = history(5000, seed=999)
    conviction, favourable = everyone["judge_conviction"], everyone["judge_favourable"]
    true_errors = []
    for seed in range(100):
        fit, _ = fitted(history(1000, seed=seed))
        if fit.threshold is not None:
            kept = (
                np.array(list(map(fit.probability, conviction, favourable, strict=True)))
                >= fit.threshold
            )
            true_errors.append(1 - true_chance(conviction, favourable)[kept].mean())
    assert len(true_errors) > 40
    assert sum(error > 0.1 for error in true_errors) <= 10


def test_nights_do_not_count_as_subjects():
    with pytest.raises(InputError, match="20 distinct subjects"):
        fitted(history(20, nights=100))
    parts = split(history(100, nights=9))
    assert [set(part["as_of"]) for part in parts] == [{0}, {4}, {8}]
    assert pd.concat(parts)["subject"].value_counts().tolist() == [1] * 100


def test_the_stated_number_of_subjects_is_enough_for_a_faultless_judge():
    fit, _ = fitted(history(subjects_needed(0.1, 0.9)).assign(correct=True))
    assert fit.threshold == 0
    assert 0.9 < fit.probability(0.9, True) < 1


@given(pairs, st.randoms())
def test_figures_do_not_depend_on_the_order_of_rows(rows, shuffler):
    rows = [(True, 0.5), (False, 0.5), *rows]
    truth, scores = zip(*rows, strict=True)
    assert auroc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    shuffled = zip(*shuffler.sample(rows, len(rows)), strict=True)
    assert accuracy_at(*shuffled, 0.7) == pytest.approx(accuracy_at(truth, scores, 0.7))
