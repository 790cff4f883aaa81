"""Reading feeds for a list of assets: from the cache, live, or from a stand-in."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from council.errors import ConfigError, FeedError, UnknownAssetError, suggest
from council.feeds.caller import Caller, Service, ShapeError
from council.feeds.feed import Asset, Feed, Reading, all_feeds
from council.feeds.memory import Kept, Memory
from council.feeds.prices import PRICES
from council.inference.loop import until
from council.settings import Settings
from council.subjects.subject import FeedState, Freshness


class Fetched(NamedTuple):
    state: FeedState
    reading: Reading
    before: Reading
    """The last good reading before this one."""


class Session:
    def __init__(self, settings: Settings, memory: Memory, stack: AsyncExitStack) -> None:
        services = {feed.service.name for feed in all_feeds().values()} | {PRICES.name}
        for name in settings.feeds.keys() - services:
            raise ConfigError(f"Unknown service feeds.{name}. {suggest(name, sorted(services))}")
        self.ids: list[str] = []
        self.use_cache = True
        self._settings = settings
        self._memory = memory
        self._stack = stack
        self._callers: dict[str, Caller] = {}

    def caller(self, service: Service) -> Caller:
        if service.name not in self._callers:
            caller = self._callers[service.name] = Caller(
                service, self._settings, self._memory, self.ids
            )
            self._stack.push_async_callback(caller.close)
        return self._callers[service.name]

    def duration(self, feeds: Collection[Feed]) -> tuple[timedelta, str]:
        """At most how long the rate limits make a pull take, and the slowest service."""
        minutes: Counter[str] = Counter()
        for feed in feeds:
            due = sum(not self._cached(feed, self._kept(feed, one)) for one in self.ids)
            calls = max(due * feed.calls_an_asset, min(due, 1))
            minutes[feed.service.name] += calls / self.caller(feed.service).per_minute  # type: ignore[assignment]
        ((service, longest),) = minutes.most_common(1)
        return timedelta(minutes=longest), service

    async def read(
        self,
        asset_id: str,
        feeds: Collection[Feed],
        deadline: datetime | None,
        done: Callable[[], None],
    ) -> dict[str, Fetched]:
        """Each feed starts as soon as those that it needs are in, and ends by the deadline."""
        known: Reading = {"id": asset_id}
        reads: dict[str, asyncio.Task[Fetched]] = {}

        async def read(feed: Feed) -> Fetched:
            needed = [(await reads[name]).state for name in feed.needs]
            lacking = [state.feed for state in needed if state.freshness == "unavailable"]
            fetched = await self._fetch(feed, Asset.model_validate(known), lacking, deadline)
            known.update(fetched.reading)
            done()
            return fetched

        reads |= {feed.name: asyncio.create_task(read(feed)) for feed in feeds}
        return dict(zip(reads, await asyncio.gather(*reads.values()), strict=True))

    async def _fetch(
        self, feed: Feed, asset: Asset, lacking: list[str], deadline: datetime | None
    ) -> Fetched:
        caller, kept = self.caller(feed.service), self._kept(feed, asset.id)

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
                reading = await _read(feed, caller, asset)
            live = self._memory.put(reading, caller.url, feed.name, asset.id)
            if (given := _as_dated(live)).age > timedelta(hours=self._settings.stale_after_hours):
                return fetched("stand_in", given, f"its figures are of {given.at:%Y-%m-%d}")
            return fetched("live", live)
        except (FeedError, TimeoutError) as error:
            cause = str(error) or "there was no more time before the finish-by time"
            if kept and kept.age < feed.stands_in_for and not isinstance(error, UnknownAssetError):
                return fetched("stand_in", _as_dated(kept), cause)
            return fetched("unavailable", None, cause)

    def _kept(self, feed: Feed, asset_id: str) -> Kept | None:
        if not self.use_cache:
            return None
        return self._memory.get(self.caller(feed.service).url, feed.name, asset_id)

    def _cached(self, feed: Feed, kept: Kept | None) -> bool:
        return kept is not None and kept.age < feed.fresh_for


def _as_dated(kept: Kept) -> Kept:
    """A service goes on serving the last figures of a dead coin, and says when they are from."""
    updated = kept.value.get("last_updated")
    return kept._replace(at=min(kept.at, datetime.fromisoformat(updated))) if updated else kept


async def _read(feed: Feed, caller: Caller, asset: Asset) -> Reading:
    try:
        return await feed.read(caller, asset)
    except (ValueError, ArithmeticError) as error:  # Such as a date in another unit.
        raise ShapeError(str(error)) from None


@asynccontextmanager
async def open_session(settings: Settings) -> AsyncIterator[Session]:
    async with AsyncExitStack() as stack:
        memory = Memory(settings.home)
        stack.callback(memory.close)
        yield Session(settings, memory, stack)
