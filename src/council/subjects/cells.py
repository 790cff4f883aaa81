"""From a cell to a field's value. What is ambiguous is refused, never guessed."""

import json
import math
import re
from collections import defaultdict
from datetime import date, datetime, time
from decimal import Decimal

from council.packs.spec import FieldSpec
from council.subjects import dates, numbers
from council.subjects.subject import Value
from council.subjects.units import DOLLARS, Formatted

NOT_KNOWN = {
    *("na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nat", "<na>", "\\n"),
    *("-", "--", "–", "—"),
}
"""What programs and people write for a missing value, in lower case."""
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), False
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


class UnreadableCellError(ValueError):
    """Its message continues the sentence "<field> is <cell>, which ..."."""


def as_text(cell: object) -> str:
    if isinstance(cell, (int, float)):
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    text = _as_json(cell) if isinstance(cell, (list, dict)) else str(cell)
    if not text.isascii():
        # Half of an emoji, as an API that cuts text leaves it, cannot be stored or sent.
        text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def is_blank(cell: object) -> bool:
    if isinstance(cell, float):
        return math.isnan(cell)
    return cell is None or (isinstance(cell, str) and not cell.strip())


class CellReader:
    """Reads one input's cells. Its plain cases (0,5 or 25/12/2024) settle its ambiguous ones."""

    def __init__(self, decimal: numbers.Mark | None, date_order: dates.Order | None) -> None:
        self._decimal = decimal
        self._date_order = date_order
        self._marks: dict[str, set[numbers.Mark]] = defaultdict(set)
        self._orders: dict[str, set[dates.Order]] = defaultdict(set)
        self.semicolons = False
        """The file is separated by semicolons, as in the countries that write decimal commas."""

    def learn(self, name: str, spec: FieldSpec, cell: object) -> None:
        if not isinstance(cell, str):
            return
        if spec.is_numeric and (mark := numbers.mark_shown_by(cell)):
            self._marks[name].add(mark)
        elif spec.type == "date" and (order := dates.order_shown_by(cell.strip())):
            self._orders[name].add(order)

    def read(self, name: str, spec: FieldSpec, cell: object, power: int = 0) -> Value | None:
        """The cell's value, or None if it is unknown. `power` scales a figure that has no unit."""
        text = as_text(cell)
        if is_blank(cell) or self.says_unknown(spec, text):
            return None
        match spec.type:
            case "text":
                by_case = {choice.casefold(): choice for choice in spec.choices or ()}
                return by_case.get(text.casefold(), text)
            case "list":
                return _items(cell, text) or None
            case "date":
                return self.moment(name, cell).date().isoformat()
            case "boolean":
                if text.lower() not in _BOOLEANS:
                    raise UnreadableCellError("is not true or false")
                return _BOOLEANS[text.lower()]
        return self._number(name, spec, cell, text, power)

    @staticmethod
    def says_unknown(spec: FieldSpec, text: str) -> bool:
        return (spec.type != "text" and text.lower() in NOT_KNOWN) or text in spec.unknown

    def moment(self, name: str, cell: object) -> datetime:
        if isinstance(cell, date):
            return dates.in_utc(
                cell if isinstance(cell, datetime) else datetime.combine(cell, time())
            )
        readings = dates.readings_of(as_text(cell))
        if not readings:
            raise UnreadableCellError("is not a whole date. Write it like 2024-12-31")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        shown = self._orders[name] or set().union(*self._orders.values())
        if order := self._date_order or (next(iter(shown)) if len(shown) == 1 else None):
            return readings[order]
        raise UnreadableCellError(
            "may have the day or the month first. Write it like 2024-12-31, or scan with --date-order"
        )

    def _number(
        self, name: str, spec: FieldSpec, cell: object, text: str, power: int
    ) -> int | float | None:
        if isinstance(cell, (int, float, Decimal)) and not isinstance(cell, bool):
            number, has_unit = Decimal(str(cell)), False
            if isinstance(cell, Formatted):
                _require_dollars(spec, cell.unit.currency)
                has_unit = cell.unit.share is not None
        elif written := numbers.take_apart(text):
            number = self._written_number(name, spec, text, written)
            has_unit = bool(written.unit)
        else:
            raise UnreadableCellError("is not a number")
        if not number.is_finite() or not math.isfinite(number.scaleb(max(power, 0))):
            raise UnreadableCellError("is not a finite number")
        if float(number) in spec.unknown:
            return None
        if power and not has_unit:
            number = number.scaleb(power)
        if spec.type == "number":
            return float(number)
        if number != int(number):
            raise UnreadableCellError("is not a whole number")
        return int(number)

    def _written_number(
        self, name: str, spec: FieldSpec, text: str, written: numbers.Written
    ) -> Decimal:
        if spec.suffix and not written.currency and written.unit in ("m", "mm", "b", "t"):
            raise UnreadableCellError("may end in a unit or in a scale. Write the plain number")
        if written.percent and not spec.is_fraction:
            raise UnreadableCellError("is a percentage, and this field is not one")
        _require_dollars(spec, written.currency)
        if self._decimal and self._decimal not in written.readings:
            raise UnreadableCellError(f"is not a number with the decimal mark {self._decimal!r}")
        if len(set(written.readings.values())) == 1:
            return next(iter(written.readings.values()))
        if mark := self._decimal or self._likely_mark(name, spec, text, written):
            return written.readings[mark]
        raise UnreadableCellError(
            "may hold a decimal mark or a thousands separator. Write it plainly, or scan with --decimal"
        )

    def _likely_mark(
        self, name: str, spec: FieldSpec, text: str, written: numbers.Written
    ) -> numbers.Mark | None:
        whole = [mark for mark, value in written.readings.items() if value == int(value)]
        if shown := self._marks[name] or set().union(*self._marks.values()):
            return next(iter(shown)) if len(shown) == 1 else None
        if spec.type == "integer" and len(whole) == 1:
            return whole[0]
        if self.semicolons:
            return None
        return "." if "." in text or "$" in text or spec.type == "integer" else None


def _require_dollars(spec: FieldSpec, currency: str | None) -> None:
    if spec.format == "usd" and currency not in (None, DOLLARS):
        raise UnreadableCellError(f"is in {currency}, and not in US dollars. Convert it")


def _items(cell: object, text: str) -> list[str]:
    if isinstance(cell, str) and text.startswith(('["', "[]")):
        try:
            cell = json.loads(text)
        except ValueError, RecursionError:
            raise UnreadableCellError("starts as a JSON list but is not one") from None
    items = cell if isinstance(cell, list) else re.split(r"[;|\n]", text)
    return [as_text(item) for item in items if not is_blank(item)]
