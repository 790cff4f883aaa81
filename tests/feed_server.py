"""The feeds' services on loopback, with invented assets or with recorded replies."""

import json
import re
import threading
import time
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from council.feeds.feed import built_in_feeds
from council.feeds.prices import PRICES
from scripted import Raw

SERVICES = sorted({feed.service.name for feed in built_in_feeds().values()} | {PRICES.name})


class Call(NamedTuple):
    service: str
    path: str
    query: dict
    headers: dict
    at: float


def address(coin):
    return "0xAb" + coin.encode().hex().ljust(38, "0")


def market(coin):
    return {
        "id": coin,
        "name": coin.title(),
        "symbol": "same",
        "current_price": 2.5,
        "market_cap": 5e7,
        "total_volume": 9e5,
        "price_change_percentage_24h": 1.5,
        "price_change_percentage_30d_in_currency": -20,
        "ath_change_percentage": -60,
        "max_supply": None,
        "last_updated": datetime.now(UTC).isoformat(),
    }


def rss(*items):
    body = "".join(
        f"<item><title>{title}</title><pubDate>{format_datetime(datetime.now(UTC))}</pubDate>"
        "<description>A crypto token.</description>"
        f"{''.join(f'<category>{tag}</category>' for tag in tags)}</item>"
        for title, *tags in items
    )
    return Raw(200, f"<rss><channel>{body}</channel></rss>")


class FeedServer(ThreadingHTTPServer):
    """`script` takes a `Call`, and returns a body, a `Raw`, or None for the usual reply."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, coins=("alpha", "beta", "gamma")):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.coins = list(coins)
        self.script = lambda call: None
        self.calls = []
        self.wrapped = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {"COUNCIL_FEED_PATIENCE": "2", "COUNCIL_CONTACT": "ops@example.org"}
        for name in SERVICES:
            self.settings[f"COUNCIL_FEEDS__{name.upper()}__URL"] = f"{self.url}/{name}"
            self.settings[f"COUNCIL_FEEDS__{name.upper()}__REQUESTS_PER_MINUTE"] = "1e6"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def to(self, service, path=""):
        return [call for call in self.calls if call.service == service and path in call.path]

    def usual(self, call):
        coin = call.path.rsplit("/", 1)[-1]
        match call.service, call.path:
            case "coingecko", "/coins/markets":
                page = int(call.query.get("page", 1))
                wanted = (
                    call.query["ids"].split(",")
                    if "ids" in call.query
                    else self.coins[250 * (page - 1) : 250 * page]
                )
                hidden = () if call.query.get("include_rehypothecated") == "true" else self.wrapped
                return [
                    market(coin) for coin in wanted if coin in self.coins and coin not in hidden
                ]
            case "coingecko", "/search/trending":
                return {"coins": [{"item": {"id": coin}} for coin in reversed(self.coins[:15])]}
            case "coingecko", _:
                return {
                    "asset_platform_id": "ethereum",
                    "platforms": {"base": "0x99", "ethereum": address(coin)},
                    "categories": ["Lending"],
                    "description": {"en": f'{coin} <a href="x">lends</a> money.'},
                    "links": {
                        "repos_url": {"github": ["", f"https://github.com/team/{coin}"]},
                        "snapshot_url": f"https://snapshot.org/#/{coin}.eth",
                    },
                }
            case "goplus", _:
                holders = [
                    {"address": "0x000dead", "percent": "0.5"},
                    {"address": "0x1", "percent": "0.2"},
                ]
                token = {
                    "is_honeypot": "0",
                    "is_mintable": "1",
                    "honeypot_with_same_creator": "3",
                    "sell_tax": "",
                    "buy_tax": "0.01",
                    "holders": holders,
                }
                return {"code": 1, "result": {call.query["contract_addresses"].lower(): token}}
            case "dexscreener", _:
                bases = ((coin.lower(), 7e5), ("0xother", 9e9))
                return [
                    {"baseToken": {"address": base}, "liquidity": {"usd": usd}}
                    for base, usd in bases
                ]
            case "defillama", "/protocols":
                return [
                    {
                        "id": f"{coin}{n}",
                        "slug": f"{coin}-v{n}",
                        "gecko_id": None,
                        "parentProtocol": f"parent#{coin}",
                    }
                    | {"address": address(coin) if n == 1 else None, "tvl": 1e6, "change_7d": 25}
                    | {"category": "CEX" if n == 3 else "Lending"}
                    for coin in self.coins
                    for n in (1, 2, 3)
                ]
            case "defillama", "/overview/fees":
                return {
                    "protocols": [
                        {"slug": f"{coin}-v2", "total30d": 400 if "dataType" in call.query else 900}
                        for coin in self.coins
                    ]
                }
            case "defillama", "/hacks":
                return [
                    {
                        "date": 1.7e9,
                        "amount": 5e6,
                        "defillamaId": 7,
                        "parentProtocolId": "parent#alpha",
                    }
                ]
            case "github", _ if coin in ("commits", "contributors"):
                last = call.query["page"] == "3"
                link = (
                    '<https://x/?page=2>; rel="next", <https://x/?per_page=100&page=3>; rel="last"'
                )
                return Raw(200, [{}] * (7 if last else 100), {} if last else {"link": link})
            case "github", _:
                return {
                    "archived": False,
                    "pushed_at": "2026-01-01T00:00:00Z",
                    "stargazers_count": 80,
                    "forks_count": 9,
                }
            case "coinpaprika", "/search":
                return {
                    "currencies": [
                        {"id": id, "name": call.query["q"]}
                        for id in ("impostor", call.query["q"].lower())
                    ]
                }
            case "coinpaprika", _ if call.path.startswith("/people"):
                return {"description": "Ran a bank."}
            case "coinpaprika", _:
                team = [] if coin == "beta" else [{"id": "lead", "name": f"Lead of {coin}"}]
                return {"team": team, "contracts": [{"contract": address(coin).lower()}]}
            case "coindesk", _:
                return rss(("Alpha gets a licence", "Alpha", "Policy"), ("Beta testers wanted",))
            case "sec", _:
                return rss(("SEC Charges Gamma With Fraud",))
            case "gdelt", _:
                return {"timeline": [{"data": [{"value": 4}, {"value": 5}]}]}
            case "snapshot", _:
                return {"data": {"proposals": [{"id": "1"}]}}
        return Raw(404, {"error": "not found"})


def recorded(samples):
    """A script that answers from the recordings, for bitcoin, tether, pepe and ssv-network."""

    def read(name):
        return json.loads((samples / f"{name}.json").read_text())

    pepe, ssv = (
        "0x6982508145454ce325ddbe47a25d4ec3d2311933",
        read("defillama/protocols")[0]["address"],
    )
    usdc = read("coingecko/coins_contract_usdc_2024") | {"public_notice": None, "description": {}}
    profiles = {
        "bitcoin": read("coingecko/coins_id_bitcoin_current_docs"),
        "tether": read("coingecko/coins_contract_tether_2021"),
        "pepe": usdc | {"platforms": {"ethereum": pepe}, "categories": ["Meme"]},
        "ssv-network": usdc | {"platforms": {"ethereum": ssv}, "categories": []},
    }
    markets = {one["id"]: one for one in read("coingecko/coins_markets_partial")}
    tokens = (
        read("goplus/token_security_pepe")["result"] | read("goplus/token_security_usdt")["result"]
    )
    files = {
        "coingecko/search/trending": "coingecko/search_trending",
        "defillama/protocols": "defillama/protocols",
        "defillama/overview/fees": "defillama/overview_fees_near_partial",
        "defillama/hacks": "defillama/hacks_2026-05",
        "github/.*/commits": "github/commits",
        "github/.*/contributors": "github/contributors",
        "github/.*": "github/repo",
        "coinpaprika/people/.*": "coinpaprika/people_id_docs",
        "snapshot": "snapshot/proposals_docs",
    }

    def script(call):
        coin = call.path.rsplit("/", 1)[-1]
        for pattern, name in files.items():
            if re.fullmatch(pattern, call.service + call.path):
                return read(name)
        match call.service, call.path:
            case "coingecko", "/coins/markets":
                now = {"last_updated": datetime.now(UTC).isoformat()}
                return [markets.get(id, market(id)) | now for id in call.query["ids"].split(",")]
            case "coingecko", _:
                return profiles[coin]
            case "goplus", _:
                return {"code": 1, "result": tokens}
            case "dexscreener", _:
                return read("dexscreener/latest_dex_tokens_pepe")["pairs"]
            case "coinpaprika", "/search":
                return {
                    "currencies": [{"id": id, "name": ""} for id in ("usdt-tether", "btc-bitcoin")]
                }
            case "coinpaprika", _:
                return read(f"coinpaprika/coins_id_{coin}")
            case "coindesk", _:
                text = (samples / "rss/coindesk.xml").read_text()
                return Raw(
                    200, re.sub("(?<=<pubDate>)[^<]*", format_datetime(datetime.now(UTC)), text)
                )
        return None

    return script


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        _, service, *rest = url.path.split("/", 2)
        path = "".join(f"/{part}" for part in rest)
        query = dict(parse_qsl(url.query))
        if length := self.headers["content-length"]:
            query = json.loads(self.rfile.read(int(length)))
        call = Call(
            service, path, query, {k.lower(): v for k, v in self.headers.items()}, time.monotonic()
        )
        self.server.calls.append(call)
        reply = self.server.script(call)
        reply = self.server.usual(call) if reply is None else reply
        reply = reply if isinstance(reply, Raw) else Raw(200, reply)
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"content-length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
