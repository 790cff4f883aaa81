"""Rows of an input, and finding the header in a grid of cells."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from typing import NamedTuple

from council.errors import InputError
from council.subjects import limits
from council.subjects.cells import as_text, is_blank
from council.subjects.layout import Layout
from council.subjects.numbers import take_apart

HEADER_SEARCH_ROWS = 50
# Looked up first, since it is slow to ask every cell whether it is a Mapping.
_SCALARS = {str, int, float, bool, type(None)}

Wants = Callable[[str], bool]
"""Whether a header names a column that the scan uses."""
GridRow = tuple[int, Sequence[object]]
"""A line number and the cells on that line."""


class Row(NamedTuple):
    """One record of the input as it was written, and where it stands."""

    place: str
    cells: dict[str, object]
    fault: str | None = None
    """Why the cells cannot be trusted. The row is rejected, and the rest go on."""
    layout: Layout | None = None
    """Of the cell `text`, if that is a document."""


class Suspect(list[str]):
    """The cells of a line that the reader could split, but does not trust."""

    def __init__(self, cells: Iterable[str], fault: str) -> None:
        super().__init__(cells)
        self.fault = fault


@dataclass
class Margins:
    """What a reader met around the rows."""

    title: str = ""
    separator: str | None = None
    notes: dict[str, None] = field(default_factory=dict)

    def note(self, message: str) -> None:
        self.notes[message] = None


class Header(NamedTuple):
    """The row of a table that names its columns."""

    matches: int
    width: int
    position: int


def filled(grid: Iterable[GridRow]) -> Iterator[GridRow]:
    """Without rows that are empty, or only rules and fences, as around a pasted table."""
    for row in grid:
        marks = [cell for cell in row[1] if not is_blank(cell)]
        ruled = len(marks) > 1 and all(
            isinstance(cell, str) and not cell.strip("- ") for cell in marks
        )
        if marks and not ruled and marks != ["```"]:
            yield row


def find_header(top: Sequence[GridRow], wants: Wants) -> Header:
    """The first of the rows that name the most wanted columns. Rows above it are a title."""
    headers = [
        Header(
            matches=sum(isinstance(cell, str) and wants(cell) for cell in cells),
            width=sum(not is_blank(cell) for cell in cells),
            position=position,
        )
        for position, (_, cells) in enumerate(top)
    ]
    widest = max((header.width for header in headers), default=0)
    # Below a row as wide as the table, a cell that equals a field's name is only data.
    full = next((header for header in headers if header.width == widest > 2), None)
    candidates = headers[: full.position + 2] if full else headers
    return max(
        candidates,
        key=lambda header: (header.matches, header.width > 1, -header.position),
        default=Header(0, 0, 0),
    )


def grid_rows(
    grid: Iterable[GridRow], wants: Wants, source: str, margins: Margins, unit: str
) -> Iterator[Row]:
    rows = filled(grid)
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    if not top:
        return
    position = find_header(top, wants).position
    line, header = top[position]
    if position:
        above = (as_text(cell) for _, cells in top[:position] for cell in cells if cell)
        margins.title = " ".join(above)[:500]
        margins.note(f"The header of {source} is on {unit} {line}; what stands above it was left.")
    names = [as_text(cell) if cell is not None else "" for cell in header]
    if len(names) > limits.COLUMNS:
        raise InputError(f"{source} has more than {limits.COLUMNS:,} columns. Remove some.")
    refuse_twins(names, wants, source)
    end: GridRow = (0, ())
    for (line, cells), following in pairwise(chain(top[position + 1 :], rows, [end])):
        if list(cells) == list(header) and len(header) > 1:
            continue  # The header again, where two exports were joined.
        if following is end and _is_total(cells):
            margins.note(f"The last {unit} of {source} holds totals, and was left.")
            continue
        fault = cells.fault if isinstance(cells, Suspect) else None
        if not all(map(is_blank, cells[len(names) :])):
            fault = (
                f"it has {len(cells)} cells and the header has {len(names)}. "
                "Put quotes around text that holds the separator"
            )
        named = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        yield Row(f"{unit} {line}", dict.fromkeys(filter(None, names)) | named, fault)


def _is_total(cells: Sequence[object]) -> bool:
    label, *figures = (as_text(cell) for cell in cells if not is_blank(cell))
    named = re.fullmatch(r"(grand )?totals?:?|sum:?", label, re.IGNORECASE)
    return bool(named and figures and all(map(take_apart, figures)))


def refuse_twins(names: Sequence[str], wants: Wants, source: str) -> None:
    if len(set(names)) < len(names):
        for name in filter(wants, names):
            if names.count(name) > 1:
                raise InputError(f"{source} has two columns named {name!r}. Rename or remove one.")


def record_row(place: str, record: object, source: str) -> Row:
    """A record's row. A nested key becomes a dotted column, such as `market.cap`."""
    if not isinstance(record, Mapping):
        return Row(place, {}, f"it is {type(record).__name__}, not an object with named fields")
    level: list[object] = [record]
    for _ in range(limits.NESTING + 1):
        level = [
            item
            for node in level
            if type(node) not in _SCALARS and isinstance(node, Mapping | list)
            for item in (node.values() if isinstance(node, Mapping) else node)
        ]
        if not level:
            return Row(place, dict(_flatten(record, "")))
    raise too_deep(f"{source}, {place}")


def too_deep(where: str) -> InputError:
    return InputError(f"{where} nests deeper than {limits.NESTING} levels. Flatten it.")


def _flatten(record: Mapping[object, object], prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if type(value) in _SCALARS:
            yield prefix + as_text(key), value
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            # DataFrames hold NumPy's numbers and arrays.
            yield prefix + as_text(key), value.tolist() if hasattr(value, "tolist") else value
