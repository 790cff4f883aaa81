"""Checks on a pull as a whole, which catch a feed that answers and is broken all the same."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from council.feeds.session import Fetched
from council.feeds.stored import PullCheck
from council.packs.spec import Pack

_CORE_COLUMNS = ("price", "market_cap", "volume_24h", "ret_24h", "ret_30d")
_MOSTLY = 0.5
_FEWEST_TO_COMPARE = 3


def check_pull(
    assets: Mapping[str, Mapping[str, Fetched]], pack: Pack, wanted: int, stale_after_hours: float
) -> list[PullCheck]:
    import great_expectations.expectations as expect  # It takes seconds to import.
    import pandas as pd

    from council.subjects.checks import validate

    # Without market figures to go by, a subject counts if a feed knew it and no required one failed.
    anchors = [name for name in pack.feeds if name == "markets"] or list(pack.feeds)
    listed, causes = [], []
    for own in assets.values():
        read = [own[name] for name in anchors if name in own]
        lost = [one.state for one in read if one.state.freshness == "unavailable"]
        needed = [state for state in lost if pack.feeds[state.feed] == "required"]
        if any(one.reading for one in read) and not needed:
            listed.append(own)
        else:
            causes += [state.cause for state in needed or lost]
    columns: dict[str, list[Any]] = {
        "hours": [_hours_old(own["markets"].reading) if "markets" in own else 0 for own in listed]
    }
    known_by = (
        "assets have market figures" if "markets" in pack.feeds else f"{pack.subject}s have data"
    )
    because = f" For the others, {causes[0]}." if causes else ""
    planned: list[tuple[Any, str, bool, str]] = [
        (
            expect.ExpectTableRowCountToBeBetween(min_value=math.ceil(wanted * _MOSTLY)),
            "Row count",
            True,
            f"{len(listed):,} of {wanted:,} {known_by}.{because}",
        )
    ]
    if listed and "markets" in pack.feeds:
        fresh = sum(hours <= stale_after_hours for hours in columns["hours"])
        planned.append(
            (
                expect.ExpectColumnValuesToBeBetween(
                    column="hours", max_value=stale_after_hours, mostly=_MOSTLY
                ),
                "Staleness",
                True,
                f"{fresh:,} of {len(listed):,} prices are from the last {stale_after_hours:g} hours.",
            )
        )
    for feed, fetched in listed[0].items() if listed else ():
        for field in fetched.state.fields:
            live = [own[feed] for own in listed if own[feed].state.freshness == "live"]
            # Lists and ranks come and go. A figure or a flag that was there should stay.
            had = sum(isinstance(one.before.get(field), int | float) for one in live)
            core = (
                feed == "markets"
                and field in _CORE_COLUMNS
                and (field == "price" or len(listed) >= _FEWEST_TO_COMPARE)
            )
            if core or (had >= _FEWEST_TO_COMPARE and feed != "trending"):
                columns[field] = [own[feed].reading.get(field) for own in listed]
                known = sum(value is not None for value in columns[field])
                planned.append(
                    (
                        expect.ExpectColumnValuesToNotBeNull(
                            column=field, mostly=0.5 / len(listed)
                        ),
                        f"Column {field}",
                        pack.feeds[feed] == "required",
                        f"The {feed} feed gave it for {known:,} of {len(listed):,}.",
                    )
                )
    results = validate(pd.DataFrame(columns, dtype=object), [one[0] for one in planned])
    return [
        PullCheck(name, "passed" if result.success else "failed" if stops else "warning", detail)
        for (_, name, stops, detail), result in zip(planned, results, strict=True)
    ]


def _hours_old(market: Mapping[str, Any]) -> float:
    if not market.get("last_updated"):
        return float("inf")
    return (
        datetime.now(UTC) - datetime.fromisoformat(market["last_updated"])
    ).total_seconds() / 3600
