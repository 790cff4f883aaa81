"""Which column fills which field, and in what unit."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from council.errors import InputError, MissingColumnError, listed, suggest
from council.packs.rules import SUBJECT_COLUMNS
from council.packs.spec import FieldSpec, Pack, column_key
from council.subjects.units import PERCENT, Unit, currency_in_words, read_heading

_LONGEST_HEADER = 1000
_UNDECLARED = ("", 0, False)


class Column(NamedTuple):
    """A header, and how its cells become one field's values."""

    header: str
    field: str
    rank: int
    """Among several columns for one field, those of the lowest rank are read."""
    power: int | None = None
    """The power of ten that its bare figures are multiplied by, if anything names their unit."""
    misfit: str | None = None
    """Its unit, if the field cannot take that."""


class Columns:
    """Matches headers to fields: by `--map`, else by the field's name, else by an alias."""

    def __init__(self, pack: Pack, mapping: Mapping[str, str]) -> None:
        self._pack = pack
        self._specs = dict.fromkeys(SUBJECT_COLUMNS, FieldSpec()) | pack.fields
        fields = {column_key(name): name for name in self._specs}
        self._mapped: dict[str, str] = {}
        for field, column in mapping.items():
            if column_key(field) not in fields:
                raise InputError(
                    f"--map {field}={column}: the {pack.name} pack has no field {field!r}. "
                    f"The form is FIELD=COLUMN. {suggest(field, fields.values())}"
                )
            self._mapped[fields[column_key(field)]] = column
        self._declared = {
            column_key(name) + "%" * (name.endswith("%") and name in spec.percent_aliases): (
                field,
                rank,
                name in spec.percent_aliases,
            )
            for field, spec in self._specs.items()
            for rank, name in enumerate((field, *spec.aliases, *spec.percent_aliases))
        }

    def wants(self, header: str) -> bool:
        return len(header) <= _LONGEST_HEADER and bool(self.readings_of(header))

    def readings_of(self, header: str) -> list[Column]:
        """The fields that this header could fill."""
        key = column_key(header)
        # An alias such as `24h %` needs its sign: a bare `24h` may hold anything.
        signed = self._declared.get(key + "%") if "%" in header else None
        field, rank, in_percent = signed or self._declared.get(key, _UNDECLARED)
        # A name that the pack lists is in the pack's unit, whatever its words. Signs still count.
        heading = read_heading(re.sub(r"\w+", " ", header) if field else header)
        unit = PERCENT if in_percent else heading.unit
        # A mapped column fills only what it is mapped to, and `FIELD=` leaves a field out.
        if mapped := [name for name, to in self._mapped.items() if to and column_key(to) == key]:
            return [self._column(header, name, 0, unit) for name in mapped]
        if not field and unit != Unit():
            known = filter(None, map(self._declared.get, (heading.name, heading.name_in_dollars)))
            field, rank, in_percent = next(known, _UNDECLARED)
            if field and not _can_have(self._specs[field], unit):
                return []
            rank += len(self._declared)
        if not field or field in self._mapped:
            return []
        return [self._column(header, field, rank, unit)]

    def match(self, headers: Iterable[str]) -> dict[str, list[Column]]:
        """Each field's columns: several where records spell one name in several ways."""
        found: dict[str, list[Column]] = {field: [] for field in self._specs}
        for header in headers:
            for column in self.readings_of(header):
                found[column.field].append(column)

        def order(column: Column) -> tuple[bool, int]:
            return bool(column.misfit), column.rank

        return {
            field: [one for one in columns if order(one) == min(map(order, columns))]
            for field, columns in found.items()
            if columns
        }

    def require_usable(self, headers: list[str], source: str) -> None:
        matched = self.match(headers)
        for field, column in self._mapped.items():
            if column and field not in matched:
                raise InputError(
                    f"--map {field}={column}: {source} has no column {column!r}. "
                    f"{suggest(column, headers)}"
                )
        fields = self._pack.fields
        if not fields.keys() & matched.keys():
            raise MissingColumnError(
                f"No column of {source} matches a field of the {self._pack.name} pack. "
                f"Its columns: {listed(headers)}. The pack's fields: {listed(fields)}. "
                "Pass --map FIELD=COLUMN, or choose another --pack."
                + " For a list of ids, use --watchlist."
                * bool(self._pack.feeds and "id" in matched)
            )
        for field, spec in fields.items():
            if spec.required and field not in matched:
                raise MissingColumnError(
                    f"The {self._pack.name} pack requires {field}, and {source} has no such "
                    f"column. Pass --map {field}=COLUMN with one of: {listed(headers)}."
                )

    def _column(self, header: str, field: str, rank: int, unit: Unit) -> Column:
        spec = self._specs[field]
        if spec.is_fraction:
            return Column(header, field, rank, unit.share)
        # A field such as revenue_millions is in that scale already.
        own = read_heading(f"{field} {spec.suffix or ''}").unit.scale
        power = unit.scale - own if unit.scale and spec.is_numeric else None
        misfit = (
            currency_in_words(unit.currency)
            if unit.is_foreign
            else "percent"
            if unit.share
            else None
        )
        return Column(header, field, rank, power, misfit if spec.format == "usd" else None)


def _can_have(spec: FieldSpec, unit: Unit) -> bool:
    """`supply_usd` is another quantity than `supply`, while `supply (millions)` is the same one."""
    if spec.is_fraction:
        return not unit.scale and not unit.currency
    return spec.is_numeric and unit.share is None and (spec.format == "usd" or not unit.currency)
