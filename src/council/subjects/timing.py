"""A subject's dates against its as-of time: none from its future, and no old figure as a fresh one."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta

from council.packs.spec import FieldSpec
from council.subjects.subject import FeedState, Subject


def hold_to_its_time(subject: Subject, specs: Mapping[str, FieldSpec], dated: bool) -> None:
    """`dated` is whether the input gave its as-of time."""
    today = subject.as_of.date()
    for name, value in subject.fields.items():
        spec = specs.get(name)
        if not spec or spec.type != "date":
            continue
        day = date.fromisoformat(str(value))
        if day > today and spec.is_past_event(name):
            if not dated and day == today + timedelta(days=1):
                subject.fields[name] = today.isoformat()  # It is tomorrow already east of UTC.
                continue
            subject.unreadable[name] = (
                f"{name} is {day}, after the row's as_of of {today}, so the row holds data from "
                "its future. Correct one of them, or give a field that looks ahead `future: true`"
            )
        if spec.stale_after_days is not None and (today - day).days > spec.stale_after_days:
            stale = FeedState(
                feed=name,
                service="input",
                title="the figures",
                freshness="stand_in",
                fields=[one for one in subject.fields if one in specs and specs[one].is_numeric],
                fetched_at=datetime.combine(day, time(), UTC),
                cause=f"{name} is {day}",
            )
            subject.feeds.append(stale)
