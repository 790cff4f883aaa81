"""Forward returns of past verdicts, against the others of their day and against Bitcoin."""

from datetime import UTC, date, datetime, timedelta
from statistics import median
from typing import Any, NamedTuple

from council.calibration.outcomes import store_rows
from council.errors import FeedError
from council.feeds.prices import PRICES, prices_at
from council.feeds.services.coingecko import COINGECKO, markets_of
from council.feeds.session import FeedSession, open_session
from council.history.database import snapshot
from council.inference.loop import run_aside
from council.progress import Counting, Progress
from council.settings import Settings

HORIZONS = (7, 30, 90)
_BITCOIN = "bitcoin"


class _Cohort(NamedTuple):
    pack: str
    day: date
    days: int
    start: datetime
    """The day's latest data, so that no verdict has seen any of the return."""
    ids: list[str]


def fetch_returns(settings: Settings, progress: Progress) -> list[dict[str, Any]]:
    """Store the returns that are due. One row a cohort says how it went."""
    with snapshot(settings.home) as database:
        due = database.execute(
            """FROM (
                SELECT pack, as_of::DATE AS day, days, max(as_of) AS start, list(DISTINCT subject_id) AS ids
                FROM verdicts SEMI JOIN (FROM feed_reads WHERE feed = 'markets') USING (scan_id, subject_id),
                    (SELECT unnest(?) AS days)
                WHERE status NOT IN ('incomplete', 'rejected') GROUP BY ALL
            ) AS cohort
            ANTI JOIN outcomes ON (outcomes.pack, as_of, name) = (cohort.pack, day, 'return_' || days || 'd')
            WHERE start + to_days(days) < ? AND len(ids) > 1 ORDER BY day, days""",
            [HORIZONS, datetime.now(UTC)],
        ).fetchall()

    async def fetch_all() -> list[dict[str, Any]]:
        counting, summaries = Counting(progress, "Fetching returns", len(due)), []
        async with open_session(settings) as session:
            for cohort in map(_Cohort._make, due):
                summary: dict[str, Any] = {
                    "day": cohort.day,
                    "outcome": f"return_{cohort.days}d",
                    "assets": len(cohort.ids),
                }
                summary |= dict.fromkeys(
                    ("stored", "vanished", "median_return", "bitcoin_return", "error")
                )
                try:
                    summary |= _store(cohort, *await _returns(session, cohort), settings)
                except FeedError as error:
                    summary["error"] = f"{error}. It is tried again next time."
                summaries.append(summary)
                counting.advance()
        return summaries

    return run_aside(fetch_all())


async def _returns(
    session: FeedSession, cohort: _Cohort
) -> tuple[dict[str, float | None], float | None]:
    """Each coin's and Bitcoin's. None for one that vanished; one with no past price is left out."""
    client, ids = session.client(PRICES), list(dict.fromkeys([*cohort.ids, _BITCOIN]))
    first = await prices_at(client, ids, cohort.start)
    last = await prices_at(client, ids, cohort.start + timedelta(days=cohort.days))
    returns: dict[str, float | None] = {
        one: last[one] / first[one] - 1 for one in cohort.ids if first.get(one) and one in last
    }
    if 2 * len(returns) < len(cohort.ids):
        raise FeedError(
            f"DefiLlama has both prices for only {len(returns)} of {len(cohort.ids)} assets"
        )
    if missing := [one for one in cohort.ids if one not in returns]:
        # A coin that surely trades is asked for too, to tell an outage from an empty answer.
        listed = await markets_of(session.client(COINGECKO), [*missing, *list(returns)[:5]])
        if not listed:
            raise FeedError("CoinGecko lists none of the assets")
        week_ago = datetime.now(UTC) - timedelta(days=7)
        trading = {
            id
            for id, one in listed.items()
            if one.price and (one.last_updated or week_ago) > week_ago
        }
        returns |= dict.fromkeys(one for one in missing if one not in trading)
    is_priced = first.get(_BITCOIN) and _BITCOIN in last
    return returns, last[_BITCOIN] / first[_BITCOIN] - 1 if is_priced else None


def _store(
    cohort: _Cohort, returns: dict[str, float | None], bitcoin: float | None, settings: Settings
) -> dict[str, Any]:
    values = {one: -1.0 if value is None else value for one, value in returns.items()}
    middle = median(values.values())
    rows = [
        {
            "pack": cohort.pack,
            "name": f"return_{cohort.days}d",
            "subject_id": one,
            "as_of": cohort.day,
            "observed_at": cohort.start + timedelta(days=cohort.days),
            "dated": True,
            "favourable": value > middle,
            "label": "vanished" if returns[one] is None else "beat" if value > middle else "lagged",
            "value": value,
            "over_bitcoin": None if bitcoin is None else value - bitcoin,
        }
        for one, value in values.items()
    ]
    store_rows(settings.home, outcomes=rows)
    vanished = sum(value is None for value in returns.values())
    return {
        "stored": len(rows),
        "vanished": vanished,
        "median_return": middle,
        "bitcoin_return": bitcoin,
    }
