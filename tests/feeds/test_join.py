"""The user's own columns in a pull."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import council
from council.errors import InputError
from function_model import FunctionModel
from helpers import rows


def scan(**options):
    return council.evaluate(model=FunctionModel(), explain=False, **options)


def day(offset):
    return (datetime.now(UTC) + timedelta(days=offset)).date()


def test_rows_join_as_of_the_scan_with_their_source_and_age(feeds, caplog):
    Path("ours.csv").write_text(
        "Our figures\n\nCoin;As of;Unlocks (%);Market cap;Desk\n"
        f"ALPHA;{day(-40)};5;;x\nalpha;{day(-10)};30;7000;x\nalpha;{day(2)};90;;x\n"
        f"beta;{day(2)};50;;x\nstranger;{day(-1)};1;;x\n"
    )
    mapping = {"id": "Coin", "unlock_share_12m": "Unlocks (%)"}
    alpha, beta, _ = scan(top=3, join="ours.csv", map=mapping)
    for part in (
        "unlocks within a year: 30%",
        "Market cap: $5,000+",
        "joined figures (10 days old)",
    ):
        assert part in alpha.personas[2].saw
    assert "unlocks" not in beta.personas[2].saw
    assert rows(
        "SELECT feed, service, freshness, fetched_at::DATE::VARCHAR FROM feed_reads "
        "WHERE subject_id = 'alpha' AND 'market_cap' IN fields"
    ) == [["join", "ours.csv", "stand_in", str(day(-10))]]
    for told in ("match nothing in the pull: stranger", "only later rows: beta", "were left: Desk"):
        assert told in caplog.text


def test_a_watchlists_columns_fill_only_what_no_feed_gives(feeds, caplog):
    Path("list.csv").write_text(
        "id,priority,price,legal_status,started_at\nalpha,1,0.000001,Under inquiry,2020-01-01\n"
    )
    (alpha,) = scan(watchlist="list.csv")
    assert "Legal status: Under inquiry" in alpha.personas[5].saw
    assert rows("SELECT (fields->>'price')::DOUBLE > 0.001 FROM subjects") == [[True]]
    assert "were left: price, started_at." in caplog.text


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,tvl\nalpha,plenty", {}, "line 2: tvl is 'plenty'"),
        ("id,tvl\nalpha,1\nAlpha,2", {}, "line 3: line 2 gives alpha other values"),
        ("id,tvl\n,1", {}, "it has no id"),
        ("id,mood\nalpha,1", {}, "No column of ours.csv matches a field"),
        ("ticker,tvl\nA,1", {}, "has no column of ids"),
        ("id,tvl\nalpha,1", {"map": {"audits": "checks"}}, "no column 'checks'"),
        ("id,tvl\nalpha,1", {"top": None}, "adds columns to a pull"),
    ],
)
def test_a_bad_file_is_refused_before_any_call(feeds, table, options, message):
    Path("ours.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        scan(**{"top": 3, "join": ["ours.csv"]} | options)
    assert not feeds.calls
