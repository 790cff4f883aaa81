"""The thing that a council judges."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, JsonValue

from council.errors import listed
from council.subjects.layout import Layout

Value = bool | int | float | str | list[str]
"""A field's value. A date is its ISO text. A field that is unknown has no value at all."""


FEED_STATES = "feed_states"
"""The column in which a pull keeps, as JSON, how each feed fared."""
_DATED_ID = re.compile(r"(.+?)[\W_]+(\d{4})-?(\d\d)(?:-?(\d\d))?")
Freshness = Literal["live", "cached", "stand_in", "unavailable"]


class FeedState(BaseModel):
    """How fresh one feed's fields of a subject are, or why they are missing."""

    feed: str
    service: str
    title: str
    required: bool = False
    freshness: Freshness
    fields: list[str]
    """Those that it filled or, if it is unavailable, those that it would have."""
    fetched_at: AwareDatetime | None = None
    cause: str | None = None


class Step(BaseModel):
    """One use of a tool by a persona: what it gave, or why it failed."""

    persona_id: str
    tool: str
    arguments: dict[str, str] = {}
    result: str | None = None
    error: str | None = None
    latency_ms: float | None = None


class Subject(BaseModel):
    """The thing that is judged: typed fields, an id, and the time that they are from."""

    id: str
    as_of: datetime
    has_own_id: bool = True
    """If not, its id is derived from its content."""
    snapshot: int = 1
    """Counts the rows of one input that have this id, each with an as-of time of its own."""
    place: str
    """Where it stands in the input, such as "line 7"."""
    fields: dict[str, Value]
    empty: list[str] = []
    """Fields whose cell was left empty, where the pack counts that as evidence."""
    input: dict[str, JsonValue] = {}
    """The cells that the fields were read from, by column."""
    unreadable: dict[str, str] = {}
    """Why a cell is not of its field's type, by field."""
    repeats: str | None = None
    """The place of an earlier row with the same id and as-of time."""
    rejection: str | None = None
    feeds: list[FeedState] = []
    layouts: dict[str, Layout] = {}
    """Of the fields that hold a document with pages."""
    steps: list[Step] = []
    """What its personas have looked up. Each sees only its own."""

    @property
    def known(self) -> Collection[str]:
        """The fields about which there is something to say."""
        return {*self.fields, *self.empty} if self.empty else self.fields

    @property
    def identity(self) -> str:
        """The same for all rows of one subject, also where its id carries the row's date."""
        return undated(self.id, self.as_of)

    @property
    def unread(self) -> str | None:
        """What of its documents no persona can read."""
        for layout in self.layouts.values():
            if pages := layout.unread_pages:
                return (
                    f"Only {len(layout.page_starts) - len(pages):,} of its {len(layout.page_starts):,} pages "
                    f"were read. These are pictures with no text: {listed(map(str, pages))}. Run OCR on them."
                )
        return None

    @property
    def lacking(self) -> str | None:
        """Why it cannot be judged, if a required feed is unavailable."""
        failed = [one for one in self.feeds if one.required and one.freshness == "unavailable"]
        causes = (f"The {one.feed} feed ({one.service}) failed: {one.cause}." for one in failed)
        return " ".join(causes) or None

    def caveats(
        self, fields: Collection[str] | None = None, persona_id: str | None = None
    ) -> list[str]:
        """What one persona, or a reader of everything, must know about feeds and tools that failed."""
        own = [one for one in self.feeds if fields is None or set(one.fields) & set(fields)]
        lost = [one.title for one in own if one.freshness == "unavailable"]
        failed = (one for one in self.steps if one.error and persona_id in (None, one.persona_id))
        lost += dict.fromkeys(f"the result of {one.tool}" for one in failed)
        old = [
            f"{one.title} ({_span(self.as_of - one.fetched_at)} old)"
            for one in own
            if one.freshness == "stand_in" and one.fetched_at
        ]
        openings = {"Unavailable, so unknown and not clean": lost, "Out of date": old}
        return [
            f"{opening}: {'; '.join(titles)}." for opening, titles in openings.items() if titles
        ]

    @property
    def given_id(self) -> str:
        """Without the place that makes a repeated id unique."""
        return self.id.removesuffix(f" ({self.place})") if self.repeats else self.id


def caption_of(fields: Mapping[str, object]) -> str | None:
    """What a person would know a subject by: its name, or else its first words of prose."""
    named = (fields.get(name) for name in ("name", "title", "text"))
    prose = (value for value in fields.values() if isinstance(value, str) and " " in value)
    return next((value for value in (*named, *prose) if isinstance(value, str)), None)


def undated(subject_id: str, as_of: datetime) -> str:
    """The subject that an id such as `btc@2024-03-01` is about, if that is its own as-of date."""
    dated = _DATED_ID.fullmatch(subject_id)
    own = dated and "".join(filter(None, dated.groups()[1:])) in f"{as_of:%Y%m%d}"
    return dated[1] if dated and own else subject_id


def _span(age: timedelta) -> str:
    hours = max(1, round(age.total_seconds() / 3600))
    return f"{hours} hour{'s' * (hours > 1)}" if hours < 48 else f"{max(2, age.days)} days"
