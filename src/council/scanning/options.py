"""What a scan can be told. The descriptions are those of Prefect's form."""

import re
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator

from council.errors import ConfigError
from council.feeds.universe import Universe
from council.subjects.source import ReadOptions


class ScanOptions(ReadOptions, Universe, frozen=True):
    explain: bool = Field(True, description="Write findings and a rationale")
    fresh: bool = Field(False, description="Reuse no other scan's answers")
    resume: bool = Field(False, description="Continue the latest scan of this input and pack")
    escalate: bool = Field(False, description="Hold a discussion where the judge could not settle")
    most_escalations: int = Field(10, ge=1, description="The most discussions in one scan")
    finish_by: str | None = Field(
        None, description="Stop at this time and keep what is done: 06:30, or 06:30 Europe/Berlin"
    )

    @cached_property
    def deadline(self) -> datetime | None:
        """Fixed when it is first asked for, so that it never moves on to the next day."""
        return _next_moment(self.finish_by) if self.finish_by else None

    @field_validator("finish_by")
    @classmethod
    def _readable(cls, text: str | None) -> str | None:
        if text and _next_moment(text) <= datetime.now(UTC):
            raise ValueError(f"{text} has passed. Give a later time")
        return text


def scan_options(**options: Any) -> ScanOptions:
    try:
        return ScanOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise ConfigError(
            f"Bad option{''.join(f' {at}' for at in problem['loc'][:1])}: {cause}."
        ) from None


def _next_moment(text: str) -> datetime:
    try:
        if not (clock := re.fullmatch(r"(\d?\d):(\d\d)(?: +(\S+))?", text.strip())):
            return datetime.fromisoformat(text).astimezone(UTC)
        zone = ZoneInfo(clock[3]) if clock[3] else None
        now = datetime.now(zone)
        today = datetime.combine(now.date(), time(int(clock[1]), int(clock[2])), zone)
        return (today if today > now else today + timedelta(days=1)).astimezone(UTC)
    except (ValueError, KeyError, OSError):
        raise ValueError(f"{text!r} is not a time such as 06:30 or '06:30 Europe/Berlin'") from None
