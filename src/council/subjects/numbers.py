"""Numbers as people and spreadsheets write them."""

import re
from decimal import Decimal
from typing import Literal, NamedTuple

Mark = Literal[".", ","]

# Full-width digits and signs, and the dashes that stand for a minus.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys(
    map(ord, "−–"), ord("-")
)
_SPACES = re.compile(r"(?<=\d)[\s'’_](?=\d{3})")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?)\s*(?P<before>US\$|USD|[$€£¥₹])?\s*(?P<inner>[-+]?)"
    r"(?P<digits>[\d.,]*\d[\d.,]*)(?P<exponent>[eE][-+]?\d{1,3})?\s*"
    r"(?P<unit>%|[kK]|M|B|bn|million|billion)?\s*(?P<after>USD|[$€£¥₹])?(?P<trailing>-?)"
)
_UNITS = {"%": -2, "k": 3, "K": 3, "M": 6, "million": 6, "B": 9, "bn": 9, "billion": 9}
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


def take_apart(text: str) -> Written | None:
    text = _SPACES.sub("", text.strip().translate(_PLAIN))
    bracketed = text.startswith("(") and text.endswith(")")
    parts = _NUMBER.fullmatch(text[1:-1] if bracketed else text) if len(text) < 400 else None
    if not parts:
        return None
    signs = parts["sign"] + parts["inner"] + parts["trailing"] + "-" * bracketed
    if len(signs) > 1:
        return None
    readings: dict[Mark, Decimal] = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(parts["digits"]):
            digits = parts["digits"].replace("," if mark == "." else ".", "").replace(",", ".")
            number = Decimal(signs + digits + (parts["exponent"] or ""))
            readings[mark] = number.scaleb(_UNITS.get(parts["unit"], 0))
    if not readings:
        return None
    return Written(readings, parts["unit"] == "%", parts["before"] or parts["after"])


def mark_shown_by(text: str) -> Mark | None:
    """The decimal mark that this text proves, as 0,5 and 1,234.5 do and 1,234 does not."""
    written = take_apart(text) if "." in text or "," in text else None
    return next(iter(written.readings)) if written and len(written.readings) == 1 else None
