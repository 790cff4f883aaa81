"""The text of a Word file as it reads with its changes accepted, and with its automatic numbers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from council.errors import InputError
from council.subjects import limits
from council.subjects.layout import CELL_BREAK, Document, Layout

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PAGE = "\f"
_AS_TEXT = {
    "tab": " ",
    "br": "\n",
    "cr": "\n",
    "noBreakHyphen": "-",
    "lastRenderedPageBreak": _PAGE,
}
# Settings, deleted text, and the second copy that Word keeps of a text box.
_UNREAD = {"pPr", "rPr", "del", "moveFrom", "Fallback"}
_NOTES = re.compile(r"/(footnotes|endnotes|header\d*|footer\d*)\.xml")
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def read_word(file: Path) -> Document:
    with file.open("rb") as opened:
        if opened.read(4) == _OLE_SIGNATURE:
            raise InputError("it is locked, or is an old .doc. Save it as .docx, with no password")
        try:
            if sum(part.file_size for part in ZipFile(opened).infolist()) > limits.WHOLE_FILE_BYTES:
                raise InputError(
                    f"it unpacks to more than {limits.WHOLE_FILE_BYTES:,} bytes. Split it"
                )
            document = docx.Document(opened)
            parts = {str(part.partname): part for part in document.part.package.iter_parts()}
            roots = {
                name: parse_xml(part.blob)
                for name, part in sorted(parts.items())
                if _NOTES.search(name) or name.endswith("/numbering.xml")
            }
            reader = _Reader(roots.pop("/word/numbering.xml", None), document.styles.element)
            body = list(reader.lines(document.element.body))
            notes = [line for root in roots.values() for line in reader.lines(root)]
        except BadZipFile, OpcError, KeyError, ValueError, SyntaxError:
            raise InputError("it is damaged, or is no Word file. Save it again") from None
    pages = "".join(line + "\n" * bool(line.strip()) for line in body).split(_PAGE)
    text = "".join(pages) + "\n".join(filter(str.strip, dict.fromkeys(notes))).replace(_PAGE, "")
    starts = [0]
    for page in pages[:-1]:
        starts.append(starts[-1] + len(page))
    # Only Word records where its pages end. Without that, any page number would be a guess.
    return Document(text.rstrip(), Layout(page_starts=starts if pages[1:] else []))


class _Reader:
    def __init__(self, numbering: Any, styles: Any) -> None:
        self._numbering = numbering
        self._styles = {style.get(qn("w:styleId")): style for style in styles}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def lines(self, element: Any) -> Iterator[str]:
        for child in element:
            if (name := _name(child)) == "p":
                text = "".join(self._pieces(child)).strip(" \n")
                breaks = _PAGE * (len(text) - len(text.lstrip(_PAGE)))
                words = text.lstrip(f"{_PAGE} \n")
                yield breaks + f"{self._number(child)} {words}".lstrip(" ") * bool(words)
            elif name == "tr":
                cells = [
                    " ".join(self.lines(cell)).strip(" ") for cell in child if _name(cell) != "trPr"
                ]
                # Word marks a page's end in each cell of the row that it falls in.
                turns = max((cell.count(_PAGE) for cell in cells), default=0)
                yield _PAGE * turns + CELL_BREAK.join(cells).replace(_PAGE, "").strip(" ")
            elif name not in _UNREAD:
                yield from self.lines(child)

    def _pieces(self, element: Any) -> Iterator[str]:
        for child in element:
            if (name := _name(child)) == "t":
                yield child.text or ""
            elif name in _AS_TEXT:
                yield _AS_TEXT[name]
            elif name not in _UNREAD:
                yield from self._pieces(child)
                yield " " * (name == "p")  # A text box has paragraphs of its own.

    def _number(self, paragraph: Any) -> str:
        """Word stores no numbers, only the list and the level that a paragraph belongs to."""
        own, level = (self._setting(paragraph, name) for name in ("numId", "ilvl"))
        lists = () if self._numbering is None else self._numbering.iterfind(qn("w:num"))
        if (found := next((one for one in lists if one.get(qn("w:numId")) == own), None)) is None:
            return ""
        kind, depth = _value(found, "abstractNumId") or "", int(level or 0)
        levels = {
            int(one.get(qn("w:ilvl"))): one
            for shape in self._numbering.iterfind(qn("w:abstractNum"))
            if shape.get(qn("w:abstractNumId")) == kind
            for one in shape.iterfind(qn("w:lvl"))
        }
        if depth not in levels:
            return ""
        starts = {at: int(_value(one, "start") or 1) for at, one in levels.items()}
        counts = {at: count for at, count in self._counts.get(kind, {}).items() if at <= depth}
        for override in () if own in self._begun else found.iterfind(qn("w:lvlOverride")):
            if int(override.get(qn("w:ilvl"))) == depth and (
                anew := _value(override, "startOverride")
            ):
                counts[depth] = int(anew) - 1
        counts[depth] = counts.get(depth, starts[depth] - 1) + 1
        self._counts[kind] = counts
        self._begun.add(own or "")
        if _value(levels[depth], "numFmt") == "bullet":
            return "•"

        def written(mark: re.Match[str]) -> str:
            at = int(mark[1]) - 1
            return _written(counts.get(at, starts[at]), _value(levels[at], "numFmt") or "")

        return re.sub(r"%(\d)", written, _value(levels[depth], "lvlText") or "")

    def _setting(self, paragraph: Any, name: str) -> str | None:
        """The paragraph's own, or that of its style or of one that this is based on."""
        holder, style = paragraph, _value(paragraph, "pPr", "pStyle")
        for _ in range(limits.NESTING):
            if value := _value(holder, "pPr", "numPr", name):
                return value
            if (holder := self._styles.get(style) if style else None) is None:
                break
            style = _value(holder, "basedOn")
        return None


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, *path: str) -> str | None:
    found = element.find("/".join(qn(f"w:{name}") for name in path))
    return None if found is None else str(found.get(qn("w:val")))


def _written(number: int, form: str) -> str:
    text = str(number)
    if form.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and number < 400:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return text.upper() if form.startswith("upper") else text
