"""CoinGecko: which assets there are, their markets, and where else to look them up."""

import html
import re
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import quote

from pydantic import AwareDatetime, Field

from council.errors import FeedError, UnknownAssetError
from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Number, Reading, Shape, fraction

_PAGE = 250
_IDS_A_CALL = 150  # More would make the URL longer than some proxies take.
_DESCRIPTION_CHARACTERS = 600


def _headers(url: str, key: str | None) -> dict[str, str]:
    return {f"x-cg-{'pro' if '//pro-' in url else 'demo'}-api-key": key} if key else {}


COINGECKO = Service("coingecko", "https://api.coingecko.com/api/v3", 5, 30, _headers)


class _Market(Shape):
    id: str
    name: str
    symbol: str
    price: Number = Field(None, alias="current_price")
    market_cap: Number = None
    market_cap_rank: Number = None
    volume_24h: Number = Field(None, alias="total_volume")
    fully_diluted_valuation: Number = None
    circulating_supply: Number = None
    total_supply: Number = None
    max_supply: Number = None
    drawdown_from_ath: Number = Field(None, alias="ath_change_percentage")
    ret_24h: Number = Field(None, alias="price_change_percentage_24h")
    ret_7d: Number = Field(None, alias="price_change_percentage_7d_in_currency")
    ret_30d: Number = Field(None, alias="price_change_percentage_30d_in_currency")
    ret_365d: Number = Field(None, alias="price_change_percentage_1y_in_currency")
    last_updated: AwareDatetime | None = None


class _Links(Shape):
    homepage: list[str | None] = []
    repos_url: dict[str, list[str | None]] = {}
    snapshot_url: str | None = None


class _Coin(Shape):
    asset_platform_id: str | None
    platforms: dict[str, str | None]
    links: _Links
    categories: list[str | None] = []
    description: dict[str, str | None] = {}
    public_notice: str | None = None
    country_origin: str | None = None
    sentiment_votes_up_percentage: Number = None
    watchlist_portfolio_users: Number = None


class _Id(Shape):
    id: str


class _Trend(Shape):
    item: _Id


class _Trending(Shape):
    coins: list[_Trend] = Field(min_length=1)


async def _market_page(client: ServiceClient, **query: str | int) -> list[_Market]:
    query |= {"vs_currency": "usd", "per_page": _PAGE, "price_change_percentage": "7d,30d,1y"}
    return await client.get(list[_Market], "/coins/markets", **query)


async def top_ids(client: ServiceClient, count: int) -> list[str]:
    ids: dict[str, None] = {}  # Ranks move between two pages, so a coin can stand on both.
    for page in range(1, count // _PAGE + 3):
        markets = await _market_page(client, order="market_cap_desc", page=page)
        ids |= dict.fromkeys(market.id for market in markets)
        if len(ids) >= count or len(markets) < _PAGE:
            break
    return list(ids)[:count]


async def trending_ids(client: ServiceClient) -> list[str]:
    return [coin.item.id for coin in (await client.get(_Trending, "/search/trending")).coins]


async def markets_of(client: ServiceClient, ids: Sequence[str]) -> dict[str, _Market]:
    """An id that CoinGecko does not know is left out. Unasked, so are wrapped and staked tokens."""
    return {
        market.id: market
        for start in range(0, len(ids), _IDS_A_CALL)
        for market in await _market_page(
            client, ids=",".join(ids[start : start + _IDS_A_CALL]), include_rehypothecated="true"
        )
    }


async def _all_markets(client: ServiceClient) -> dict[str, _Market]:
    if not (markets := await markets_of(client, client.ids)):
        raise FeedError("it lists none of the assets. Check that their ids are CoinGecko's")
    return markets


async def markets(client: ServiceClient, asset: Asset) -> Reading:
    listed = await (client.once(_all_markets) if client.ids else markets_of(client, [asset.id]))
    if not (market := listed.get(asset.id)):
        raise UnknownAssetError("it lists no asset with this id. Use the API id on the coin's page")
    reading: Reading = market.model_dump(exclude={"id"}) | {"symbol": market.symbol.upper()}
    for field in ("ret_24h", "ret_7d", "ret_30d", "ret_365d", "drawdown_from_ath"):
        reading[field] = fraction(reading[field])
    # The record lags the price, so a coin at a new high can seem to stand above it.
    reading["drawdown_from_ath"] = reading["drawdown_from_ath"] and min(
        reading["drawdown_from_ath"], 0
    )
    return reading


async def trending(client: ServiceClient, asset: Asset) -> Reading:
    ids = await client.once(trending_ids)
    return {"trending_rank": ids.index(asset.id) + 1} if asset.id in ids else {}


async def profile(client: ServiceClient, asset: Asset) -> Reading:
    path = f"/coins/{quote(asset.id, safe='')}"
    coin = await client.get(_Coin, path, localization="false", tickers="false", market_data="false")
    chains = sorted(coin.platforms, key=lambda chain: chain != coin.asset_platform_id)
    space = re.search(r"#/(?:s:)?([\w.-]+)", coin.links.snapshot_url or "")
    description = _without_markup(coin.description.get("en"))
    if len(description) > _DESCRIPTION_CHARACTERS:
        description = description[:_DESCRIPTION_CHARACTERS].rpartition(" ")[0] + " …"
    return {
        "categories": list(filter(None, coin.categories))[:4],
        "description": description,
        "public_notice": _without_markup(coin.public_notice),
        "country_origin": coin.country_origin,
        "sentiment_up_share": fraction(coin.sentiment_votes_up_percentage),
        "watchlist_users": coin.watchlist_portfolio_users,
        "contracts": {chain: coin.platforms[chain] for chain in chains if coin.platforms[chain]},
        "native": coin.asset_platform_id is None,
        "homepages": list(filter(None, coin.links.homepage)),
        "repositories": list(filter(None, coin.links.repos_url.get("github", []))),
        "snapshot_space": space and space[1],
    }


def _without_markup(text: str | None) -> str:
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", "", text or "")).split())


FEEDS = [
    AssetFeed(
        "markets",
        "market figures",
        COINGECKO,
        markets,
        tuple(field for field in _Market.model_fields if field not in ("id", "last_updated")),
        calls_a_subject=1 / _IDS_A_CALL,
        needs=(),
        stands_in_for=timedelta(hours=30),
        dated_by="last_updated",
    ),
    AssetFeed(
        "trending",
        "trending searches",
        COINGECKO,
        trending,
        ("trending_rank",),
        calls_a_subject=0,
        needs=(),
        stands_in_for=timedelta(hours=12),
    ),
    AssetFeed(
        "profile",
        "the project's profile and public warnings",
        COINGECKO,
        profile,
        (
            "categories",
            "description",
            "public_notice",
            "country_origin",
            "sentiment_up_share",
            "watchlist_users",
        ),
        needs=("markets",),
        fresh_for=timedelta(hours=60),
        stands_in_for=timedelta(days=14),
    ),
]
