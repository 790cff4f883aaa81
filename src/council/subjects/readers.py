"""One reader a file format. Each yields rows, as a stream where the format allows."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from council.errors import InputError, listed
from council.subjects import limits
from council.subjects.delimited import DelimitedText
from council.subjects.documents import TEXT_SUFFIXES, document_suffixes, read_document
from council.subjects.rows import Margins, Row, Wants, grid_rows, record_row, refuse_twins, too_deep
from council.subjects.workbook import workbook_grid
from council.text import encoding_of, read_text


@dataclass
class InputFile:
    """A file or folder, read as rows by the reader that its suffix calls for."""

    path: Path
    name: str
    wants: Wants
    encoding: str | None = None
    sheet: str | None = None
    margins: Margins = field(default_factory=Margins, init=False)

    def rows(self) -> Iterator[Row]:
        try:
            yield from self._reader()()
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self._encoding} text. Save it as UTF-8, or pass its --encoding."
            ) from None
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
        } | dict.fromkeys(document_suffixes(), self._text)
        self.path.stat()
        if (suffix := self.path.suffix.lower()) not in readers:
            raise InputError(
                f"Cannot read {self.name}: {suffix} is not a format that council knows. "
                f"Save it as one of: {listed(filter(None, readers))}."
            )
        return readers[suffix]

    @cached_property
    def _encoding(self) -> str:
        encoding = self.encoding or encoding_of(self.path)
        if not self.encoding and not encoding.startswith("utf"):
            self.margins.note(f"{self.name} was read as {encoding}; --encoding names another.")
        return encoding

    @cached_property
    def _table(self) -> DelimitedText:
        return DelimitedText(self._lines, self.name, self.wants)

    def _lines(self) -> Iterator[str]:
        with self.path.open(encoding=self._encoding, newline="") as file:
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
            start = file.read(4)
        if binary := {b"PAR1": self._parquet, b"PK\x03\x04": self._workbook}.get(start):
            return binary()
        opening = read_text(self.path, self._encoding, 1024).lstrip()
        return self._json() if opening.startswith(("[", "{")) else self._delimited()

    def _delimited(self) -> Iterator[Row]:
        self.margins.separator = self._table.separator
        grid = self._table.grid(tab_separated=self.path.suffix.lower() == ".tsv")
        return grid_rows(grid, self.wants, self.name, self.margins, "line")

    def _json(self) -> Iterator[Row]:
        if self.path.stat().st_size > limits.WHOLE_FILE_BYTES:
            raise InputError(
                f"{self.name} is over {limits.WHOLE_FILE_BYTES:,} bytes, the limit for one JSON "
                "document. Save it as JSON Lines (.jsonl), which has none."
            )
        try:
            document = self._decode(read_text(self.path, self._encoding), self.name)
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
            for value in map(self._unkeyed, values)
            if isinstance(value, list)
            and any(isinstance(item, dict) and any(map(self.wants, item)) for item in value[:10])
        ]
        if tables and (len(tables) > 1 or any(map(self.wants, document))):
            raise InputError(
                f"Cannot tell which part of {self.name} holds the subjects. "
                "Save them alone, as one array of objects."
            )
        return tables[0] if tables else [document]

    def _unkeyed(self, value: object) -> object:
        """Records that an API files under their own id or symbol, as a list."""
        if not isinstance(value, dict) or not value:
            return value
        entries = [
            (key, entry)
            for key, held in value.items()
            for entry in (held if isinstance(held, list) else [held])
        ]
        keyed = all(
            isinstance(entry, dict) and key in map(str, entry.values()) for key, entry in entries
        )
        return [entry for _, entry in entries] if keyed else value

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
        return grid_rows(grid, self.wants, self.name, self.margins, "row")

    def _text(self) -> Iterator[Row]:
        # Spreadsheets save tab-separated tables as .txt.
        maybe_table = self.path.suffix.lower() == ".txt"
        if maybe_table and self._table.separator == "\t" and self._table.header.matches:
            return self._delimited()
        if self.path.suffix.lower() not in TEXT_SUFFIXES:
            return iter([self._document(self.path, self.path.name)])
        text = read_text(self.path, self._encoding, limits.FIELD_CHARACTERS + 1)
        return iter([Row(self.path.name, {"id": self.path.name, "text": text})])

    def _folder(self) -> Iterator[Row]:
        for path in sorted(self.path.rglob("*")):
            relative = path.relative_to(self.path)
            hidden = any(part.startswith(".") for part in relative.parts)
            if not hidden and (path.is_symlink() or not path.is_dir()):
                yield self._document(path, relative.as_posix())

    def _document(self, path: Path, name: str) -> Row:
        """A file that cannot be read is a rejected subject, and the folder's others go on."""
        suffixes = document_suffixes()
        fault = (
            f"council reads only these in a folder: {listed(suffixes)}. Save it as one, or move it"
        )
        if path.suffix.lower() in suffixes:
            try:
                text, layout = read_document(path, self.encoding, limits.FIELD_CHARACTERS + 1)
                return Row(name, {"id": name, "text": text}, layout=layout)
            except UnicodeError:
                fault = "it is not text. Save it as UTF-8"
            except InputError as error:
                return Row(name, {"id": name, "text": None}, str(error))
            except OSError as error:
                fault = f"it cannot be read: {error.strerror}"
        return Row(name, {"id": name}, fault)
