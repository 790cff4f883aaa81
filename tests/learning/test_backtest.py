"""`council backtest`."""

from functools import partial

import pytest

import council
from council.errors import InputError
from function_model import FunctionModel
from helpers import rows
from synthetic import plans, reader

DAYS = ["2024-01-01", "2024-02-01", "2024-03-01"]


def snapshots():
    """The same 36 ids on three dates, latest first."""
    return [
        one
        | {
            "id": f"a{at}",
            "as_of": day,
            "gain": 0.3 if one["result"] == "won" else -0.2,
            "btc": 0.1,
        }
        for seed, day in reversed(list(enumerate(DAYS)))
        for at, one in enumerate(plans(36, seed))
    ]


@pytest.fixture
def backtest(starter):
    own = {"label": "gain", "above": 0, "explain": False}
    return partial(council.backtest, pack=starter, model=FunctionModel(reader), **own)


def test_each_date_is_fitted_to_the_outcomes_known_by_then(backtest):
    table = backtest(snapshots(), horizon=40, bitcoin="btc")
    assert table.as_of.is_monotonic_increasing
    assert table.groupby("as_of").fitted_on.max().tolist() == [0, 0, 36]
    assert (table.correct[:72].all(), table.correct[72:].all()) == (False, True)
    fund = next(row for row in table.attrs["actions"] if row["action"] == "fund")
    assert (fund["over_bitcoin"], fund["subjects"] <= 36 < fund["rows"]) == (
        pytest.approx(0.2),
        True,
    )
    assert rows("SELECT (SELECT count(*) FROM outcomes), count(*) FROM verdicts") == [[0, 0]]


def test_a_later_outcome_cannot_change_an_earlier_verdict(backtest):
    """Each outcome takes 20 days, so February's verdicts may know January's and no other."""
    turned = [
        one | {"gain": -one["gain"]} if one["as_of"] > DAYS[0] else one for one in snapshots()
    ]
    said = ["subject_id", "verdict", "conviction", "action", "p_favourable", "fitted_on"]
    first, second = (backtest(records, horizon=20)[said] for records in (snapshots(), turned))
    assert first[:72].equals(second[:72])
    assert (first.fitted_on[71], first[72:].equals(second[72:])) == (36, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "--horizon"),
        ({"as_of": None, "observed_at": "2025-01-01"}, "needs each row's date"),
        ({"observed_at": DAYS[0]}, "not after its data"),
    ],
)
def test_a_row_without_its_times_is_refused_before_any_call(backtest, change, message):
    with pytest.raises(InputError, match=message):
        backtest([one | change for one in snapshots()], model=(model := FunctionModel()))
    assert not model.requests


def test_names_and_returns_never_reach_the_model():
    assets = [
        {
            "id": "a",
            "as_of": day,
            "name": "Harbour",
            "ret_7d": 0,
            "tvl": 1,
            "commits_90d": 1,
            "gain": 0.777,
        }
        for day in DAYS
    ]
    table = council.backtest(
        assets, label="gain", above=0, horizon=7, model=(model := FunctionModel())
    )
    assert table.status.tolist() == ["decided"] * 3
    assert not any(word in one.text for one in model.requests for word in ("Harbour", "77", "2024"))
