"""Headlines from CoinDesk and the SEC. Neither can be searched, so their items are collected."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from xml.etree import ElementTree

from council.feeds.client import Service, ServiceClient, ShapeError
from council.feeds.feed import Asset, AssetFeed, Reading, Shape

COINDESK = Service("coindesk", "https://www.coindesk.com/arc/outboundfeeds/rss", 30)
SEC = Service("sec", "https://www.sec.gov/news/pressreleases.rss", 30)
_KEPT = timedelta(days=60)
_RECENT = timedelta(days=7)
_MOST_SHOWN = 3
_ABOUT_CRYPTO = re.compile(r"crypto|token|digital asset|blockchain|stablecoin", re.IGNORECASE)
# Headlines capitalise every word, so a name is whole only if what follows cannot be part of one.
_END_OF_NAME = (
    r"(?i:,? (Labs|Foundation|Protocol|Network|DAO|Inc\.?|Ltd\.?|LLC|(Co-)?Founders?|CEO))*"
    r"(?i:\.?$|[;:]|['’]s\b|,? (with|for|in|over|after|on|as|to|alleging)\b"
    r"|(,|,? and) (its|their|two|three|four|five|others|(co-)?founders?|CEO|executives?)\b)"
)


class _Item(Shape):
    title: str
    summary: str
    tags: list[str]
    at: datetime


async def _collected(client: ServiceClient) -> list[_Item]:
    """Newest first."""
    response = await client.request("")
    try:
        new = [
            _Item(
                title=" ".join(item.findtext("title", "").split()),
                summary=item.findtext("description", ""),
                tags=[(tag.text or "").strip() for tag in item.iter("category")],
                at=parsedate_to_datetime(item.findtext("pubDate", "")).astimezone(UTC),
            )
            for item in ElementTree.fromstring(response.content).iter("item")
        ]
    except ElementTree.ParseError, ValueError:
        raise ShapeError("it is not RSS with dated items") from None
    if not new:
        raise ShapeError("it holds no item")
    kept = client.cache.get(client.url, "items")
    known = {
        item.title: item for item in (*map(_Item.model_validate, kept.value if kept else ()), *new)
    }
    items = sorted(known.values(), key=lambda item: item.at, reverse=True)
    items = [item for item in items if client.now - item.at < _KEPT]
    client.cache.put(items, client.url, "items")
    return items


async def headlines(client: ServiceClient, asset: Asset) -> Reading:
    # Headlines are full of words such as Near and Flow, so only the editors' tag counts.
    items = [item for item in await client.once(_collected) if asset.name in item.tags]
    return {
        "headlines": [item.title for item in items if client.now - item.at < _RECENT][:_MOST_SHOWN],
        "policy_headlines": [item.title for item in items if "Policy" in item.tags][:_MOST_SHOWN],
    }


async def enforcement(client: ServiceClient, asset: Asset) -> Reading:
    items = [
        item.title
        for item in await client.once(_collected)
        if _ABOUT_CRYPTO.search(item.title + item.summary)
        and re.search(rf"\b(Charges|Sues|Halts) {re.escape(asset.name)}{_END_OF_NAME}", item.title)
    ]
    return {"enforcement_actions": items[:_MOST_SHOWN]}


FEEDS = [
    AssetFeed(
        "headlines",
        "news headlines",
        COINDESK,
        headlines,
        ("headlines", "policy_headlines"),
        0,
        ("markets",),
    ),
    AssetFeed(
        "enforcement",
        "the SEC's announcements",
        SEC,
        enforcement,
        ("enforcement_actions",),
        0,
        ("markets",),
    ),
]
