"""One pull from the feeds, stored as a file that a scan reads like any other."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from pydantic_core import to_json

from council.errors import FeedError, PackError, StorageError, suggest
from council.feeds.checks import PullCheck, check_pull
from council.feeds.feed import Feed, all_feeds
from council.feeds.services.coingecko import COINGECKO, top_ids, trending_ids
from council.feeds.session import Fetched, Session, open_session
from council.feeds.universe import Universe, read_watchlist
from council.files import atomically, private_folder
from council.hashing import digest
from council.history.database import snapshot
from council.inference.loop import run_aside
from council.packs.spec import Pack
from council.progress import Counting, Progress, duration
from council.settings import Settings
from council.subjects.source import ReadOptions
from council.subjects.subject import FEED_STATES

_CHECKS = TypeAdapter(list[PullCheck])
_OWN_NAME = re.compile(r"\d{8}-\d{6}-\d{6}\.[0-9a-f]{8}\.jsonl")


class Pull(NamedTuple):
    file: Path
    checks: list[PullCheck]

    @property
    def is_sound(self) -> bool:
        return all(check.result != "failed" for check in self.checks)

    def require_sound(self) -> None:
        if failed := [
            f"{one.check}: {one.detail}" for one in self.checks if one.result == "failed"
        ]:
            raise FeedError(
                f"The pull is broken, so nothing was judged. {' '.join(failed)} "
                f"`council doctor --feeds` tries each feed. The pull is kept as {self.file}."
            )


def feeds_of(pack: Pack, settings: Settings) -> list[Feed]:
    known = all_feeds()
    if "markets" not in pack.feeds:
        raise PackError(
            f"The {pack.name} pack has no `markets` under `feeds`, so it cannot pull assets. "
            "Give it an input file, or use the crypto pack."
        )
    for name in pack.feeds:
        if name not in known:
            raise PackError(f"The pack names an unknown feed {name!r}. {suggest(name, known)}")
        for need in set(known[name].needs) - pack.feeds.keys():
            raise PackError(f"The feed {name} needs {need}. Add that to the pack's `feeds`.")
    # The SEC turns away callers that do not say who they are.
    return [
        known[name] for name in pack.feeds if settings.contact or known[name].service.name != "sec"
    ]


def pull_feeds(
    universe: Universe,
    pack: Pack,
    options: ReadOptions,
    settings: Settings,
    progress: Progress,
    finish_by: datetime | None = None,
) -> Pull:
    feeds = feeds_of(pack, settings)
    listed = (
        read_watchlist(universe.watchlist, pack, options, progress) if universe.watchlist else None
    )

    async def read_all() -> dict[str, dict[str, Fetched]]:
        async with open_session(settings) as session:
            session.ids += (listed or await _ranked_ids(session, universe))[: options.limit]
            longest, service = session.duration(feeds)
            progress.note(
                f"Pulling {len(session.ids):,} assets from {len(feeds)} feeds takes up to "
                f"{duration(longest.total_seconds())}, at the rate limit of {service}."
            )
            counting = Counting(progress, "Pulling", len(session.ids) * len(feeds))

            async def read(asset_id: str) -> dict[str, Fetched]:
                return await session.read(asset_id, feeds, halfway, counting.advance)

            # The other half of the time is the models'.
            halfway = finish_by and finish_by - (finish_by - datetime.now(UTC)) / 2
            return dict(
                zip(session.ids, await asyncio.gather(*map(read, session.ids)), strict=True)
            )

    assets = run_aside(read_all())
    now = datetime.now(UTC)
    wanted = min(filter(None, (universe.top, options.limit))) if universe.top else len(assets)
    checks = check_pull(assets, pack, wanted, settings.stale_after_hours) + _outages(assets)
    file = (
        private_folder(settings.home / "pulls")
        / f"{now:%Y%m%d-%H%M%S-%f}.{_key(universe, pack)}.jsonl"
    )
    with atomically(file.with_suffix(".checks")) as scratch:
        scratch.write_bytes(_CHECKS.dump_json(checks))
    with atomically(file) as scratch:
        scratch.write_bytes(
            b"".join(to_json(_record(*one, pack, now)) + b"\n" for one in assets.items())
        )
    for check in checks:
        if check.result == "warning":
            progress.warn(f"{check.check}: {check.detail}")
    _forget_old_pulls(settings)
    return Pull(file, checks)


def latest_pull(universe: Universe, pack: Pack, home: Path) -> Pull | None:
    files = sorted((home / "pulls").glob(f"*.{_key(universe, pack)}.jsonl"))
    return stored_pull(files[-1]) if files else None


def stored_pull(file: Path) -> Pull | None:
    checks = file.with_suffix(".checks")
    return Pull(file, _CHECKS.validate_json(checks.read_bytes())) if checks.is_file() else None


def _forget_old_pulls(settings: Settings) -> None:
    """One that is sound and was never scanned stays, since the history does not hold its figures."""
    oldest = f"{datetime.now(UTC) - timedelta(days=settings.keep_days):%Y%m%d-%H%M%S}"
    files = (settings.home / "pulls").glob("*.jsonl")
    old = [file for file in files if _OWN_NAME.fullmatch(file.name) and file.name < oldest]
    if not old:
        return
    with suppress(StorageError, OSError, ValueError):  # The next pull tries again.
        with snapshot(settings.home) as database:
            query = """SELECT parse_filename(input), max(subjects) FROM scans
                WHERE finished_at IS NOT NULL GROUP BY ALL"""
            scanned = dict(database.execute(query).fetchall())
        for file in old:
            whole = file.name in scanned and scanned[file.name] >= file.read_bytes().count(b"\n")
            if whole or ((pull := stored_pull(file)) and not pull.is_sound):
                file.unlink()
                file.with_suffix(".checks").unlink(missing_ok=True)


def _key(universe: Universe, pack: Pack) -> str:
    return digest(pack.name, universe.watchlist, universe.top, universe.trending)[:8]


async def _ranked_ids(session: Session, universe: Universe) -> list[str]:
    caller = session.caller(COINGECKO)
    try:
        ids = await (top_ids(caller, universe.top) if universe.top else caller.once(trending_ids))
        if not ids:
            raise FeedError("its list is empty")
    except FeedError as error:
        raise FeedError(
            f"CoinGecko cannot list the {universe.universe_name} assets: {error}. "
            "Try again later, or use a watchlist."
        ) from None
    return ids


def _record(
    asset_id: str, fetched: dict[str, Fetched], pack: Pack, now: datetime
) -> dict[str, Any]:
    record: dict[str, Any] = {"id": asset_id, "as_of": now}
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
    # A name in every row keeps a pull readable when all of its feeds were out.
    return dict.fromkeys(list(pack.fields)[:1]) | record | {FEED_STATES: to_json(states).decode()}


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
            f"{causes.total():,} of {len(assets):,} assets: {causes.most_common(1)[0][0]}.",
        )
        for (feed, service, freshness), causes in troubles.items()
    ]
