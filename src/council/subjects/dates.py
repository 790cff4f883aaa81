"""Dates as people and spreadsheets write them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Literal

from dateutil import parser, tz

Order = Literal["dmy", "mdy"]

_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"\d{4}")
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d")
# A part that the text leaves out is taken from the default, so the two results differ.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))


@lru_cache(maxsize=4096)
def readings_of(text: str) -> dict[Order, datetime]:
    """The moment in UTC under each order of day and month with which the text makes sense."""
    try:
        if re.fullmatch(r"\d{5}(\.\d+)?|\d{9,13}(\.\d+)?", text):
            moment = _from_count(float(text))
            return {"dmy": moment, "mdy": moment}
        if len(text) > 100:
            return {}
        month_first = _parse(text, dayfirst=False)
        if _YEAR_FIRST.match(text):
            return {"dmy": month_first, "mdy": month_first}
        day_first = _parse(text, dayfirst=True)
    except ValueError, OverflowError, OSError:
        return {}
    if numeric := re.match(r"(\d\d?)[./-] ?(\d\d?)[./-]", text):
        first, second = int(numeric[1]), int(numeric[2])
        if second > 12:
            return {"mdy": month_first}
        if first > 12 or _DOTTED.match(text):
            return {"dmy": day_first}
    return {"dmy": day_first, "mdy": month_first}


def order_shown_by(text: str) -> Order | None:
    readings = readings_of(text)
    return next(iter(readings)) if len(readings) == 1 else None


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse(text: str, dayfirst: bool) -> datetime:
    one, other = (
        parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_zone)
        for default in _DEFAULTS
    )
    if one != other:
        raise ValueError("not a whole date")
    return in_utc(one)


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:
        raise ValueError("an abbreviation such as CST names several zones")
    return tz.tzoffset(name, offset or 0)


def _from_count(count: float) -> datetime:
    """A spreadsheet's day number, or Unix time in seconds or milliseconds."""
    if count < 100_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    return datetime.fromtimestamp(count / 1000 if count > 1e11 else count, UTC)
