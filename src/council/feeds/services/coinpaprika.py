"""CoinPaprika: an asset's team and its social following."""

import math
from datetime import datetime, timedelta
from urllib.parse import quote

import httpx

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Number, Reading, Shape, same_address
from council.network import retry_after

_MOST_CANDIDATES = 3
_AUDIENCES = {
    "twitter_followers": ("twitter", "followers"),
    "reddit_subscribers": ("reddit", "subscribers"),
    "telegram_members": ("telegram", "members"),
}


def _wait_asked(response: httpx.Response) -> float | None:
    """402 says that the month's calls are spent."""
    return {402: math.inf, 429: retry_after(response.headers, 10)}.get(response.status_code)


COINPAPRIKA = Service(
    "coinpaprika",
    "https://api.coinpaprika.com/v1",
    300,
    headers=lambda _, key: {"Authorization": key} if key else {},
    wait_asked=_wait_asked,
)


class _Named(Shape):
    id: str
    name: str
    position: str | None = None


class _Search(Shape):
    currencies: list[_Named]


class _Contract(Shape):
    contract: str


class _Link(Shape):
    url: str
    type: str
    stats: dict[str, Number] = {}


class _Coin(Shape):
    team: list[_Named] | None
    contracts: list[_Contract] | None = None
    links_extended: list[_Link] | None = None
    org_structure: str | None = None
    started_at: datetime | None = None


class _Person(Shape):
    description: str | None


def _is_same(coin: _Coin, asset: Asset) -> bool:
    """Names are shared, so a token is known by a contract, and a coin by its site or its code."""
    if not asset.native:
        theirs = [one.contract for one in coin.contracts or ()]
        return any(same_address(one, own) for one in theirs for own in asset.contracts.values())
    links = {_bare(link.url) for link in coin.links_extended or ()}
    return any(_bare(url) in links for url in (*asset.homepages, *asset.repositories))


def _bare(url: str) -> str:
    return url.lower().split("://")[-1].removeprefix("www.").rstrip("/")


async def team(client: ServiceClient, asset: Asset) -> Reading:
    found = await client.get(_Search, "/search", q=asset.name, c="currencies")
    for candidate in found.currencies[:_MOST_CANDIDATES]:
        coin = await client.get(_Coin, f"/coins/{quote(candidate.id, safe='')}")
        if _is_same(coin, asset):
            return await _reading(client, coin)
    return {}


async def _reading(client: ServiceClient, coin: _Coin) -> Reading:
    members = (coin.team or [])[:5]  # None listed is unknown, and never anonymous.
    background = None
    if members:
        lead = await client.get(_Person, f"/people/{quote(members[0].id, safe='')}")
        background = " ".join((lead.description or "").split()[:70])
    links = coin.links_extended or []
    return {
        "team": [", ".join(filter(None, (one.name, one.position))) for one in members],
        "team_background": background,
        "org_structure": coin.org_structure,
        "started_at": coin.started_at and coin.started_at.date(),
    } | {
        field: max(
            filter(None, (one.stats.get(count) for one in links if one.type == site)), default=None
        )
        for field, (site, count) in _AUDIENCES.items()
    }


FEEDS = [
    AssetFeed(
        "team",
        "the team and the social following",
        COINPAPRIKA,
        team,
        ("team", "team_background", "org_structure", "started_at", *_AUDIENCES),
        calls_a_subject=3,
        fresh_for=timedelta(days=7),
        stands_in_for=timedelta(days=45),
    )
]
