"""Checking a claim against the passage that it cites."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FIGURE = re.compile(
    r"(?<![\w.])(?P<digits>\d{1,3}(,\d{3})+(\.\d+)?|\d+(\.\d+)?)\s?"
    r"(?P<unit>%|percent\b|(thousand|million|billion|trillion|bn|k|m|b)\b)?",
    re.IGNORECASE,
)
_SIZES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6, "trillion": 1e12}
_SIZES |= dict.fromkeys(("billion", "bn", "b"), 1e9)
_SPELLED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_UP = r"up|rose|risen|grew|grown|gain\w*|increas\w+|rise|growth"
_DOWN = r"down|fell|fallen|drop\w*|lost|loss|declin\w+|decreas\w+|fall"
_DIRECTION = re.compile(
    rf"\b(?:(?P<up>{_UP})|{_DOWN})\s+(?:(?:by|of|about|nearly|over|almost)\s+)*$", re.IGNORECASE
)
_COMMON = {
    "that",
    "this",
    "with",
    "from",
    "have",
    "will",
    "would",
    "which",
    "there",
    "their",
    "they",
}


class Figure(NamedTuple):
    """A number in a text, with how far off it may be as written."""

    text: str
    value: float
    tolerance: float
    """Half of its last written place: 1.2 million stands for 1.15 to 1.25 million."""
    percent: bool
    rising: bool | None

    def restates(self, source: "Figure") -> bool:
        opposed = {self.rising, source.rising} == {True, False}
        close = abs(self.value - source.value) <= self.tolerance * (1 + 1e-9)
        return close and self.percent == source.percent and not opposed


def figures_in(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        digits, unit = match["digits"].replace(",", ""), (match["unit"] or "").lower()
        size = _SIZES.get(unit, 1)
        value = float(digits) * size
        whole, _, decimals = digits.partition(".")
        zeros = min(len(whole) - len(whole.rstrip("0")), 20)
        place = 10.0 ** (-len(decimals) if decimals else zeros) * size
        # "20,000" may be rounded, but not from 24,000.
        tolerance = min(place / 2, value * 0.05) if zeros and not decimals else place / 2
        direction = _DIRECTION.search(text[max(0, match.start() - 40) : match.start()])
        rising = bool(direction["up"]) if direction else None
        yield Figure(match[0].strip(), value, tolerance, unit in ("%", "percent"), rising)


def rests_on(claim: str, passage: str) -> bool:
    """The passage holds each of the claim's figures, and one of them or two of its words."""
    known = list(_figures_of(passage))
    figures = list(figures_in(claim))
    restated = all(any(map(figure.restates, known)) for figure in figures)
    shared = _stems(claim) & _stems(passage) - _COMMON
    return restated and (bool(figures) or len(shared) >= min(2, len(_stems(passage)) or 1))


def _figures_of(passage: str) -> Iterator[Figure]:
    yield from figures_in(passage)
    for word in set(re.findall(r"\w+", passage.lower())).intersection(_SPELLED):
        yield Figure(word, _SPELLED.index(word), 0, False, None)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d]{4,}", text.casefold())}
