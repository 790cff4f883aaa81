"""Telling from a label or a number whether an outcome was favourable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from council.errors import InputError, listed
from council.packs.spec import FieldSpec
from council.subjects.subject import Value


@dataclass(frozen=True)
class LabelRule:
    column: str
    favourable: Sequence[str] = ()
    unfavourable: Sequence[str] = ()
    """If given, labels in neither list are left out. If not, all others are unfavourable."""
    above: float | None = None

    def __post_init__(self) -> None:
        if bool(self.favourable) == (self.above is not None):
            raise InputError(
                "Say which outcomes are good for the subject: pass --favourable LABEL for labels, "
                "or --above NUMBER for numbers."
            )

    @property
    def field(self) -> FieldSpec:
        return FieldSpec() if self.above is None else FieldSpec(type="number", format="change")

    def is_favourable(self, value: Value | None) -> bool | None:
        """None if the row has no label, or one that is left out."""
        if isinstance(value, float) and self.above is not None:
            return value > self.above
        if value is None:
            return None
        if _key(value) in map(_key, self.favourable):
            return True
        return (
            False if not self.unfavourable or _key(value) in map(_key, self.unfavourable) else None
        )

    def require_known(self, values: Iterable[Value | None]) -> None:
        """A misspelt label would turn every outcome unfavourable."""
        found = {_key(value): str(value) for value in values if value is not None}
        if self.favourable and len(found) > 1 and not found.keys() & map(_key, self.favourable):
            raise InputError(
                f"No row of {self.column} holds {listed(self.favourable)}. "
                f"Pass --favourable with one of: {listed(found.values())}."
            )


def _key(label: Value) -> str:
    return str(label).strip().casefold().removesuffix(".0")
