"""Snapshot: how often a community votes."""

import json
from datetime import timedelta

from council.feeds.client import Service, ServiceClient
from council.feeds.feed import Asset, AssetFeed, Reading, Shape

SNAPSHOT = Service("snapshot", "https://hub.snapshot.org/graphql", 55)
_PAGE = 1000
_MOST_SKIPPED = 5000


class _Proposals(Shape):
    proposals: list[Shape]


class _Reply(Shape):
    data: _Proposals


async def governance(client: ServiceClient, asset: Asset) -> Reading:
    if not asset.snapshot_space:
        return {}
    since = int((client.now - timedelta(days=90)).timestamp())
    where = f"{{space_in: [{json.dumps(asset.snapshot_space)}], created_gte: {since}}}"
    count = 0
    while count <= _MOST_SKIPPED:
        query = f"{{proposals(first: {_PAGE}, skip: {count}, where: {where}) {{id}}}}"
        page = (await client.get(_Reply, "", query=query)).data.proposals
        count += len(page)
        if len(page) < _PAGE:
            break
    return {"governance_proposals_90d": count}


FEEDS = [
    AssetFeed(
        "governance",
        "governance votes",
        SNAPSHOT,
        governance,
        ("governance_proposals_90d",),
        fresh_for=timedelta(days=7),
        stands_in_for=timedelta(days=30),
    )
]
