"""Who sits in a discussion, and under which rules."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import Field

from council.errors import PackError, listed
from council.packs.rules import Mistake
from council.packs.spec import Name, Spec, Temperature, Text
from council.packs.yaml_file import YamlFile

NOBODY = "nobody"
MODERATOR = "moderator"


class Seat(Spec):
    """One participant of a discussion."""

    title: Text
    brief: Text
    disposition: Literal["member", "devil_advocate"] = "member"
    model: Text | None = None
    """A name under `[models]` in council.toml."""
    temperature: Temperature = 0.5


class Panel(Spec):
    """Who takes part in a discussion, and by what rules."""

    name: Name
    description: Text
    seats: dict[Name, Seat] = Field(min_length=2)
    hidden_position_protocol: bool = True
    min_challenges: int = Field(1, ge=0, le=10)
    summary_every: int = Field(6, ge=1)
    max_turns: int = Field(14, le=200)
    max_tokens: int = Field(100_000, ge=1)
    min_source_density: float = Field(0.5, ge=0, le=1)

    @property
    def devils_advocate(self) -> str | None:
        return next(
            (name for name, seat in self.seats.items() if seat.disposition == "devil_advocate"),
            None,
        )


def fewest_turns(seats: int, min_challenges: int) -> int:
    """The openings, one turn in each open phase, and the round that missing challenges bring."""
    return seats + 3 + (min_challenges and min_challenges + seats - 1)


def builtin_panels() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path(__file__).with_name("panels").glob("*.yaml"))}


def load_panel(name_or_file: str | Path) -> Panel:
    path = builtin_panels().get(str(name_or_file)) or Path(name_or_file).expanduser()
    if not path.is_file():
        raise PackError(
            f"There is no panel {str(name_or_file)!r}. "
            f"Give a YAML file, or one of: {listed(builtin_panels())}."
        )
    file = YamlFile(path)
    panel = file.read_as(Panel, {"seats": Seat})
    file.refuse(_mistakes(panel))
    return panel


def _mistakes(panel: Panel) -> Iterator[Mistake]:
    for name in panel.seats.keys() & {NOBODY, MODERATOR, "judge"}:
        yield Mistake(("seats", name), f"{name!r} is reserved. Give this seat another id.")
    if panel.min_challenges and not panel.devils_advocate:
        yield Mistake(
            ("seats",), "Give one seat `disposition: devil_advocate`, or set min_challenges to 0."
        )
    if panel.max_turns < (fewest := fewest_turns(len(panel.seats), panel.min_challenges)):
        yield Mistake(("max_turns",), f"These seats and challenges need {fewest} turns. Raise it.")
