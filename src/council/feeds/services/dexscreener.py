"""DexScreener: a token's liquidity and trades on decentralised exchanges."""

from datetime import UTC, datetime
from urllib.parse import quote

from pydantic import Field

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Number, Reading, Shape, same_address, total

DEXSCREENER = Service("dexscreener", "https://api.dexscreener.com", 240)
_CHAINS = {
    "ethereum": "ethereum",
    "binance-smart-chain": "bsc",
    "base": "base",
    "solana": "solana",
    "arbitrum-one": "arbitrum",
    "polygon-pos": "polygon",
}


class _Token(Shape):
    address: str


class _Pair(Shape):
    base: _Token = Field(alias="baseToken")
    liquidity: dict[str, Number] = {}
    txns: dict[str, dict[str, Number]] = {}
    created_ms: Number = Field(None, alias="pairCreatedAt")


class _NoPairs(Shape):
    pairs: None


async def pairs(client: ServiceClient, asset: Asset) -> Reading:
    chain, address = next(iter(asset.contracts.items()), ("", ""))
    if asset.native or chain not in _CHAINS:
        return {}
    path = f"/token-pairs/v1/{_CHAINS[chain]}/{quote(address, safe='')}"
    reply: list[_Pair] | _NoPairs = await client.get(list[_Pair] | _NoPairs, path)  # type: ignore[arg-type]
    # Where the token is the quote, a pair's figures describe another coin.
    listed = reply if isinstance(reply, list) else []
    if not (own := [pair for pair in listed if same_address(pair.base.address, address)]):
        return {}
    first = min((pair.created_ms for pair in own if pair.created_ms), default=None)
    return {
        "liquidity_usd": total([pair.liquidity.get("usd") for pair in own]),
        "pair_created_at": first and datetime.fromtimestamp(first / 1000, UTC).date(),
        "dex_buys_24h": total([pair.txns.get("h24", {}).get("buys") for pair in own]),
        "dex_sells_24h": total([pair.txns.get("h24", {}).get("sells") for pair in own]),
    }


_FIELDS = ("liquidity_usd", "pair_created_at", "dex_buys_24h", "dex_sells_24h")
FEEDS = [AssetFeed("pairs", "liquidity on exchanges", DEXSCREENER, pairs, _FIELDS)]
