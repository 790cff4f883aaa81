"""GitHub: work on the first repository that an asset's profile names."""

import re
import time
from datetime import datetime, timedelta

import httpx

from council.errors import FeedError
from council.feeds.client import Service, ServiceClient, parse
from council.feeds.feed import Asset, AssetFeed, Reading, Shape
from council.network import retry_after

_PAGE = 100
_MOST_PAGES = 50


def _headers(_url: str, key: str | None) -> dict[str, str]:
    return {"X-GitHub-Api-Version": "2022-11-28"} | (
        {"Authorization": f"Bearer {key}"} if key else {}
    )


def _wait_asked(response: httpx.Response) -> float | None:
    if response.status_code not in (403, 429):
        return None
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return retry_after(response.headers, max(0, int(reset) - time.time()) + 1)
    told = "retry-after" in response.headers or "rate limit" in response.text.lower()
    return retry_after(response.headers, 60) if told or response.status_code == 429 else None


# Without a key, the hour's 60 calls are spent at once. Then the feed is unavailable.
GITHUB = Service("github", "https://api.github.com", 60, 80, _headers, _wait_asked)


class _Repository(Shape):
    archived: bool
    pushed_at: datetime | None
    stargazers_count: int
    forks_count: int
    open_issues_count: int | None = None


def _path(asset: Asset) -> str | None:
    named = (re.search(r"github\.com/(\w[\w-]*/\.?\w[\w.-]*)", url) for url in asset.repositories)
    return next((f"/repos/{found[1].removesuffix('.git')}" for found in named if found), None)


async def _count(client: ServiceClient, path: str, **query: str) -> int | None:
    """The last page tells the count, so the pages between are not fetched."""
    page = 1
    for _ in range(_MOST_PAGES):
        response = await client.request(path, query | {"per_page": _PAGE, "page": page}, (403, 409))
        if response.status_code in (204, 409):  # The repository is empty.
            return 0
        if response.status_code == 403:
            if "too large" in response.text:
                return None
            raise FeedError("HTTP 403. Check its key")
        entries = parse(list[Shape], response)
        if "next" not in response.links:
            return (page - 1) * _PAGE + len(entries)
        last = re.search(r"[?&]page=(\d+)", response.links.get("last", {}).get("url", ""))
        page = int(last[1]) if last else page + 1
    return (page - 1) * _PAGE


async def repository(client: ServiceClient, asset: Asset) -> Reading:
    if not (path := _path(asset)):
        return {}
    found = await client.get(_Repository, path)
    since = f"{client.now - timedelta(days=90):%Y-%m-%d}T00:00:00Z"
    return {
        "repo_archived": found.archived,
        "repo_pushed_at": found.pushed_at and found.pushed_at.date(),
        "code_repo_stars": found.stargazers_count,
        "code_repo_forks": found.forks_count,
        "code_repo_open_issues": found.open_issues_count,
        "commits_90d": await _count(client, f"{path}/commits", since=since),
    }


async def contributors(client: ServiceClient, asset: Asset) -> Reading:
    path = _path(asset)
    return {"code_repo_contributors": await _count(client, f"{path}/contributors")} if path else {}


FEEDS = [
    AssetFeed(
        "repository",
        "work on the code",
        GITHUB,
        repository,
        (
            "repo_archived",
            "repo_pushed_at",
            "code_repo_stars",
            "code_repo_forks",
            "code_repo_open_issues",
            "commits_90d",
        ),
        calls_a_subject=3,
        fresh_for=timedelta(hours=60),
        stands_in_for=timedelta(days=14),
    ),
    AssetFeed(
        "contributors",
        "the number of contributors",
        GITHUB,
        contributors,
        ("code_repo_contributors",),
        calls_a_subject=2,
        fresh_for=timedelta(days=14),
        stands_in_for=timedelta(days=60),
    ),
]
