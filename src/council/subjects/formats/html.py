"""The text of a web page, as a browser shows it."""

from typing import Any

from inscriptis import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree

from council.errors import InputError
from council.subjects.layout import CELL_BREAK, Document

_LONGEST_CELL = 1000


def read_html(markup: str) -> Document:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True)
    if (page := etree.fromstring(markup.encode(), parser)) is None:
        return Document("")
    # The parser mends most faults, but past one of its limits it drops all the rest.
    if fatal := parser.error_log.filter_from_fatals():
        raise InputError(f"it cannot be read whole ({fatal[0].message.strip()}). Save it as PDF")
    for table in list(page.iter("table")):
        _put_rows_on_lines(table)
    return Document("\n".join(_lines(page)))


def _put_rows_on_lines(table: Any) -> None:
    """Cells of several lines would be read side by side. A table that lays out a page becomes blocks."""
    rows = table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")
    cells = [cell for row in rows for cell in row.xpath("td | th")]
    is_layout = table.find(".//table") is not None or any(
        sum(map(len, cell.itertext())) > _LONGEST_CELL for cell in cells
    )
    for element in (table, *rows, *cells) if is_layout else ():
        element.tag = "div"
    for cell in () if is_layout else cells:
        tail, cell.tail = cell.tail, None
        cell.text, cell[:] = " ".join(_lines(cell)), []
        cell.tail = tail


def _lines(element: Any) -> list[str]:
    shown = Inscriptis(element, ParserConfig(table_cell_separator=CELL_BREAK)).get_text()
    return list(filter(None, (" ".join(line.split()).strip("| ") for line in shown.splitlines())))
