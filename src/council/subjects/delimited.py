"""The cells of a CSV or TSV file: its separator, and whether its quotes are quoting."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from council.errors import InputError
from council.subjects import limits
from council.subjects.rows import (
    HEADER_SEARCH_ROWS,
    GridRow,
    Header,
    Suspect,
    Wants,
    filled,
    find_header,
)

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_QUOTED = re.compile(r' *"((?:[^"]|"")*)" *')


class DelimitedText:
    """`lines` reads the file from its start, each time that it is called."""

    def __init__(self, lines: Callable[[], Iterator[str]], name: str, wants: Wants) -> None:
        self._lines = lines
        self._name = name
        self._wants = wants
        self.separator, self.header = self._find_separator()

    def grid(self, tab_separated: bool) -> Iterator[GridRow]:
        """Many programs write tab-separated text with no quoting, so there a quote may be text."""
        tabs = self.separator == "\t" or (tab_separated and self.separator == _NO_SEPARATOR)
        if tabs and self._is_unquoted():
            return self._as_typed()
        return self._quoted(self.separator, strict=True)

    def _find_separator(self) -> tuple[str, Header]:
        """The one that makes the best header. A lone column is not split at all."""
        best, size = (_NO_SEPARATOR, Header(0, 0, 0)), (0, 0)
        for separator in _SEPARATORS:
            top = list(islice(filled(self._quoted(separator, False)), HEADER_SEARCH_ROWS))
            header = find_header(top, self._wants)
            if top and (own := (header.matches, len(top[header.position][1]))) > size:
                best, size = (separator if own[1] > 1 else _NO_SEPARATOR, header), own
        return best

    def _is_unquoted(self) -> bool:
        """Every line can be a row of its own, and some cell opens a quote that it does not close."""
        widths, stray = set(), False
        for _, cells in islice(filled(self._as_typed()), self.header.position, None):
            widths.add(len(cells))
            stray = stray or any(map(_has_stray_quote, map(str, cells)))
        lone = self.separator == _NO_SEPARATOR
        if not stray or (1 in widths and not lone):
            return False
        if len(widths) == 1 and not lone:
            return True
        try:
            deque(self._quoted(self.separator, strict=True), maxlen=0)
        except InputError:
            return True
        return False

    def _as_typed(self) -> Iterator[GridRow]:
        for number, line in enumerate(self._lines(), 1):
            yield number, line.rstrip("\r\n").split(self.separator)

    def _quoted(self, separator: str, strict: bool) -> Iterator[GridRow]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        taken: list[str] = []

        def noting(line: str) -> str:
            taken.append(line)
            return line

        lines = map(noting, self._lines())
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                if len(taken) > 1 and _look_like_rows(taken, separator, len(cells)):
                    fault = (
                        f"a quote that opens here takes in the rows up to line {reader.line_num}. "
                        'Put the text in quotes, and write each quote inside it as ""'
                    )
                    cells = Suspect(cells, fault)
                yield line, cells
                line = reader.line_num + 1
                taken.clear()
        except csv.Error as error:
            raise InputError(
                f"{self._name}, line {line}: {error}. A quote is probably left open; "
                'inside quoted text, write a quote as "".'
            ) from None


def _has_stray_quote(cell: str) -> bool:
    return cell.lstrip(" ").startswith('"') and not _QUOTED.fullmatch(cell)


def _look_like_rows(lines: Sequence[str], separator: str, width: int) -> bool:
    """Prose has commas too, so outside tab-separated files each line must start like an id."""
    rows = [line.split(separator) for line in lines if line.strip()]
    shapes = {re.sub(r"\d+", "0", cells[0]) for cells in rows}
    alike = separator == "\t" or (len(shapes) == 1 and "0" in shapes.pop())
    return alike and len(rows) > 1 and all(len(cells) >= width > 1 for cells in rows)
