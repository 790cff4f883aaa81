"""Where a place in a document's text lies: its page and its section."""

import re
from bisect import bisect_right
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel

CELL_BREAK = " | "
_SECTION = re.compile(
    r"^[ \t#*]*(?:(?i:§|section|article|clause) ?(?P<named>\d+(?:\.\d+)*|[IVXL]+)\b(?![ \t]+[a-z])"
    r"|(?P<number>\d{1,3}(?:\.\d{1,3})+|\d{1,3}(?=[.)]))[.)]?(?=\s+[^\sa-z\d|])"
    r"|\((?P<item>[a-z]|[ivx]+)\)\s)",
    re.MULTILINE,
)


class Layout(BaseModel):
    """The pages of a document, as far as its file states them."""

    page_starts: list[int] = []
    """Where each page begins in the text."""
    unread_pages: list[int] = []
    """Those that hold a picture in place of text, from 1."""

    def page_at(self, position: int) -> int | None:
        return bisect_right(self.page_starts, position) or None


class Document(NamedTuple):
    """A file's text, with a line for each paragraph and for each row of a table."""

    text: str
    layout: Layout = Layout()


def begins_a_section(line: str) -> bool:
    return bool(_SECTION.match(line))


def section_at(text: str, position: int) -> str | None:
    """The number that the text itself last gave, such as 7.2, or 7.2(b) inside a lettered item."""
    marks = _marks(text)
    if not (after := bisect_right(marks, position, key=lambda mark: mark.start)):
        return None
    start, number, item = marks[after - 1]
    return number and number + (f"({item})" if item and "\n" not in text[start:position] else "")


def section_span(text: str, number: str) -> tuple[int, int] | None:
    """With its subsections. Of two with that number the longer counts, so no table of contents does."""
    marks, spans = _marks(text), []
    starts = [*(mark.start for mark in marks), len(text)]
    for inside, run in groupby(
        range(len(marks)), lambda at: f"{marks[at].number}.".startswith(f"{number}.")
    ):
        first, *rest = run
        spans += [(starts[first], starts[first + len(rest) + 1])] * inside
    return max(spans, key=lambda span: span[1] - span[0], default=None)


class _Mark(NamedTuple):
    start: int
    number: str | None
    item: str | None


@lru_cache(maxsize=4)
def _marks(text: str) -> list[_Mark]:
    marks, number = [], None
    for found in _SECTION.finditer(text):
        number = found["named"] or found["number"] or number
        marks.append(_Mark(found.start(), number, found["item"]))
    return marks
