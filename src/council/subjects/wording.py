"""Fields in words that a model can read: "down 92% from its high", not -0.923."""

import math
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from council.packs.spec import FieldSpec, Pack
from council.subjects.subject import Subject, Value

_SCALES = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))
_LEAST_CHANGE = 0.05
_FALLS = (0.95, 0.8, 0.5, 0.2, _LEAST_CHANGE)


class Fact(NamedTuple):
    """One field's value, in words."""

    field: str
    label: str
    text: str
    is_long: bool = False
    """It may be read in parts."""

    @property
    def line(self) -> str:
        return f"{self.label}: {self.text}"


def facts_of(
    subject: Subject, pack: Pack, fields: Iterable[str], exact: bool = False
) -> list[Fact]:
    """The known values among `fields`. An earlier value is shown only inside its comparison.

    With `exact`, a coarse field has its own figure, and not its step.
    """
    specs, labels, values, today = pack.fields, pack.labels, subject.fields, subject.as_of.date()
    known = {name: specs[name] for name in fields if name in values or name in subject.empty}
    comparisons = (spec.compare for name, spec in known.items() if name in values)
    earlier = {one.field for one in comparisons if one} & known.keys() & values.keys()
    facts = []
    for name, spec in known.items():
        if name not in values:
            if spec.absent:
                facts.append(Fact(name, labels[name], spec.absent))
        elif name not in earlier:
            compare = spec.compare
            before = values[compare.field] if compare and compare.field in earlier else None
            text = describe(values[name], spec, today, before, exact)
            facts.append(Fact(name, labels[name], text, spec.long))
    return facts


def fetched_facts(subject: Subject, persona_id: str) -> list[Fact]:
    """What the persona's tools gave. Each is named by its place in that persona's trail."""
    own = enumerate((step for step in subject.steps if step.persona_id == persona_id), 1)
    return [
        Fact(f"step {at}", f"Look-up {at} ({step.tool})", step.result)
        for at, step in own
        if step.result
    ]


def slice_of(subject: Subject, pack: Pack, persona_id: str, exact: bool = False) -> list[Fact]:
    """All that a persona may read: its fields, and what it has fetched."""
    fields = pack.personas[persona_id].fields
    return [*facts_of(subject, pack, fields, exact), *fetched_facts(subject, persona_id)]


def has_evidence(subject: Subject, pack: Pack, persona_id: str) -> bool:
    return pack.has_data(persona_id, subject.known) or bool(fetched_facts(subject, persona_id))


def describe(
    value: Value, spec: FieldSpec, today: date, before: Value | None = None, exact: bool = False
) -> str:
    remarks, coarse = [], spec.coarse and not exact
    if isinstance(value, bool):
        text = spec.words[0 if value else 1]
    elif isinstance(value, list):
        text = "; ".join(value)
    elif isinstance(value, str):
        text = _age(date.fromisoformat(value), today) if spec.format == "age" else value
    else:
        text = _step(value, spec) if coarse else _figure(value, spec)
        if reached := [bound for bound in spec.bands if bound <= value]:
            remarks.append(spec.bands[max(reached)])
        if spec.compare and isinstance(before, int | float):
            remarks.append(f"{_movement(value, before, spec, coarse)} {spec.compare.since}")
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


def _step(value: float, spec: FieldSpec) -> str:
    if spec.format == "change":
        return _step_of_change(value)
    return (
        _figure(math.copysign(_rung(abs(value)), value), spec) + "+" if value else _figure(0, spec)
    )


def _step_of_change(fraction: float) -> str:
    size = round(abs(fraction), 9)
    if size < _LEAST_CHANGE:
        return "about flat"
    if fraction < 0 or size < 1:
        steps = _FALLS if fraction < 0 else _FALLS[2:]
        return _change(math.copysign(next(step for step in steps if step <= size), fraction)) + "+"
    return _change(_rung(size)) + "+"


def _rung(size: float) -> float:
    """The largest of 1, 2, 5, 10, 20, 50 and so on, in either direction, that `size` reaches."""
    digits, _, power = f"{size:.9e}".partition("e")
    return float(f"{max(first for first in (1, 2, 5) if first <= float(digits))}e{power}")


def _amount(value: float) -> str:
    for size, word in _SCALES:
        if abs(value) >= size:
            return f"{_rounded(value / size, 3)} {word}"
    return _rounded(value, 3)


@lru_cache(maxsize=4096)
def _rounded(value: float, digits: int) -> str:
    """Whole when large, else to so many significant digits, and never with an exponent."""
    value += 0  # The cache takes -0.0 for 0.0.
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


def _movement(value: float, before: float, spec: FieldSpec, coarse: bool) -> str:
    if before > 0 and not spec.is_fraction:
        return (_step_of_change if coarse else _change)(min(value / before - 1, 1e15))
    if value == before:
        return "unchanged"
    earlier = (_step if coarse else _figure)(before, spec)
    return f"{'up' if value > before else 'down'} from {earlier}"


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
