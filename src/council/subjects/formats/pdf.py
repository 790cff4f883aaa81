"""The text of a PDF, with its wrapped lines joined into paragraphs again."""

import re
import threading
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from council.errors import InputError
from council.subjects import limits
from council.subjects.layout import CELL_BREAK, Document, Layout, begins_a_section

_LIST_MARK = re.compile(r"\(?(\d+(\.\d+)*|[a-zA-Z]|[ivx]+)[.)]|\d+(\.\d+)+|[^\w\s]")
# PDFium's marks for a hyphen that ends a line.
_BROKEN_WORD = re.compile("[\x02\ufffe]\\s*")
_FEWEST_CHARACTERS = 200
_PICTURE_SHARE = 0.3
_FULL_LINE = 0.75
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not safe for threads.


class _Page(NamedTuple):
    lines: list[str]
    is_picture: bool


def read_pdf(file: Path) -> Document:
    try:
        with _ONE_AT_A_TIME, closing(pdfium.PdfDocument(file)) as pdf:
            if len(pdf) > limits.PAGES:
                raise InputError(f"it has more than {limits.PAGES:,} pages. Split it")
            pages = list(map(_read_page, pdf))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("it is locked. Save a copy without its password") from None
        raise InputError("it is damaged, or is no PDF. Export it again") from None
    if all(page.is_picture or not page.lines for page in pages):
        raise InputError("it has no text layer, as is usual for a scan. Run OCR on it first")
    text, starts = _joined(_without_margins([page.lines for page in pages]))
    unread = [number for number, page in enumerate(pages, 1) if page.is_picture]
    return Document(text, Layout(page_starts=starts, unread_pages=unread))


def _read_page(page: Any) -> _Page:
    with closing(page), closing(page.get_textpage()) as characters:
        text = _BROKEN_WORD.sub("-", _with_cell_breaks(characters))
        lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
        # A scanned page may still carry a stamp or a page number as text.
        return _Page(lines, len(text) < _FEWEST_CHARACTERS and _is_mostly_pictures(page))


def _with_cell_breaks(characters: Any) -> str:
    """A gap that is wider than the line is high parts two cells of a table."""
    text: str = characters.get_text_range()
    if len(text) != characters.count_chars():  # Its positions then do not match the characters'.
        return text

    def gap(space: re.Match[str]) -> str:
        if not raw.FPDFText_IsGenerated(characters, space.start()):
            return " "
        _, bottom, right, top = characters.get_charbox(space.start() - 1, loose=True)
        is_wide = characters.get_charbox(space.end(), loose=True)[0] - right > top - bottom
        before = text[text.rfind("\n", 0, space.start()) + 1 : space.start()]
        return CELL_BREAK if is_wide and not _LIST_MARK.fullmatch(before) else " "

    return re.sub(r"(?<=\S) (?=\S)", gap, text)


def _is_mostly_pictures(page: Any) -> bool:
    boxes = (one.get_bounds() for one in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > _PICTURE_SHARE * page.get_width() * page.get_height())


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """A header or footer would break every sentence that crosses a page, so only its last copy stays."""

    def edges(lines: list[str]) -> dict[int, str]:
        ends = {0, 1, len(lines) - 2, len(lines) - 1}.intersection(range(len(lines)))
        return {
            at: re.sub(r"\d+", "0", lines[at]) for at in ends if not begins_a_section(lines[at])
        }

    counts = Counter(shape for lines in pages for shape in set(edges(lines).values()))
    repeated = {shape for shape, count in counts.items() if count >= max(2, 0.6 * len(pages))}
    kept, margins = [], dict[str, str]()
    for lines in pages:
        own = {at: shape for at, shape in edges(lines).items() if shape in repeated}
        margins |= {shape: lines[at] for at, shape in own.items()}
        kept.append([line for at, line in enumerate(lines) if at not in own])
    kept[-1] += [f"\n{line}" for line in margins.values()]
    return kept


def _joined(pages: list[list[str]]) -> tuple[str, list[int]]:
    lines = [(number, line) for number, own in enumerate(pages) for line in own]
    lengths = sorted(len(line) for _, line in lines)
    full = _FULL_LINE * lengths[len(lengths) * 9 // 10]
    pieces, starts, length = [], list[int](), 0
    for (_, before), (page, line) in pairwise([(0, ""), *lines]):
        pieces.append(joint := _joint(before, line, full) if before else "")
        starts += [length + len(joint)] * (page + 1 - len(starts))
        pieces.append(line := line.lstrip())
        length += len(joint) + len(line)
    return "".join(pieces), starts + [length] * (len(pages) - len(starts))


def _joint(before: str, line: str, full: float) -> str:
    if CELL_BREAK in before or CELL_BREAK in line or line[0] in "\n•◦▪":
        return "\n"
    has_ended = before.rstrip("\"”')").endswith((".", ":", ";", "!", "?", "; and", "; or"))
    if has_ended and begins_a_section(line):
        return "\n"
    return " " if len(before) >= full or (line[0].islower() and not has_ended) else "\n"
