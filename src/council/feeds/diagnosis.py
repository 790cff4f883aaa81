"""Trying each feed live, on one well-known asset."""

from datetime import UTC, datetime, timedelta

from council.errors import FeedError
from council.feeds.feed import feeds_of
from council.feeds.prices import PRICES, prices_at
from council.feeds.session import open_session
from council.inference.loop import run_aside
from council.packs.loading import load_pack
from council.packs.spec import Pack
from council.settings import Settings

# This asset gives every feed something to read: a contract, a protocol, a repository and so on.
_ASSET = "uniswap"


def try_feeds(settings: Settings) -> list[tuple[str, str, str, str]]:
    """For each: its service, its name, `ok` or `failed`, and what it gave or why it failed."""
    return run_aside(_try_each(load_pack("crypto"), settings))


async def _try_each(pack: Pack, settings: Settings) -> list[tuple[str, str, str, str]]:
    async with open_session(settings.model_copy(update={"feed_patience": 15})) as session:
        session.use_cache = False
        session.ids.append(_ASSET)
        fetched = await session.read(_ASSET, feeds_of(pack, settings), None, lambda: None)
        rows = []
        for state, reading, _ in fetched.values():
            given = sum(reading.get(field) not in (None, "", []) for field in state.fields)
            detail = state.cause or f"{given} of {len(state.fields)} fields for {_ASSET}"
            rows.append((state.service, state.feed, "failed" if state.cause else "ok", detail))
        try:
            yesterday = datetime.now(UTC) - timedelta(days=1)
            if not await prices_at(session.client(PRICES), [_ASSET], yesterday):
                raise FeedError(f"it has no price for {_ASSET}")
        except FeedError as error:
            return [*rows, (PRICES.name, "past prices", "failed", str(error))]
        return [*rows, (PRICES.name, "past prices", "ok", f"yesterday's, for {_ASSET}")]
