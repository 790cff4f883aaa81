"""DefiLlama: deposits, fees, audits and hacks, each in one call for all assets."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Number, Reading, Shape, same_address, total

DEFILLAMA = Service("defillama", "https://api.llama.fi", 60)
_COINGECKO_CHAINS = {
    "bsc": "binance-smart-chain",
    "polygon": "polygon-pos",
    "arbitrum": "arbitrum-one",
    "optimism": "optimistic-ethereum",
    "avax": "avalanche",
}
_NO_CHARTS = {"excludeTotalDataChart": "true", "excludeTotalDataChartBreakdown": "true"}


class _Protocol(Shape):
    id: str
    slug: str
    gecko_id: str | None
    address: str | None = None
    category: str | None = None
    parent: str | None = Field(None, alias="parentProtocol")
    tvl: Number = None
    change_7d: Number = None
    audits: str | None = None
    audit_links: list[str] | None = None


class _Takings(Shape):
    slug: str | None = None
    id: str | None = Field(None, alias="defillamaId")
    total30d: Number = None
    total60dto30d: Number = None


class _Overview(Shape):
    protocols: list[_Takings] = Field(min_length=1)


class _Hack(Shape):
    date: float
    amount: Number = None
    technique: str | None = None
    id: str | None = Field(alias="defillamaId")
    parent: str | None = Field(None, alias="parentProtocolId")


_Protocols = Annotated[list[_Protocol], Field(min_length=1)]
_Hacks = Annotated[list[_Hack], Field(min_length=1)]


async def _index(client: ServiceClient) -> dict[str, list[_Protocol]]:
    """By CoinGecko id, by address in lower case, and by parent."""
    index = defaultdict(list)
    protocols: list[_Protocol] = await client.get(_Protocols, "/protocols")
    for protocol in protocols:
        address = (protocol.address or "").split(":", 1)[-1].lower()
        if protocol.category != "CEX":  # An exchange's reserves are not deposits in a protocol.
            for key in filter(None, (protocol.gecko_id, address, protocol.parent)):
                index[key].append(protocol)
    return index


async def _family(client: ServiceClient, asset: Asset) -> list[_Protocol]:
    """A parent's children carry no CoinGecko id, so they are found by address, then by parent."""
    index = await client.once(_index)
    own = list(index.get(asset.id, ()))
    for chain, address in asset.contracts.items():
        for protocol in index.get(address.lower(), ()):
            prefix, colon, rest = (protocol.address or "").partition(":")
            on_chain = _COINGECKO_CHAINS.get(prefix, prefix) == chain
            if (colon and on_chain and same_address(rest, address)) or (
                not colon and (chain == "ethereum" or asset.native)
            ):
                own.append(protocol)
    siblings = [other for one in own if one.parent for other in index[one.parent]]
    return list({protocol.id: protocol for protocol in (*own, *siblings)}.values())


async def protocols(client: ServiceClient, asset: Asset) -> Reading:
    if not (family := await _family(client, asset)):
        return {}
    moves = [(one.tvl, one.change_7d) for one in family]
    weeks = [
        (now, now / (1 + up / 100)) for now, up in moves if now and up is not None and up > -100
    ]
    # `audits` is a code for how it was audited, and not a count.
    reports = {link for one in family for link in one.audit_links or ()}
    audited = [one.audits != "0" for one in family if one.audits]
    return {
        "tvl": total([one.tvl for one in family]),
        "tvl_change_7d": sum(now for now, _ in weeks) / sum(then for _, then in weeks) - 1
        if weeks
        else None,
        "audits": len(reports) or (int(any(audited)) if audited else None),
    }


async def _takings(client: ServiceClient) -> list[list[_Takings]]:
    kinds: tuple[dict[str, str], ...] = ({}, {"dataType": "dailyRevenue"})
    return [
        (await client.get(_Overview, "/overview/fees", **_NO_CHARTS, **kind)).protocols
        for kind in kinds
    ]


async def fees(client: ServiceClient, asset: Asset) -> Reading:
    if not (family := await _family(client, asset)):
        return {}
    ids, slugs = {one.id for one in family}, {one.slug for one in family}
    paid, kept = (
        [one for one in overview if one.id in ids or one.slug in slugs]
        for overview in await client.once(_takings)
    )
    return {
        "fees_30d": total([one.total30d for one in paid]),
        "fees_previous_30d": total([one.total60dto30d for one in paid]),
        "revenue_30d": total([one.total30d for one in kept]),
    }


async def _all_hacks(client: ServiceClient) -> list[_Hack]:
    return await client.get(_Hacks, "/hacks")


async def hacks(client: ServiceClient, asset: Asset) -> Reading:
    if not (family := await _family(client, asset)):
        return {}
    keys = {key for one in family for key in (one.id, one.parent) if key}
    own = [hack for hack in await client.once(_all_hacks) if {hack.id, hack.parent} & keys]
    return {
        "hacks": [
            f"{datetime.fromtimestamp(hack.date, UTC):%B %Y}, {hack.technique or 'method unknown'}"
            for hack in sorted(own, key=lambda hack: -hack.date)[:5]
        ],
        "hack_losses_usd": total([hack.amount for hack in own]),
    }


FEEDS = [
    AssetFeed(
        "protocols",
        "deposits and audits",
        DEFILLAMA,
        protocols,
        ("tvl", "tvl_change_7d", "audits"),
        0,
    ),
    AssetFeed(
        "fees",
        "fees and revenue",
        DEFILLAMA,
        fees,
        ("fees_30d", "fees_previous_30d", "revenue_30d"),
        0,
    ),
    AssetFeed(
        "hacks",
        "the record of hacks",
        DEFILLAMA,
        hacks,
        ("hacks", "hack_losses_usd"),
        0,
        stands_in_for=timedelta(days=7),
    ),
]
