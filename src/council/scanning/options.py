"""What a scan can be told. The descriptions are those of Prefect's form."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, ValidationError, field_validator

from council.errors import ConfigError
from council.feeds.universe import Universe
from council.investigation.tool import Reach
from council.progress import duration
from council.subjects.dataset import ReadOptions

_JUST_PASSED = timedelta(hours=1)


class ScanOptions(ReadOptions, Universe, frozen=True):
    """What a scan reads and how it judges, for the command, the flow and the call alike."""

    explain: bool = Field(True, description="Write findings and a rationale")
    fit: bool = Field(True, description="Use the pack's fit, if it has one")
    fresh: bool = Field(False, description="Reuse no other scan's answers")
    resume: bool = Field(False, description="Continue the latest scan of this input and pack")
    investigate: bool = Field(False, description="Let personas use tools on unsettled subjects")
    investigate_all: bool = Field(False, description="Let personas use tools on every subject")
    escalate: bool = Field(False, description="Hold a discussion where the judge could not settle")
    most_escalations: int = Field(10, ge=1, description="The most discussions in one scan")
    finish_by: str | None = Field(
        None, description="Stop at this time and keep what is done: 06:30, or 06:30 Europe/Berlin"
    )

    @property
    def reach(self) -> Reach | None:
        """Which subjects are investigated."""
        return "all" if self.investigate_all else "unsettled" if self.investigate else None

    @property
    def deadline(self) -> datetime | None:
        return _next_moment(self.finish_by, datetime.now(UTC)) if self.finish_by else None

    def starting(self, due: datetime | None = None) -> Self:
        """For a scan that starts now: its finish-by time is the first after it was `due`.

        A scan that starts late must not take the next day's, and hold the pool until then.
        """
        if not self.finish_by:
            return self
        now = datetime.now(UTC)
        deadline = _next_moment(self.finish_by, due or now - _JUST_PASSED)
        if deadline <= now:
            raise ConfigError(
                f"The finish-by time {self.finish_by} passed {duration((now - deadline).total_seconds())} "
                "ago, so nothing was scanned. Give a later time, or one with its date."
            )
        return self.model_copy(update={"finish_by": deadline.isoformat()})

    @field_validator("finish_by")
    @classmethod
    def _readable(cls, text: str | None) -> str | None:
        if text:
            _next_moment(text, datetime.now(UTC))
        return text


def is_long_past(moment: datetime) -> bool:
    return moment < datetime.now(UTC) - _JUST_PASSED


def checked[Options: BaseModel](kind: type[Options], **options: Any) -> Options:
    try:
        return kind(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = problem["msg"].removeprefix("Value error, ")
        raise ConfigError(
            f"Bad option{''.join(f' {at}' for at in problem['loc'][:1])}: {cause}."
        ) from None


def _next_moment(text: str, after: datetime) -> datetime:
    try:
        if not (clock := re.fullmatch(r"(\d?\d):(\d\d)(?: +(\S+))?", text.strip())):
            return datetime.fromisoformat(text).astimezone(UTC)
        zone = ZoneInfo(clock[3]) if clock[3] else None
        now = datetime.fromtimestamp(after.timestamp(), zone)
        today = datetime.combine(now.date(), time(int(clock[1]), int(clock[2])), zone)
        return (today if today > now else today + timedelta(days=1)).astimezone(UTC)
    except ValueError, KeyError, OSError:
        raise ValueError(f"{text!r} is not a time such as 06:30 or '06:30 Europe/Berlin'") from None
