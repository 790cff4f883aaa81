"""GDELT: how much the world's press writes about an asset."""

import re
from datetime import timedelta

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Reading, Shape

GDELT = Service("gdelt", "https://api.gdeltproject.org/api/v2", 11)
_SHORTEST_NAME = 4  # GDELT refuses a shorter phrase.


class _Point(Shape):
    value: float


class _Series(Shape):
    data: list[_Point]


class _Timeline(Shape, extra="forbid"):
    """Both are absent when no article matches."""

    query_details: Shape | None = None
    timeline: list[_Series] = []


async def coverage(client: ServiceClient, asset: Asset) -> Reading:
    name = " ".join(re.findall(r"\w+", asset.name))  # Other signs would be query syntax.
    if len(name) < _SHORTEST_NAME:
        return {}
    phrase = f'"{name}"' if " " in name else name.lower()
    query = f"{phrase} (crypto OR blockchain OR token)"
    reply = await client.get(
        _Timeline, "/doc/doc", query=query, mode="timelinevolraw", format="json", timespan="7d"
    )
    if not reply.timeline:
        return {}
    return {"news_articles_7d": round(sum(point.value for point in reply.timeline[0].data))}


FEEDS = [
    AssetFeed(
        "coverage",
        "press coverage",
        GDELT,
        coverage,
        ("news_articles_7d",),
        needs=("markets",),
        fresh_for=timedelta(hours=60),
        stands_in_for=timedelta(days=7),
    )
]
