"""One pull from the feeds."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic_core import to_json

from council.errors import FeedError, InputError, PackError, listed, suggest
from council.feeds.checks import check_pull
from council.feeds.feed import Feed, feeds_of
from council.feeds.joins import Joined, JoinedFile
from council.feeds.services.coingecko import COINGECKO, top_ids, trending_ids
from council.feeds.session import FeedSession, Fetched, open_session
from council.feeds.stored import Pull, PullCheck, store_pull
from council.feeds.universe import DEFAULT_WATCHLIST, ID_COLUMN, IdTable, Universe
from council.inference.loop import EventLoopThread
from council.packs.spec import Pack, column_key
from council.progress import Counting, Progress, duration
from council.settings import Settings
from council.subjects.dataset import ReadOptions
from council.subjects.subject import FEED_STATES


class PullPlan:
    """A pull whose feeds and watchlist are known to be sound. Making one calls no service."""

    def __init__(
        self,
        universe: Universe,
        pack: Pack,
        options: ReadOptions,
        settings: Settings,
        progress: Progress,
    ) -> None:
        self._feeds = feeds_of(pack, settings)
        if "markets" not in pack.feeds and universe.watchlist in (None, DEFAULT_WATCHLIST):
            raise PackError(
                f"The {universe.universe_name} assets are CoinGecko's, and the {pack.name} pack has "
                "no `markets` under `feeds`. Give it a --watchlist of your own ids."
            )
        self._listed: list[str] = []
        self._joins: list[JoinedFile] = []
        tables = [IdTable(file, pack, options) for file in universe.join]
        for table in tables:
            self._joins.append(joined := JoinedFile(table, pack, pack.fields))
            _tell_of_columns(joined, pack, progress)
        if universe.watchlist:
            tables.append(watchlist := IdTable(universe.watchlist, pack, options))
            self._listed = watchlist.ranked_ids()
            if universe.watchlist != DEFAULT_WATCHLIST:
                self._joins.insert(0, _further_columns(watchlist, pack, self._feeds, progress))
        _require_mapped(options, pack, tables)
        self._universe, self._pack, self._limit = universe, pack, options.limit
        self._settings, self._progress = settings, progress

    def pull(self, loop: EventLoopThread, finish_by: datetime | None = None) -> Pull:
        # The feeds get half of the time that is left, and the models the rest.
        deadline = finish_by and finish_by - (finish_by - datetime.now(UTC)) / 2
        fetched = loop.run(self._read_all(deadline))
        top, now = self._universe.top, datetime.now(UTC)
        wanted = min(top, self._limit or top) if top else len(fetched)
        checks = check_pull(fetched, self._pack, wanted, self._settings.stale_after_hours)
        checks += _outages(fetched)
        checks += [one.check(fetched.keys(), now) for one in self._joins if one.fields]
        for check in checks:
            if check.result == "warning":
                self._progress.warn(f"{check.check}: {check.detail}")
        stale_after = timedelta(hours=self._settings.stale_after_hours)
        records = [
            _record(
                one,
                own,
                (file.as_of(one, now, stale_after) for file in self._joins),
                self._pack,
                now,
            )
            for one, own in fetched.items()
        ]
        return store_pull(records, checks, self._universe, self._pack, self._settings)

    async def _read_all(self, deadline: datetime | None) -> dict[str, dict[str, Fetched]]:
        feeds = self._feeds
        async with open_session(self._settings, feeds) as session:
            ids = self._listed or await _ranked_ids(session, self._universe)
            session.ids += ids[: self._limit]
            longest, service = session.duration(feeds)
            self._progress.note(
                f"Pulling {len(session.ids):,} {self._pack.subject}s from {len(feeds)} feeds takes up "
                f"to {duration(longest.total_seconds())}, at the rate limit of {service}."
            )
            counting = Counting(self._progress, "Pulling", len(session.ids) * len(feeds))
            reads = (session.read(one, feeds, deadline, counting.advance) for one in session.ids)
            return dict(zip(session.ids, await asyncio.gather(*reads), strict=True))


def _tell_of_columns(joined: JoinedFile, pack: Pack, progress: Progress) -> None:
    fix = f"Pass --map FIELD=COLUMN, or add fields in a pack that extends {pack.name}."
    if not joined.fields:
        raise InputError(
            f"No column of {joined.name} matches a field. It has: {listed(joined.columns_left)}. {fix}"
        )
    if joined.columns_left:
        progress.warn(
            f"These columns of {joined.name} match no field, and were left: "
            f"{listed(joined.columns_left)}. {fix}"
        )


def _further_columns(
    watchlist: IdTable, pack: Pack, feeds: list[Feed], progress: Progress
) -> JoinedFile:
    """A watchlist is often an old export, whose prices must not take the place of today's."""
    pulled = {field for feed in feeds for field in feed.fields}
    joined = JoinedFile(watchlist, pack, [field for field in pack.fields if field not in pulled])
    if left := [header for header in joined.columns_left if column_key(header) != "priority"]:
        progress.warn(
            f"A watchlist fills only the pack's fields that no feed gives, so these columns of "
            f"{joined.name} were left: {listed(left)}. --join overrides a feed."
        )
    return joined


def _require_mapped(options: ReadOptions, pack: Pack, tables: list[IdTable]) -> None:
    known = ["id", ID_COLUMN, "as_of", "priority", *pack.fields]
    for field, column in options.map.items() if tables else ():
        if column_key(field) not in map(column_key, known):
            raise InputError(
                f"--map {field}={column}: there is no field {field!r}. {suggest(field, known)}"
            )
        if not any(column_key(column) in table.mapped for table in tables):
            files = listed(str(table.file) for table in tables)
            raise InputError(f"--map {field}={column}: there is no column {column!r} in {files}.")


async def _ranked_ids(session: FeedSession, universe: Universe) -> list[str]:
    client = session.client(COINGECKO)
    try:
        ids = await (top_ids(client, universe.top) if universe.top else client.once(trending_ids))
        if not ids:
            raise FeedError("its list is empty")
    except FeedError as error:
        raise FeedError(
            f"CoinGecko cannot list the {universe.universe_name} assets: {error}. "
            "Try again later, or use a watchlist."
        ) from None
    return ids


def _record(
    subject_id: str,
    fetched: dict[str, Fetched],
    joined: Iterable[Joined | None],
    pack: Pack,
    now: datetime,
) -> dict[str, Any]:
    record: dict[str, Any] = {"id": subject_id, "as_of": now}
    states = []
    for name, (state, reading, _) in fetched.items():
        own = [field for field in state.fields if field in pack.fields]
        values = {
            field: reading[field] for field in own if reading.get(field) not in (None, "", [])
        }
        record |= values
        fields = own if state.freshness == "unavailable" else list(values)
        states.append(
            state.model_copy(update={"fields": fields, "required": pack.feeds[name] == "required"})
        )
    for values, added in filter(None, joined):
        record |= values
        for state in states:  # Each field names one source: the last that gave it.
            state.fields = [field for field in state.fields if field not in values]
        states.append(added)
    return record | {FEED_STATES: to_json(states).decode()}


def _outages(assets: dict[str, dict[str, Fetched]]) -> list[PullCheck]:
    troubles: dict[tuple[str, str, str], Counter[str]] = {}
    for fetched in assets.values():
        for state, *_ in fetched.values():
            if state.cause:
                key = (state.feed, state.service, state.freshness)
                troubles.setdefault(key, Counter())[state.cause] += 1
    return [
        PullCheck(
            f"The {feed} feed ({service})",
            "warning",
            f"{'An earlier value stands in' if freshness == 'stand_in' else 'Unavailable'} for "
            f"{causes.total():,} of {len(assets):,}: {causes.most_common(1)[0][0]}.",
        )
        for (feed, service, freshness), causes in troubles.items()
    ]
