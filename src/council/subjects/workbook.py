"""The cells of an .xlsx sheet, as its user sees them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from council.errors import InputError, listed, suggest
from council.subjects import limits
from council.subjects.rows import HEADER_SEARCH_ROWS, GridRow, Wants, filled, find_header
from council.subjects.units import CURRENCY_SIGN, PERCENT, Formatted, Unit, currency_named


def workbook_grid(path: Path, name: str, sheet: str | None, wants: Wants) -> Iterator[GridRow]:
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > limits.WHOLE_FILE_BYTES:
                raise InputError(
                    f"{name} unpacks to more than {limits.WHOLE_FILE_BYTES:,} bytes. Save it as CSV."
                )
        with ExitStack() as stack:
            book = _open(stack, path, results=False)
            title = _choose_sheet(book, name, sheet, wants)
            results: Iterator[tuple[int, Any]] | None = None
            for number, cells in _numbered(book[title]):
                # The values of formulas need a second reader, which is opened only if there are formulas.
                if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                    results = results or _numbered(_open(stack, path, results=True)[title])
                    cells = next(row for at, row in results if at == number)
                    _require_results([cells[at] for at in formulas], name)
                yield number, [_shown(cell) for cell in cells]
    except (BadZipFile, KeyError, ParseError, ValueError) as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}). Save it again, without a password."
        ) from None


def _open(stack: ExitStack, path: Path, results: bool) -> Any:
    from openpyxl import load_workbook

    file = stack.enter_context(path.open("rb"))
    with warnings.catch_warnings(action="ignore"):  # About styles and other parts that we skip.
        return stack.enter_context(closing(load_workbook(file, read_only=True, data_only=results)))


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table.
    return enumerate(sheet.iter_rows(), 1)


def _choose_sheet(book: Any, name: str, chosen: str | None, wants: Wants) -> str:
    if chosen:
        if chosen not in book.sheetnames:
            raise InputError(f"{name} has no sheet {chosen!r}. {suggest(chosen, book.sheetnames)}")
        return chosen
    matches: dict[str, int] = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            grid = ((at, [cell.value for cell in cells]) for at, cells in _numbered(sheet))
            top = list(islice(filled(grid), HEADER_SEARCH_ROWS))
            matches[sheet.title] = find_header(top, wants).matches
    fitting = [title for title, count in matches.items() if count]
    if len(fitting) > 1:
        raise InputError(f"Several sheets of {name} fit: {listed(fitting)}. Pass --sheet NAME.")
    return str((fitting or book.sheetnames)[0])


def _require_results(cells: list[Any], name: str) -> None:
    for cell in cells:
        if cell.value is None and cell.data_type == "n":
            raise InputError(
                f"{name}, cell {cell.coordinate}: its formula has no saved result. "
                "Open the workbook in a spreadsheet program and save it."
            )


def _shown(cell: Any) -> object:
    """An id that is stored as 7 and formatted as 007 is 007, and a figure keeps its sign."""
    if type(cell.value) not in (int, float):
        return cell.value
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return f"{cell.value:0{len(cell.number_format)}d}"
    if not (unit := _unit_in(cell.number_format or "")):
        return cell.value
    number = Formatted(cell.value)
    number.unit = unit
    return number


@lru_cache(maxsize=256)
def _unit_in(number_format: str) -> Unit | None:
    # A quoted or escaped % is only printed. A bare one means that 0.12 is shown as 12%.
    if "%" in re.sub(r'"[^"]*"|\\.|_.', "", number_format):
        return PERCENT
    # In [$€-407], the dollar sign is syntax and the currency follows it.
    signs = re.findall(rf"{CURRENCY_SIGN}|[A-Z]{{3}}", number_format.replace("[$", "["))
    currency = next(filter(None, map(currency_named, signs)), None)
    return Unit(currency=currency) if currency else None
