"""Records on stdout: a table for people, JSON, CSV or Parquet for programs."""

import csv
import json
import math
import re
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import TYPE_CHECKING, Any

from council.cli.options import Format
from council.cli.terminal import console, inert

if TYPE_CHECKING:
    from rich.table import Table

MOST_TABLE_ROWS = 500
_NARROWEST_COLUMN = 10

Record = Mapping[str, Any]

# Text that a spreadsheet would run as a formula, also after a semicolon or tab, where it may split.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\n]))(?=[\s\"]*[=+\-@＝＋－＠])")
_PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def print_records(
    columns: Sequence[str], records: Iterable[Record], format: Format, numeric: Collection[str] = ()
) -> None:
    """`numeric` names columns that Parquet should type as numbers even if they are empty."""
    if format is Format.json:
        _print_json(records)
    elif format is Format.parquet:
        _print_parquet(columns, list(records), numeric)
    elif format is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_csv_cell, columns))
        writer.writerows([_csv_cell(record[column]) for column in columns] for record in records)
    else:
        _print_table(columns, iter(records))


def new_table(*columns: str) -> "Table":
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(inert(column), overflow="fold")
    return table


def _print_json(records: Iterable[Record]) -> None:
    opening = "["
    for record in records:
        sys.stdout.write(f"{opening}\n{json.dumps(_plain(record))}")
        opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def print_arrow(batches: Any, names: Sequence[str]) -> None:
    """Record batches as Parquet, with the types that they have."""
    import pyarrow.parquet

    schema = batches.schema.empty_table().rename_columns(names).schema
    with pyarrow.parquet.ParquetWriter(sys.stdout.buffer, schema) as writer:
        for batch in batches:
            writer.write_batch(batch.rename_columns(names))


def _print_parquet(columns: Sequence[str], records: list[Record], numeric: Collection[str]) -> None:
    import pyarrow

    from council.subjects.cells import as_text

    def column(name: str) -> Any:
        values = [record.get(name) for record in records]
        # What is nested or of several types is written as text, as in CSV.
        with suppress(pyarrow.ArrowException, OverflowError, UnicodeError):
            typed = pyarrow.array(values, pyarrow.float64() if name in numeric else None)
            if not (pyarrow.types.is_nested(typed.type) or pyarrow.types.is_null(typed.type)):
                return typed
        texts = (None if value is None else as_text(_plain(value)) for value in values)
        return pyarrow.array(texts, pyarrow.string())

    print_arrow(pyarrow.table({name: column(name) for name in columns}).to_reader(), columns)


def _print_table(columns: Sequence[str], records: Iterable[Record]) -> None:
    output = console(width_if_piped=100_000)
    rows = [
        [_short(record[column]) for column in columns]
        for record in islice(records, MOST_TABLE_ROWS)
    ]
    if len(columns) * _NARROWEST_COLUMN <= output.width:
        table = new_table(*columns)
        for row in rows:
            table.add_row(*row)
    else:  # Too many columns for the terminal: one under the other.
        table = new_table("column", "value")
        for row in rows:
            for column, cell in zip(columns, row, strict=True):
                table.add_row(inert(column), cell)
            table.add_row()
    output.print(table)
    if any(True for _ in islice(records, 1)):
        output.print(f"The first {MOST_TABLE_ROWS} rows. --format csv or json prints them all.")


def _short(value: Any) -> str:
    return cell_text(round(value, 4) if isinstance(value, float) and abs(value) > 1e-3 else value)


def _plain(value: Any) -> Any:
    """The value in JSON's types."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | None) else str(value)


def cell_text(value: Any) -> str:
    plain = _plain(value)
    if plain is None:
        return ""
    return inert(plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False))


def _csv_cell(value: Any) -> str:
    text = cell_text(value)
    is_number = isinstance(value, int | float | Decimal) or _PLAIN_NUMBER.fullmatch(text)
    return text if is_number else _FORMULA.sub("'", text)
