"""Telling from a label or a number whether an outcome was favourable."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self
from unicodedata import normalize

from council.errors import InputError, listed
from council.packs.spec import FieldSpec
from council.subjects.cells import NOT_KNOWN
from council.subjects.dataset import Dataset
from council.subjects.subject import Value

_NO_LABEL = NOT_KNOWN | {
    "?",
    "unknown",
    "tbd",
    "pending",
    "#value!",
    "#ref!",
    "#div/0!",
    "#name?",
    "n.a",
}


@dataclass(frozen=True)
class LabelRule:
    """Which column holds the outcome, and which of its values are favourable."""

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
        if value is None or self._is_missing(value):
            return None
        if _key(value) in map(_key, self.favourable):
            return True
        return (
            False if not self.unfavourable or _key(value) in map(_key, self.unfavourable) else None
        )

    def in_unit_of(self, dataset: Dataset, field: str) -> Self:
        """`--above 5` on a column headed `return (%)` is 5%."""
        return (
            self
            if self.above is None
            else replace(self, above=dataset.as_stored(field, self.above))
        )

    def _is_missing(self, label: Value) -> bool:
        """A word such as `none` is a label after all, if the user names it as one."""
        return _key(label) in _NO_LABEL.difference(
            map(_key, (*self.favourable, *self.unfavourable))
        )

    def require_known(self, values: Iterable[Value | None]) -> None:
        """A misspelt label would turn every outcome unfavourable."""
        found = {
            _key(value): str(value)
            for value in values
            if value is not None and not self._is_missing(value)
        }
        if self.favourable and len(found) > 1 and not found.keys() & map(_key, self.favourable):
            raise InputError(
                f"No row of {self.column} holds {listed(self.favourable)}. "
                f"Pass --favourable with one of: {listed(found.values())}."
            )


def _key(label: Value) -> str:
    return normalize("NFKC", str(label)).strip().casefold().removesuffix(".0").removesuffix(".")
