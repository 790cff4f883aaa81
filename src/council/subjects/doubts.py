"""Signs that an input's figures are not in the unit that they would be read in."""

import re
from collections.abc import Iterable
from decimal import Decimal

from council.errors import InputError
from council.packs.spec import FieldSpec, column_key
from council.subjects import numbers
from council.subjects.columns import Column
from council.subjects.rows import Row
from council.subjects.units import PERCENT, Formatted, Unit, currency_named, read_heading

_CURRENCY_COLUMNS = {"currency", "currencycode", "vscurrency", "quotecurrency", "ccy"}
_STATED_UNIT = re.compile(r"\bin ((?:[^\s,;]+ ?){1,3})|[(\[]([^\d()\[\]]{1,30}|\W*000s?)[)\]]")


class Doubts:
    """Gathers the evidence row by row, and refuses an input whose units stay in doubt."""

    def __init__(self) -> None:
        self._impossible: dict[str, str] = {}
        self._above_one: dict[str, str] = {}
        self._unit_rows: dict[str, str] = {}
        self._with_sign: set[str] = set()
        self._foreign: str | None = None

    def note_cell(self, column: Column, spec: FieldSpec, cell: object, place: str) -> None:
        if spec.is_numeric and column.power is None and _is_only_a_unit(cell):
            self._unit_rows.setdefault(column.header, f"{place} gives {cell} as its unit")
        if not spec.is_fraction or not (written := _written(cell)):
            return
        if written.percent:
            self._with_sign.add(column.header)
            return
        values = [float(one) for one in written.readings.values() if float(one) not in spec.unknown]
        if column.power is not None or not values:
            return
        if not any(map(spec.allows, values)):
            if any(spec.allows(value / 100) for value in values):
                cause = f"{place} holds {cell}, which no fraction of this kind can be"
                self._impossible.setdefault(column.header, cause)
        elif min(map(abs, values)) > 1:
            cause = f"{place} holds {cell}, while other rows have a % sign"
            self._above_one.setdefault(column.header, cause)

    def note_currency(self, header: str, row: Row) -> None:
        if Unit(currency=(named := currency_named(str(row.cells[header]).strip()))).is_foreign:
            self._foreign = self._foreign or f"{row.place} gives its {header} as {named}"

    def shows_percent_signs(self, column: Column) -> bool:
        return column.header in self._with_sign

    def require_none(self, column: Column, spec: FieldSpec, source: str, title: str) -> None:
        """`title` is what stands above the header."""
        header, field = column.header, column.field
        if column.misfit:
            raise InputError(
                f"The column {header!r} of {source} is in {column.misfit}, and {field} is in US "
                f"dollars. Convert it, or leave it out with --map {field}="
            )
        if cause := self._unit_rows.get(header):
            raise InputError(
                f"Under the column {header!r} of {source}, {cause}. Move the unit into the header, "
                "in brackets, and remove that row."
            )
        mixed = self._above_one.get(header) if header in self._with_sign else None
        stated = _stated_in(title)
        if spec.is_fraction and column.power is None and header not in self._with_sign:
            mixed = f"its title says percent: {title!r}" if any(u.share for u in stated) else None
        if cause := self._impossible.get(header) or mixed:
            raise InputError(
                f"Cannot tell whether the column {header!r} of {source} holds percentages (12) or "
                f"fractions (0.12): {cause}. Name the column '{field} (%)' or '{field} (fraction)'."
            )
        if spec.format != "usd":
            return
        own = read_heading(header).unit
        foreign = [f"its title says {unit.currency}" for unit in stated if unit.is_foreign]
        if not own.currency and (cause := self._foreign or next(iter(foreign), None)):
            raise InputError(
                f"{field} is in US dollars, and in {source}, {cause}. Convert the figures, or name "
                f"the column '{field} (USD)' if they are in dollars already."
            )
        if not own.scale and any(unit.scale for unit in stated):
            raise InputError(
                f"The title of {source} gives a scale, and not the columns that it holds for: "
                f"{title!r}. Remove it, and name each of them like '{field} (millions)'."
            )


def names_currency(header: str) -> bool:
    return column_key(header) in _CURRENCY_COLUMNS


def _is_only_a_unit(cell: object) -> bool:
    if not isinstance(cell, str) or len(cell) > 20 or any(map(str.isdigit, cell)):
        return False
    unit, name, _ = read_heading(cell)
    return not name and bool(unit.share or unit.scale or unit.is_foreign)


def _written(cell: object) -> numbers.Written | None:
    if isinstance(cell, str):
        return numbers.take_apart(cell)
    if isinstance(cell, bool) or not isinstance(cell, int | float | Decimal):
        return None
    percent = isinstance(cell, Formatted) and cell.unit == PERCENT
    return numbers.Written({".": Decimal(str(cell))}, percent, None, "")


def _stated_in(title: str) -> Iterable[Unit]:
    """As in "All figures in € millions". A phrase with other words in it is about something else."""
    units = []
    for phrase, bracketed in _STATED_UNIT.findall(title):
        words = phrase.split()
        starts = [" ".join(words[:count]) for count in range(1, len(words) + 1)]
        headings = map(read_heading, starts or [f"({bracketed})"])
        units += [heading.unit for heading in headings if not heading.name]
    return units
