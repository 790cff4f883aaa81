"""One reader a file format. Each yields rows, as a stream where the format allows."""

import csv
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from council.errors import InputError, listed
from council.subjects import limits
from council.subjects.rows import (
    HEADER_SEARCH_ROWS,
    GridRow,
    Row,
    Wants,
    filled,
    find_header,
    grid_rows,
    record_row,
    refuse_twins,
    too_deep,
)
from council.subjects.workbook import workbook_grid

TEXT_SUFFIXES = (".txt", ".md")
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"


@dataclass
class InputFile:
    path: Path
    name: str
    wants: Wants
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = field(default=None, init=False)
    notes: dict[str, None] = field(default_factory=dict, init=False)

    def rows(self) -> Iterator[Row]:
        try:
            yield from self._reader()()
        except UnicodeError:
            raise self._not_text(self.name) from None
        except OSError as error:
            raise InputError(
                f"Cannot read {self.name}: {error.strerror or error}. Check the path."
            ) from None

    def _reader(self) -> Callable[[], Iterator[Row]]:
        if self.path.is_dir():
            return self._folder
        readers = {
            ".csv": self._delimited,
            ".tsv": self._delimited,
            ".json": self._json,
            ".jsonl": self._json_lines,
            ".ndjson": self._json_lines,
            ".parquet": self._parquet,
            ".xlsx": self._workbook,
            "": self._unnamed,
        } | dict.fromkeys(TEXT_SUFFIXES, self._text)
        self.path.stat()
        if (suffix := self.path.suffix.lower()) not in readers:
            raise InputError(
                f"Cannot read {self.name}: {suffix} is not a format that council knows. "
                f"Save it as one of: {listed(filter(None, readers))}."
            )
        return readers[suffix]

    def _note(self, message: str) -> None:
        self.notes[message] = None

    def _not_text(self, name: str) -> InputError:
        return InputError(
            f"{name} is not {self.encoding or 'UTF-8'} text. Save it as UTF-8, or pass its "
            "--encoding, such as cp1252 or utf-16."
        )

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding or "utf-8-sig", newline="") as file:
            while line := file.readline(limits.ROW_CHARACTERS + 1):
                if len(line) > limits.ROW_CHARACTERS:
                    raise InputError(
                        f"{self.name} has a line of more than {limits.ROW_CHARACTERS:,} "
                        "characters. Split that row."
                    )
                yield line

    def _unnamed(self) -> Iterator[Row]:
        """Standard input has no file name to tell its format."""
        with self.path.open("rb") as file:
            start = file.read(1024).lstrip(b"\xef\xbb\xbf \t\r\n")
        starts = {
            b"PAR1": self._parquet,
            b"PK\x03\x04": self._workbook,
            b"[": self._json,
            b"{": self._json,
        }
        return next(
            (read for sign, read in starts.items() if start.startswith(sign)), self._delimited
        )()

    def _delimited(self) -> Iterator[Row]:
        self.separator = self.separator or self._find_separator()
        grid = self._grid(self.separator, strict=True)
        return grid_rows(grid, self.wants, self.name, self._note, "line")

    def _find_separator(self) -> str:
        """The one that makes the best header. A lone column is not split at all."""
        tops = {
            separator: list(islice(filled(self._grid(separator, strict=False)), HEADER_SEARCH_ROWS))
            for separator in _SEPARATORS
        }
        headers = {separator: find_header(top, self.wants) for separator, top in tops.items()}
        sizes = {
            separator: (header.matches, len(tops[separator][header.position][1]))
            for separator, header in headers.items()
            if tops[separator]
        }
        best = max(sizes, key=sizes.__getitem__, default=None)
        return best if best and sizes[best][1] > 1 else _NO_SEPARATOR

    def _grid(self, separator: str, strict: bool) -> Iterator[GridRow]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        reader = csv.reader(
            self._lines(), delimiter=separator, skipinitialspace=True, strict=strict
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {line}: {error}. A quote is probably left open; "
                'inside quoted text, write a quote as "".'
            ) from None

    def _json(self) -> Iterator[Row]:
        if self.path.stat().st_size > limits.WHOLE_FILE_BYTES:
            raise InputError(
                f"{self.name} is over {limits.WHOLE_FILE_BYTES:,} bytes, the limit for one JSON "
                "document. Save it as JSON Lines (.jsonl), which has none."
            )
        try:
            document = self._decode(self.path.read_text(self.encoding or "utf-8-sig"), self.name)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise InputError(f"{self.name} is not valid JSON: {error}. Correct it.") from None
            yield from self._json_lines()
            return
        for number, record in enumerate(self._records_in(document), 1):
            yield record_row(f"record {number}", record, self.name)

    def _records_in(self, document: Any) -> list[object]:
        """An array, the array inside a wrapper such as {"data": [...]}, or one record."""
        if isinstance(document, list):
            return document
        values = document.values() if isinstance(document, dict) else ()
        tables = [
            value
            for value in values
            if isinstance(value, list)
            and any(isinstance(item, dict) and any(map(self.wants, item)) for item in value[:10])
        ]
        if tables and (len(tables) > 1 or any(map(self.wants, document))):
            raise InputError(
                f"Cannot tell which part of {self.name} holds the subjects. "
                "Save them alone, as one array of objects."
            )
        return tables[0] if tables else [document]

    def _json_lines(self) -> Iterator[Row]:
        for number, line in enumerate(self._lines(), 1):
            if number == 1 and line.startswith("["):
                raise InputError(
                    f"{self.name} starts with an array. Save one object a line, or one array as .json."
                )
            if line.strip():
                place = f"line {number}"
                try:
                    yield record_row(place, self._decode(line, f"{self.name}, {place}"), self.name)
                except json.JSONDecodeError as error:
                    yield Row(place, {}, f"it is not valid JSON: {error.msg}, column {error.colno}")

    def _decode(self, text: str, where: str) -> Any:
        def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
            refuse_twins([key for key, _ in pairs], self.wants, where)
            return dict(pairs)

        try:
            # Python refuses to read an integer of thousands of digits; as text, its row can be.
            return json.loads(
                text,
                object_pairs_hook=unique,
                parse_int=lambda digits: int(digits) if len(digits) < 400 else digits,
            )
        except RecursionError:
            raise too_deep(where) from None

    def _parquet(self) -> Iterator[Row]:
        import pyarrow
        import pyarrow.parquet

        try:
            with pyarrow.parquet.ParquetFile(self.path) as file:
                refuse_twins(file.schema_arrow.names, self.wants, self.name)
                records = (record for part in file.iter_batches(256) for record in part.to_pylist())
                for number, record in enumerate(records, 1):
                    yield record_row(f"row {number}", record, self.name)
        except pyarrow.ArrowException as error:
            raise InputError(
                f"{self.name} is not valid Parquet: {error} Export it again."
            ) from None

    def _workbook(self) -> Iterator[Row]:
        grid = workbook_grid(self.path, self.name, self.sheet, self.wants)
        return grid_rows(grid, self.wants, self.name, self._note, "row")

    def _text(self) -> Iterator[Row]:
        # Spreadsheets save tab-separated tables as .txt.
        separator = self._find_separator() if self.path.suffix.lower() == ".txt" else None
        if separator == "\t":
            top = list(islice(filled(self._grid(separator, strict=False)), HEADER_SEARCH_ROWS))
            if find_header(top, self.wants).matches:
                return self._delimited()
        return iter([self._document(self.path, self.path.name)])

    def _folder(self) -> Iterator[Row]:
        left = []
        for path in sorted(self.path.rglob("*")):
            relative = path.relative_to(self.path)
            if path.is_dir() or any(part.startswith(".") for part in relative.parts):
                continue
            if path.suffix.lower() in TEXT_SUFFIXES:
                yield self._document(path, relative.as_posix())
            else:
                left.append(relative.as_posix())
        if left:
            self._note(f"Files left, as they are not .txt or .md: {listed(left)}")

    def _document(self, path: Path, name: str) -> Row:
        try:
            with path.open(encoding=self.encoding or "utf-8-sig") as file:
                return Row(name, {"id": name, "text": file.read(limits.FIELD_CHARACTERS + 1)})
        except UnicodeError:
            raise self._not_text(str(path)) from None
