"""Telling from a label or a number whether an outcome was favourable."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from unicodedata import normalize

from council.errors import InputError, listed
from council.packs.spec import FieldSpec, Pack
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
_WHICH = (
    "Say which outcomes are good for the subject: pass --favourable LABEL for labels, "
    "or --above NUMBER for numbers."
)


@dataclass(frozen=True)
class LabelRule:
    """Which column holds the outcome, and which of its values are favourable."""

    column: str
    favourable: Sequence[str] = ()
    unfavourable: Sequence[str] = ()
    """If given, labels in neither list are left out. If not, all others are unfavourable."""
    above: float | None = None
    verdicts: Mapping[str, str] = field(default_factory=dict)
    """The pack's verdict that each label names, if all of them name one."""

    def __post_init__(self) -> None:
        if self.favourable and self.above is not None:
            raise InputError(_WHICH)

    @property
    def spec(self) -> FieldSpec:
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

    def verdict_of(self, value: Value | None) -> str | None:
        return None if value is None else self.verdicts.get(_key(value))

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

    def for_labels(self, values: Iterable[Value | None], pack: Pack) -> Self:
        """Checked against the labels, since a misspelt one would turn every outcome unfavourable."""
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
        if self.above is not None:
            return self
        named = {key: name for key in found if (name := "_".join(key.split())) in pack.verdicts}
        good = [key for key, name in named.items() if pack.verdicts[name].favourable]
        if self.favourable:
            agrees = named.keys() == found.keys() and set(good) == set(map(_key, self.favourable))
            return replace(self, verdicts=named) if agrees else self
        if strangers := [label for key, label in found.items() if key not in named]:
            raise InputError(
                f"{_WHICH} Only the pack's own verdicts need neither, and {listed(strangers, most=5)} "
                f"is not among them: {listed(pack.verdicts)}."
            )
        return replace(self, favourable=good, verdicts=named)


def _key(label: Value) -> str:
    return normalize("NFKC", str(label)).strip().casefold().removesuffix(".0").removesuffix(".")
