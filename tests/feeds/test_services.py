"""Each feed against a service on loopback: its usual reply, its traps, and its ways of failing."""

import json
import time
from itertools import pairwise

import pytest

from council.feeds.feed import built_in_feeds
from council.feeds.session import open_session
from council.inference.loop import run_aside
from council.settings import load_settings
from feed_server import address, recorded, rss
from scripted import Raw

FEEDS = built_in_feeds()
PATHS = {
    "markets": "/coins/markets",
    "trending": "/search/trending",
    "profile": "/coins/alpha",
    "protocols": "/protocols",
    "fees": "/overview/fees",
    "hacks": "/hacks",
}
LIMITS = {
    "goplus": Raw(200, {"code": 4029, "message": "too many requests"}, {"retry_after": 0.2}),
    "github": Raw(403, {"message": "secondary rate limit"}, {"retry_after": 0.2}),
}


def read(names=FEEDS, coin="alpha"):
    wanted = [feed for name, feed in FEEDS.items() if name in {*names, "markets", "profile"}]

    async def run():
        async with open_session(load_settings()) as session:
            session.ids.append(coin)
            return await session.read(coin, wanted, None, lambda: None)

    return run_aside(run())


def values(coin="alpha"):
    fetched = read(coin=coin)
    return {field: one.reading.get(field) for one in fetched.values() for field in one.state.fields}


def answering(name, reply):
    """A script that gives this feed's calls the reply, or each of an iterator's."""

    def script(call):
        own = call.service == FEEDS[name].service.name and call.path.startswith(PATHS.get(name, ""))
        return (next(reply, None) if hasattr(reply, "__next__") else reply) if own else None

    return script


def test_the_usual_replies_fill_the_fields(feeds):
    expected = {
        "ret_30d": -0.2,
        "max_supply": None,
        "trending_rank": 3,
        "description": "alpha lends money.",
        "is_honeypot": False,
        "is_mintable": True,
        "honeypot_with_same_creator": True,
        "hidden_owner": None,
        "sell_tax": None,
        "top10_holder_share": 0.2,
        "lp_locked_share": None,
        "liquidity_usd": 7e5,
        "tvl": 2e6,
        "tvl_change_7d": 0.25,
        "fees_30d": 900,
        "revenue_30d": 400,
        "hack_losses_usd": 5e6,
        "commits_90d": 207,
        "team": ["Lead of alpha"],
        "policy_headlines": ["Alpha gets a licence"],
        "news_articles_7d": 9,
        "governance_proposals_90d": 1,
    }
    found = values()
    assert {field: found[field] for field in expected} == expected
    assert [call.query["contract_addresses"] for call in feeds.to("goplus")] == [address("alpha")]
    assert len(feeds.to("defillama", "/protocols")) == 1


def test_a_shared_symbol_or_a_word_in_a_headline_joins_nothing(feeds):
    beta = values("beta")
    assert (beta["hacks"], beta["headlines"], beta["team"], beta["enforcement_actions"]) == (
        [],
    ) * 4
    assert values("gamma")["enforcement_actions"] == ["SEC Charges Gamma With Fraud"]


@pytest.mark.parametrize("name", FEEDS)
def test_a_rate_limit_is_waited_out(feeds, name):
    service = FEEDS[name].service.name
    limit = LIMITS.get(service, Raw(429, "Slow down", {"retry_after": 0.2}))
    feeds.script = answering(name, iter([limit]))
    assert read([name])[name].state.freshness == "live"
    first, second, *_ = feeds.to(service, PATHS.get(name, ""))
    assert second.at - first.at >= 0.2


@pytest.mark.parametrize("name", FEEDS)
@pytest.mark.parametrize(
    "reply",
    [
        Raw(503, "Down"),
        Raw(429, "", {"retry_after": 3600}),
        Raw(200, ""),
        Raw(200, {"renamed": [1]}),
        Raw(200, "<html>Error"),
    ],
    ids=["outage", "limit used up", "empty", "changed shape", "error page"],
)
def test_a_failure_is_never_a_feed_with_nothing_to_say(feeds, name, reply):
    feeds.script = answering(name, reply)
    state, reading, _ = read([name])[name]
    assert (state.freshness, reading) == ("unavailable", {})
    assert state.cause


@pytest.mark.parametrize(
    ("name", "reply", "freshness"),
    [
        ("markets", [], "unavailable"),
        ("protocols", [], "unavailable"),
        ("hacks", [], "unavailable"),
        ("headlines", rss(), "unavailable"),
        ("security", {"code": 1, "result": {}}, "unavailable"),
        ("security", {"code": 2, "message": "pending"}, "unavailable"),
        (
            "security",
            {"code": 1, "result": {address("alpha"): {"honeypot_v2": "1"}}},
            "unavailable",
        ),
        (
            "security",
            {"code": 1, "result": {address("alpha"): {"is_honeypot": "maybe"}}},
            "unavailable",
        ),
        ("team", Raw(402, {"error": "spent"}), "unavailable"),
        ("governance", {"errors": [{"message": "bad query"}]}, "unavailable"),
        (
            "pairs",
            [{"baseToken": {"address": address("alpha")}, "pairCreatedAt": 1e18}],
            "unavailable",
        ),
        ("pairs", [], "live"),
        ("pairs", {"pairs": None}, "live"),
        ("coverage", {}, "live"),
        ("team", {"currencies": []}, "live"),
    ],
)
def test_an_empty_list_is_a_failure_only_where_the_service_always_has_something(
    feeds, name, reply, freshness
):
    feeds.script = answering(name, reply)
    state, reading, _ = read([name])[name]
    assert (state.freshness, reading) == (freshness, {})


@pytest.mark.parametrize(
    ("reply", "count"),
    [(Raw(204), 0), (Raw(409, {}), 0), (Raw(403, {"message": "list is too large"}), None)],
)
def test_githubs_statuses_that_are_answers(feeds, reply, count):
    feeds.script = answering("contributors", reply)
    assert read(["contributors"])["contributors"].reading == {"code_repo_contributors": count}


def test_githubs_spent_hour_is_not_waited_for(feeds):
    headers = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": int(time.time()) + 3000}
    feeds.script = answering("repository", Raw(403, {}, headers))
    assert "Set its key" in read(["repository"])["repository"].state.cause
    assert len(feeds.to("github")) == 1


def test_a_key_goes_only_to_its_service_and_into_no_message(feeds, monkeypatch):
    monkeypatch.setenv("COUNCIL_FEEDS__GITHUB__KEY", "gh-secret")
    replies = iter(
        [Raw(301, "", {"location": "http://127.0.0.1:1/github/moved"}), Raw(401, "Bad gh-secret")]
    )
    feeds.script = answering("repository", replies)
    assert read(["repository"])["repository"].state.cause == "HTTP 401 Bad [key]. Check its key"
    assert {call.service for call in feeds.calls if "gh-secret" in str(call.headers)} == {"github"}
    assert feeds.to("github")[-1].path == "/moved"


def test_calls_keep_to_the_rate(feeds, monkeypatch):
    monkeypatch.setenv("COUNCIL_FEEDS__GITHUB__REQUESTS_PER_MINUTE", "300")
    read(["repository", "contributors"])
    calls = feeds.to("github")
    assert len(calls) == 5
    assert all(later.at - earlier.at > 0 for earlier, later in pairwise(calls))
    assert calls[-1].at - calls[0].at > 0.6


def test_headlines_are_collected_over_nights(feeds):
    values()
    feeds.script = answering("headlines", rss(("Alpha grows", "Alpha")))
    assert sorted(values()["headlines"]) == ["Alpha gets a licence", "Alpha grows"]


def test_the_recorded_replies(feeds, shared):
    samples = shared / "reference/samples"
    feeds.script = script = recorded(samples)
    bitcoin, tether, pepe, ssv = map(values, ("bitcoin", "tether", "pepe", "ssv-network"))
    assert (bitcoin["price"], bitcoin["is_honeypot"], bitcoin["team"][0][:7]) == (
        81722,
        None,
        "Satoshi",
    )
    assert (tether["trust_list"], tether["is_mintable"], tether["lp_locked_share"]) == (
        True,
        True,
        None,
    )
    assert (tether["liquidity_usd"], len(tether["policy_headlines"])) == (None, 1)
    assert (pepe["is_honeypot"], pepe["holder_count"], round(pepe["lp_locked_share"], 3)) == (
        False,
        573054,
        0.999,
    )
    assert (pepe["liquidity_usd"] > 1e7, pepe["team"], round(ssv["tvl"] / 1e9)) == (True, None, 8)

    mint = "USD1ttGY1N17NEEHLmELoaybftRBUSErhqYiQzvEmuB"
    pairs = json.loads((samples / "dexscreener/token_pairs_v1_usd1_solana.json").read_text())
    token = json.loads((samples / "goplus/solana_token_security_ray_inner.json").read_text())
    replies = {
        "/coins/usd1": {"asset_platform_id": "solana", "platforms": {"solana": mint}, "links": {}},
        "/solana/token_security": {"code": 1, "result": {mint: token}},
        f"/token-pairs/v1/solana/{mint}": pairs,
    }
    feeds.script = lambda call: replies.get(call.path) or script(call)
    solana = values("usd1")
    own = [pair["liquidity"]["usd"] for pair in pairs if pair["baseToken"]["symbol"] == "USD1"]
    assert (solana["liquidity_usd"], solana["is_mintable"], solana["trust_list"]) == (
        sum(own),
        False,
        True,
    )


@pytest.mark.parametrize(
    ("title", "is_its_own"),
    [
        ("SEC Charges Alpha Street Advisers With Fraud", False),
        ("SEC Charges Alpha Capital and Its Founder", False),
        ("SEC Charges Alpha & Co. With Fraud", False),
        ("SEC Charges Alpha, Smith and Partners", False),
        ("SEC Sues Alpha-One Fund", False),
        ("SEC Charges Alpha", True),
        ("SEC Charges Alpha and Its Founder With Fraud", True),
        ("SEC Charges Alpha Labs, Inc. for an Unregistered Offering", True),
        ("SEC Halts Alpha's Token Sale", True),
    ],
)
def test_a_charge_is_a_coins_only_if_it_names_the_whole_party(feeds, title, is_its_own):
    feeds.script = answering("enforcement", rss((title.replace("&", "&amp;"),)))
    assert values()["enforcement_actions"] == [title] * is_its_own


@pytest.mark.parametrize(
    ("trap", "expected"),
    [
        ({}, {"sell_tax": 0, "is_honeypot": False, "transfer_hook": False}),
        ({"transfer_fee": {"current_fee_rate": {"fee_rate": "2500"}}}, {"sell_tax": 0.25}),
        ({"transfer_fee": {"scheduled_fee_rate": [{"fee_rate": "900"}]}}, {"sell_tax": 0.09}),
        ({"transfer_hook": [{"address": "x"}]}, {"transfer_hook": True, "is_honeypot": None}),
        ({"non_transferable": "1"}, {"is_honeypot": True}),
        ({"none_transferable": "1"}, {"is_honeypot": True}),
        ({"default_account_state": "2"}, {"frozen_by_default": True, "is_honeypot": None}),
    ],
)
def test_the_traps_of_a_solana_token(feeds, trap, expected):
    token = {"mintable": {"status": "0"}, "non_transferable": "0", "default_account_state": "1"}
    token |= {"transfer_fee": {}, "transfer_hook": []} | trap
    replies = {
        "/coins/alpha": {"asset_platform_id": "solana", "platforms": {"solana": "M"}, "links": {}},
        "/solana/token_security": {"code": 1, "result": {"M": token}},
    }
    feeds.script = lambda call: replies.get(call.path)
    found = values()
    assert {field: found[field] for field in expected} == expected


def test_a_pending_fraud_check_is_asked_for_again(feeds):
    pending = {"code": 2, "message": "partial data"}
    feeds.script = answering("security", iter([pending]))
    assert read(["security"])["security"].state.freshness == "live"
    feeds.script = answering("security", pending)
    assert read(["security"], "beta")["security"].state.freshness == "unavailable"
