"""Reading feeds for a list of subjects: from the cache, live, or from a stand-in."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic_core import to_jsonable_python

from council import entry_points
from council.errors import ConfigError, FeedError, StorageError, UnknownAssetError, suggest
from council.feeds.cache import FeedCache, Kept
from council.feeds.client import Service, ServiceClient, ShapeError
from council.feeds.feed import Feed, Reading, built_in_feeds, feed_named
from council.feeds.prices import PRICES
from council.inference.loop import until
from council.settings import Settings
from council.subjects.dates import in_utc
from council.subjects.subject import FeedState, Freshness


class Fetched(NamedTuple):
    """One feed's reading of one subject, and the reading before it."""

    state: FeedState
    reading: Reading
    before: Reading
    """The last good reading before this one."""


class FeedSession:
    """Reads feeds for one pull, from the cache or from their services."""

    def __init__(self, settings: Settings, cache: FeedCache, stack: AsyncExitStack) -> None:
        self.ids: list[str] = []
        self.use_cache = True
        self._settings = settings
        self._cache = cache
        self._stack = stack
        self._read: dict[tuple[str, str], Kept | None] = {}
        self._clients: dict[str, ServiceClient] = {}

    def client(self, service: Service) -> ServiceClient:
        if service.name not in self._clients:
            client = self._clients[service.name] = ServiceClient(
                service, self._settings, self._cache, self.ids
            )
            self._stack.push_async_callback(client.close)
        return self._clients[service.name]

    def duration(self, feeds: Collection[Feed]) -> tuple[timedelta, str]:
        """At most how long the rate limits make a pull take, and the slowest service."""
        minutes: Counter[str] = Counter()
        for feed in feeds:
            due = sum(not self._cached(feed, self._kept(feed, one)) for one in self.ids)
            calls = max(due * feed.calls_a_subject, min(due, 1))
            minutes[feed.service.name] += calls / self.client(feed.service).per_minute  # type: ignore[assignment]
        ((service, longest),) = minutes.most_common(1)
        return timedelta(minutes=longest), service

    async def read(
        self,
        subject_id: str,
        feeds: Collection[Feed],
        deadline: datetime | None,
        done: Callable[[], None],
    ) -> dict[str, Fetched]:
        """Each feed starts as soon as those that it needs are in, and ends by the deadline."""
        known: Reading = {"id": subject_id}
        reads: dict[str, asyncio.Task[Fetched]] = {}

        async def read(feed: Feed) -> Fetched:
            needed = [(await reads[name]).state for name in feed.needs]
            lacking = [state.feed for state in needed if state.freshness == "unavailable"]
            fetched = await self._fetch(feed, known, lacking, deadline)
            known.update(fetched.reading)
            done()
            return fetched

        reads |= {feed.name: asyncio.create_task(read(feed)) for feed in feeds}
        return dict(zip(reads, await asyncio.gather(*reads.values()), strict=True))

    async def _fetch(
        self, feed: Feed, known: Reading, lacking: list[str], deadline: datetime | None
    ) -> Fetched:
        client, kept = self.client(feed.service), self._kept(feed, known["id"])

        def fetched(freshness: Freshness, used: Kept | None, cause: str | None = None) -> Fetched:
            state = FeedState(
                feed=feed.name,
                service=feed.service.name,
                title=feed.title,
                fields=list(feed.fields),
                freshness=freshness,
                fetched_at=used.at if used else None,
                cause=cause,
            )
            return Fetched(state, used.value if used else {}, kept.value if kept else {})

        if self._cached(feed, kept):
            return fetched("cached", kept)
        try:
            if lacking:
                raise FeedError(f"it needs the {lacking[0]} feed, which is unavailable")
            async with until(deadline):
                reading = await _read(feed, client, known)
            live = self._cache.put(reading, client.url, feed.name, known["id"])
            if (given := _as_dated(feed, live)).age > timedelta(
                hours=self._settings.stale_after_hours
            ):
                return fetched("stand_in", given, f"its figures are of {given.at:%Y-%m-%d}")
            return fetched("live", live)
        except (FeedError, TimeoutError) as error:
            cause = str(error) or "there was no more time before the finish-by time"
            if kept and kept.age < feed.stands_in_for and not isinstance(error, UnknownAssetError):
                return fetched("stand_in", _as_dated(feed, kept), cause)
            return fetched("unavailable", None, cause)

    def _kept(self, feed: Feed, subject_id: str) -> Kept | None:
        if self.use_cache and (key := (feed.name, subject_id)) not in self._read:
            self._read[key] = self._cache.get(self.client(feed.service).url, *key)
        return self._read.get((feed.name, subject_id))

    def _cached(self, feed: Feed, kept: Kept | None) -> bool:
        return kept is not None and kept.age < feed.fresh_for


def _as_dated(feed: Feed, kept: Kept) -> Kept:
    """A service goes on serving the last figures of a dead coin, and says when they are from."""
    updated = kept.value.get(feed.dated_by)
    return (
        kept._replace(at=min(kept.at, in_utc(datetime.fromisoformat(updated)))) if updated else kept
    )


async def _read(feed: Feed, client: ServiceClient, known: Reading) -> Reading:
    try:
        return dict(to_jsonable_python(await feed.read(client, feed.lookup.model_validate(known))))
    except (ValueError, ArithmeticError) as error:  # Such as a date in another unit.
        raise ShapeError(str(error)) from None
    except FeedError, StorageError:
        raise
    except Exception as error:  # Its text is left out, since it may hold a key.
        raise FeedError(f"its code raised {type(error).__name__}") from error


@asynccontextmanager
async def open_session(
    settings: Settings, feeds: Collection[Feed] = ()
) -> AsyncIterator[FeedSession]:
    services = {feed.service.name for feed in (*built_in_feeds().values(), *feeds)} | {PRICES.name}
    if settings.feeds.keys() - services:
        services |= {feed_named(name).service.name for name in entry_points.installed("feeds")}
    for name in settings.feeds.keys() - services:
        raise ConfigError(f"Unknown service feeds.{name}. {suggest(name, sorted(services))}")
    async with AsyncExitStack() as stack:
        cache = FeedCache(settings.home)
        stack.callback(cache.close)
        yield FeedSession(settings, cache, stack)
