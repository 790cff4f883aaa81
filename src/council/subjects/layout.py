"""Where a place in a document's text lies: its page and its section."""

import re
from bisect import bisect_right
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
    number, item = None, ""
    line_start = text.rfind("\n", 0, position) + 1
    for mark in _SECTION.finditer(text):
        if mark.start() > position:
            break
        number = mark["named"] or mark["number"] or number
        item = f"({mark['item']})" if mark["item"] and mark.start() == line_start else ""
    return number and number + item
