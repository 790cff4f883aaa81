"""From a universe to verdicts: stand-ins, gaps, checks on the whole, and forward returns."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import council
from council.calibration.returns import fetch_returns
from council.errors import ConfigError, FeedError, InputError
from council.feeds.universe import IdTable
from council.progress import Progress
from council.settings import load_settings
from council.subjects.dataset import ReadOptions
from feed_server import market
from helpers import built_in, edit, rows, statuses, write_jsonl
from scripted import Raw


def scan(server, *data, **options):
    return council.evaluate(*data, endpoint=server.url, explain=False, **options)


def down(service, path=""):
    return lambda call: Raw(503) if call.service == service and path in call.path else None


def age_the_cache(home, days):
    with closing(sqlite3.connect(home / "feeds-1.sqlite")) as database, database:
        database.execute("UPDATE kept SET at = at - ?", (days * 86_400,))


def test_a_pull_fills_nine_slices_and_can_be_scanned_again_exactly(feeds, serve, home):
    server = serve()
    alpha, *_ = results = scan(server, top=3)
    assert statuses(results) == ["decided"] * 3
    assert [persona.status for persona in alpha.personas] == ["scored"] * 9
    assert rows(
        "SELECT service, freshness, fetched_at IS NOT NULL FROM feed_reads "
        "WHERE subject_id = 'alpha' AND 'is_honeypot' IN fields"
    ) == [["goplus", "live", True]]
    calls, requests = len(feeds.calls), len(server.requests)
    (file,) = (home / "pulls").glob("*.jsonl")
    assert [one.as_of for one in scan(server, file)] == [one.as_of for one in results]
    scan(server, top=3, resume=True)
    assert (len(feeds.calls), len(server.requests)) == (calls, requests)
    scan(server, top=3)
    assert (
        len(feeds.to("coingecko", "/coins/alpha"))
        == len(feeds.to("coinpaprika", "/coins/alpha"))
        == 1
    )


def test_a_lost_fraud_check_does_not_read_as_a_clean_one(feeds, serve):
    feeds.script, server = down("goplus"), serve()
    assert statuses(scan(server, trending=True)) == ["decided"] * 3
    gap = "Unavailable, so unknown and not clean: the fraud check of the contract"
    for name, told in (("judge", True), ("persona_short_seller", True), ("persona_hype", False)):
        assert {gap in request.prompt for request in server.named(name)} == {told}


def test_a_recent_value_stands_in_with_its_age_and_an_old_one_does_not(feeds, serve, home):
    server = serve()
    scan(server, top=1)
    feeds.script = down("goplus")
    age_the_cache(home, days=2.1)
    (alpha,) = scan(server, top=1)
    assert "Selling: works normally" in alpha.personas[0].saw
    assert (
        "Out of date: the fraud check of the contract (2 days old)"
        in server.named("judge")[-1].prompt
    )
    age_the_cache(home, days=2)
    assert "Selling" not in scan(server, top=1)[0].personas[0].saw


def test_without_a_required_feed_a_subject_is_incomplete_and_costs_no_call(feeds, serve):
    shutil.copytree(built_in("crypto").folder, "strict")
    edit(Path("strict/pack.yaml"), "security: optional", "security: required")
    feeds.script, server = down("coingecko", "/coins/beta"), serve()
    Path("list.csv").write_text("id\nalpha\nbeta\nnosuchcoin\n")
    _, beta, unknown = results = scan(server, pack="./strict", watchlist="list.csv")
    assert statuses(results) == ["decided", "incomplete", "incomplete"]
    assert ("security feed" in beta.reason, "no asset with this id" in unknown.reason) == (
        True,
        True,
    )
    assert len(server.named("judge")) == 3


@pytest.mark.parametrize(
    ("change", "count", "check"),
    [
        ({"last_updated": "2020-01-01T00:00:00Z"}, 3, "Staleness"),
        ({"market_cap": None}, 3, "Column market_cap"),
        ({}, 1, "Row count"),
    ],
)
def test_a_broken_pull_stops_the_scan(feeds, serve, change, count, check):
    markets = [market(coin) | change for coin in feeds.coins[:count]]
    feeds.script, server = lambda call: markets if call.path == "/coins/markets" else None, serve()
    with pytest.raises(FeedError, match=check):
        scan(server, top=3)
    assert not server.requests


def test_an_optional_column_that_goes_null_is_a_warning(feeds, serve, caplog):
    server = serve()
    scan(server, top=3)
    feeds.script = lambda call: {"protocols": [{"slug": "x"}]} if "fees" in call.path else None
    assert statuses(scan(server, top=3)) == ["decided"] * 3
    assert "Column fees_30d: The fees feed gave it for 0 of 3" in caplog.text


def test_the_command_pages_to_the_end_in_bulk_and_says_how_long_it_takes(feeds, cli):
    feeds.coins = [f"coin{n}" for n in range(300)]
    shutil.copytree(built_in("crypto").folder, "lean")
    text = Path("lean/pack.yaml").read_text()
    Path("lean/pack.yaml").write_text(
        "".join(line for line in text.splitlines(True) if ": optional" not in line)
    )
    done = cli("pull", "--top", 260, "--pack", "./lean")
    assert [
        json.loads(line)["id"] for line in Path(done.stdout.strip()).read_text().splitlines()
    ] == feeds.coins[:260]
    assert (len(feeds.calls), "takes up to" in done.stderr) == (4, True)


def test_the_doctor_calls_the_feeds_only_on_request(feeds, cli, serve, on_prefect):
    feeds.coins, feeds.script = ["uniswap"], down("goplus")
    printed = cli(
        "doctor", "--feeds", "--endpoint", serve().url, "--format", "json", status=1
    ).stdout
    results = {row["check"]: row["result"] for row in json.loads(printed)}
    assert (results["markets"], results["security"]) == ("ok", "failed")


@pytest.mark.parametrize(
    "text",
    [
        "id,priority\nb,2\nc,\na,1\nb,3\n",
        "My list\n\nID;Priority;Note\n\nA;1;x\n;;\nB;2,5;y\nC;;z\n",
        "CoinGecko ID\na\nb\nc\n",
    ],
)
def test_a_watchlist_as_people_save_it(text):
    Path("list.csv").write_text(text)
    assert IdTable("list.csv", built_in("crypto"), ReadOptions()).ranked_ids() == ["a", "b", "c"]


@pytest.mark.parametrize("text", ["symbol\nBTC\n", "id\n../admin\n", "id,priority\na,soon\n"])
def test_a_bad_watchlist_is_refused(text):
    Path("list.csv").write_text(text)
    with pytest.raises(InputError, match="CoinGecko's ids"):
        IdTable("list.csv", built_in("crypto"), ReadOptions()).ranked_ids()


def test_one_universe_and_known_services(serve, monkeypatch):
    with pytest.raises(ConfigError, match="only one of"):
        scan(serve(), top=3, trending=True)
    monkeypatch.setenv("COUNCIL_FEEDS__GITHUP__KEY", "x")
    with pytest.raises(ConfigError, match="Did you mean 'github'"):
        scan(serve(), top=3)


def test_forward_returns_count_vanished_coins_and_an_outage_stores_nothing(feeds, serve, home):
    feeds.coins = ["up", "flat", "down", "gone", "unpriced"]
    server, then = serve(), datetime.now(UTC) - timedelta(days=31)
    scan(server, top=5)
    (file,) = (home / "pulls").glob("*.jsonl")
    past = [
        json.loads(line) | {"as_of": then.isoformat()} for line in file.read_text().splitlines()
    ]
    scan(server, write_jsonl("past.jsonl", past))
    feeds.coins.remove("gone")
    feeds.wrapped = ["unpriced"]  # It still trades, and is listed only on request.
    feeds.script = lambda call: {"coins": {}} if call.service == "defillama_prices" else None
    assert all(cohort["error"] for cohort in fetch_returns(load_settings(), Progress()))
    assert rows("FROM outcomes") == []

    def prices(call):
        if call.service != "defillama_prices":
            return None
        at = int(call.path.split("/")[3])
        known = (
            {"up": 3, "flat": 2, "down": 1, "gone": 9, "bitcoin": 2.5}
            if at > then.timestamp()
            else dict.fromkeys(("up", "flat", "down", "gone", "bitcoin"), 2)
        )
        stamp = {"gone": then.timestamp()}
        return {
            "coins": {
                f"coingecko:{id}": {"price": price, "timestamp": stamp.get(id, at)}
                for id, price in known.items()
            }
        }

    feeds.script = prices
    assert [
        (one["outcome"], one["vanished"]) for one in fetch_returns(load_settings(), Progress())
    ] == [("return_7d", 1), ("return_30d", 1)]
    assert rows(
        "SELECT subject_id, value, favourable, label FROM verdict_outcomes "
        "WHERE outcome = 'return_30d' ORDER BY value"
    ) == [
        ["gone", -1, False, "vanished"],
        ["down", -0.5, False, "lagged"],
        ["flat", 0, True, "beat"],
        ["up", 0.5, True, "beat"],
    ]
    assert rows("SELECT DISTINCT value - over_bitcoin FROM verdict_outcomes") == [[0.25]]
    assert fetch_returns(load_settings(), Progress()) == []


def test_one_old_price_among_fresh_ones_is_read_with_its_age(feeds, serve):
    old = {"last_updated": (datetime.now(UTC) - timedelta(days=365, hours=1)).isoformat()}
    markets = [market("alpha") | old, market("beta"), market("gamma")]
    feeds.script, server = lambda call: markets if call.path == "/coins/markets" else None, serve()
    alpha, beta, _ = scan(server, top=3)
    caveat = "Out of date: market figures (365 days old)"
    assert (caveat in alpha.personas[1].saw, caveat in beta.personas[1].saw) == (True, False)
    assert sum(caveat in request.prompt for request in server.named("judge")) == 3


def test_a_watchlist_takes_a_mapped_id_and_names_what_it_leaves(feeds, serve, cli):
    Path("holdings.csv").write_text("name,as_of,amount,slug\nA,2024-01-01,12,alpha\nB,,0.5,beta\n")
    results = scan(serve(), watchlist="holdings.csv", map={"id": "slug"})
    assert [one.subject_id for one in results] == ["alpha", "beta"]
    said = cli("pull", "--watchlist", "holdings.csv", "--map", "id=slug").stderr
    assert "were left: name, amount" in said


def test_old_pulls_go_once_the_history_holds_them(feeds, serve, home):
    server = serve()
    scan(server, top=3)
    (latest,) = (home / "pulls").glob("*.jsonl")
    scanned, unscanned = (latest.with_name(f"2020010{n}{latest.name[8:]}") for n in (1, 2))
    for copy in (scanned, unscanned, mine := latest.with_name("20200101-mine.jsonl")):
        shutil.copy(latest, copy)
        shutil.copy(latest.with_suffix(".checks"), copy.with_suffix(".checks"))
    scan(server, scanned)
    scan(server, top=3)
    assert [file.exists() for file in (scanned, unscanned, mine, latest)] == [
        False,
        True,
        True,
        True,
    ]
    assert not scanned.with_suffix(".checks").exists()
    assert rows("SELECT count(*) FROM subjects WHERE fields ->> 'price' = '2.5'") == [[9]]
