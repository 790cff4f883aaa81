"""Numbers as people and spreadsheets write them."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

from council.subjects.units import CURRENCY_SIGN, SCALES, currency_named

Mark = Literal[".", ","]

# Full-width digits and signs, and the dashes that stand for a minus.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "−–"), ord("-")
)
_SPACES = re.compile(r"(?<=\d)[\s'’_](?=\d{3})")
_CURRENCY = rf"{CURRENCY_SIGN}|[A-Z]{{3}}"
_SCALE = "|".join(filter(str.isalpha, sorted(SCALES, key=len, reverse=True)))
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)\s*(?P<before>{_CURRENCY})?\s*(?P<inner>[-+]?)"
    r"(?P<digits>[\d.,]*\d[\d.,]*)(?P<exponent>[eE][-+]?\d{1,3})?\s*"
    rf"(?P<unit>%|(?i:{_SCALE}))?\s*(?P<after>{_CURRENCY})?(?P<trailing>-?)"
)
# Most cells are such, and taking one apart takes five times as long. 1.234 may be a thousand.
_AS_PROGRAMS_WRITE = re.compile(r"-?[0-9]{1,10}(\.([0-9]{1,2}|[0-9]{4,18}))?")
_UNITS = SCALES | {"%": -2}
_FORMS: dict[Mark, re.Pattern[str]] = {
    # The second grouping is India's: 12,34,567.
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}


class Written(NamedTuple):
    """A number's text, taken apart."""

    readings: dict[Mark, Decimal]
    """Its value under each decimal mark with which it makes sense."""
    percent: bool
    currency: str | None
    unit: str
    """The `%` or the scale that follows it, as written."""


def take_apart(text: str) -> Written | None:
    if _AS_PROGRAMS_WRITE.fullmatch(text):
        marks: list[Mark] = ["."] if "." in text else [".", ","]
        return Written(dict.fromkeys(marks, Decimal(text)), False, None, "")
    text = _SPACES.sub("", text.strip().translate(_PLAIN))
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _NUMBER.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if not parts:
        return None
    signs = parts["sign"] + parts["inner"] + parts["trailing"] + "-" * bracketed
    unit, sign = parts["unit"] or "", parts["before"] or parts["after"]
    if len(signs) > 1 or (sign and not currency_named(sign)):
        return None
    readings: dict[Mark, Decimal] = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(parts["digits"]):
            digits = parts["digits"].replace("," if mark == "." else ".", "").replace(",", ".")
            number = Decimal(signs + digits + (parts["exponent"] or ""))
            readings[mark] = number.scaleb(_UNITS.get(unit.lower(), 0))
    if not readings:
        return None
    return Written(readings, unit == "%", sign and currency_named(sign), unit)


def mark_shown_by(text: str) -> Mark | None:
    """The decimal mark that this text proves, as 0,5 and 1,234.5 do and 1,234 does not."""
    written = take_apart(text) if "." in text or "," in text else None
    return next(iter(written.readings)) if written and len(written.readings) == 1 else None
