"""The thing that a council judges."""

from datetime import datetime

from pydantic import BaseModel, JsonValue

Value = bool | int | float | str | list[str]
"""A field's value. A date is its ISO text. A field that is unknown has no value at all."""


class Subject(BaseModel):
    id: str
    as_of: datetime
    place: str
    """Where it stands in the input, such as "line 7"."""
    fields: dict[str, Value]
    input: dict[str, JsonValue] = {}
    """The cells that the fields were read from, by column."""
    unreadable: dict[str, str] = {}
    """Why a cell is not of its field's type, by field."""
    repeats: str | None = None
    """The place of an earlier row with the same id."""
    rejection: str | None = None

    @property
    def given_id(self) -> str:
        """Without the place that makes a repeated id unique."""
        return self.id.removesuffix(f" ({self.place})") if self.repeats else self.id
