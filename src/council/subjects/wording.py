"""Fields in words that a model can read: "down 92% from its high", not -0.923."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from council.packs.spec import FieldSpec, Pack
from council.subjects.subject import Subject, Value

_SCALES = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


class Fact(NamedTuple):
    """One field's value, in words."""

    field: str
    label: str
    text: str

    @property
    def line(self) -> str:
        return f"{self.label}: {self.text}"


def facts_of(subject: Subject, pack: Pack, fields: Iterable[str]) -> list[Fact]:
    """The known values among `fields`. An earlier value is shown only inside its comparison."""
    known = {name: pack.fields[name] for name in fields if name in subject.fields}
    earlier = {spec.compare.field for spec in known.values() if spec.compare} & known.keys()
    facts = []
    for name, spec in known.items():
        if name not in earlier:
            compared = spec.compare and spec.compare.field in earlier
            before = subject.fields[spec.compare.field] if spec.compare and compared else None
            text = describe(subject.fields[name], spec, subject.as_of.date(), before)
            facts.append(Fact(field=name, label=pack.labels[name], text=text))
    return facts


def describe(value: Value, spec: FieldSpec, today: date, before: Value | None = None) -> str:
    remarks = []
    if isinstance(value, bool):
        text = spec.words[0 if value else 1]
    elif isinstance(value, list):
        text = "; ".join(value)
    elif isinstance(value, str):
        text = _age(date.fromisoformat(value), today) if spec.format == "age" else value
    else:
        text = _figure(value, spec)
        if reached := [bound for bound in spec.bands if bound <= value]:
            remarks.append(spec.bands[max(reached)])
        if spec.compare and isinstance(before, int | float):
            remarks.append(f"{_movement(value, before, spec)} {spec.compare.since}")
    text = f"{text} {spec.suffix}" if spec.suffix else text
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _figure(value: float, spec: FieldSpec) -> str:
    match spec.format:
        case "usd":
            return f"{'-' if value < 0 else ''}${_amount(abs(value))}"
        case "percent":
            return _percent(value)
        case "change":
            return _change(value)
        case "plain":
            return f"{Decimal(str(value)):f}".removesuffix(".0")
    return _amount(value)


def _amount(value: float) -> str:
    for size, word in _SCALES:
        if abs(value) >= size:
            return f"{_rounded(value / size, 3)} {word}"
    return _rounded(value, 3)


def _rounded(value: float, digits: int) -> str:
    """Whole when large, else to so many significant digits, and never with an exponent."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{Decimal(f'{value:.{digits}g}'):f}"


def _percent(fraction: float) -> str:
    # 99.6% must not read as all of it.
    return f"{_rounded(fraction * 100, 4 if 0.99 < abs(fraction) < 1 else 2)}%"


def _change(fraction: float) -> str:
    if abs(fraction) < 0.0005:
        return "unchanged"
    return f"{'up' if fraction > 0 else 'down'} {_percent(abs(fraction))}"


def _movement(value: float, before: float, spec: FieldSpec) -> str:
    if value == before:
        return "unchanged"
    if before > 0 and not spec.is_fraction:
        return _change(value / before - 1)
    return f"{'up' if value > before else 'down'} from {_figure(before, spec)}"


def _age(day: date, today: date) -> str:
    """Coarse, so that an old date reads the same from one night to the next."""
    days = abs((today - day).days)
    if days == 0:
        return "today"
    count, unit = (
        (days // 365, "year")
        if days >= 730
        else (days // 30, "month")
        if days >= 60
        else (days, "day")
    )
    span = f"{count} {unit}{'s' if count > 1 else ''}"
    return f"{span} ago" if day < today else f"in {span}"
