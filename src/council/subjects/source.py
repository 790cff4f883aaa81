"""An input as a pack reads it: surveyed once, then turned into subjects."""

import codecs
import reprlib
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from council.errors import InputError, listed
from council.files import storing
from council.hashing import digest
from council.packs.spec import FieldSpec, Pack
from council.subjects import dates, limits, numbers
from council.subjects.cells import CellReader, UnreadableCellError, as_text, is_blank
from council.subjects.columns import Columns
from council.subjects.readers import InputFile
from council.subjects.rows import Row, record_row, refuse_twins
from council.subjects.subject import FEED_STATES, FeedState, Subject, Value

if TYPE_CHECKING:
    import pandas as pd

Input: TypeAlias = "str | Path | Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame"

_OWN_FIELDS = {"id": FieldSpec(), "as_of": FieldSpec(type="date"), FEED_STATES: FieldSpec()}
_FEED_STATES = TypeAdapter(list[FeedState])


class ReadOptions(BaseModel, extra="forbid", frozen=True):
    map: dict[str, str] = Field({}, description="The column that fills a field, by field")
    limit: int | None = Field(None, ge=1, description="Read only the first so many rows")
    encoding: str | None = Field(None, description="Of text files. The default is UTF-8")
    sheet: str | None = Field(None, description="Of a workbook in which several sheets fit")
    decimal: numbers.Mark | None = Field(None, description="Settles numbers such as 1,234")
    date_order: dates.Order | None = Field(None, description="Settles dates such as 01/02/2024")


class Source:
    """Construction reads the whole input, so that a bad one is refused before any other work."""

    def __init__(
        self,
        data: "Input | None",
        pack: Pack,
        options: ReadOptions,
        stack: ExitStack,
        labels: Mapping[str, FieldSpec] | None = None,
    ) -> None:
        """`labels` are read like fields, and have no part in a derived id."""
        self._content = pack.fields
        pack = pack.model_copy(update={"fields": {**pack.fields, **(labels or {})}})
        self._limit = options.limit
        self._specs = _OWN_FIELDS | pack.fields
        self._columns = Columns(pack, options.map)
        self._cells = CellReader(options.decimal, options.date_order)
        self._file: InputFile | None = None
        self._records: list[object] = []
        if data is None or isinstance(data, str | Path):
            self._file = self._open(data, pack, options, stack)
        else:
            self._records = self._records_of(data)
        self.name = self._file.name if self._file else "the records"
        self.count = 0
        self.fingerprint = ""
        self._headers = self._survey()
        self._columns.require_usable(list(self._headers), self.name)
        self._matched = self._columns.match(self._headers)
        self.fingerprint = digest(
            self.fingerprint, self._matched, options.decimal, options.date_order
        )

    @property
    def identifies_rows(self) -> bool:
        """By an id, or by content from which one can be derived."""
        return bool(self._matched.keys() & {"id", *self._content})

    @property
    def columns_left(self) -> dict[str, str]:
        """Each with the place where it first stands."""
        taken = {column for columns in self._matched.values() for column in columns}
        return {header: place for header, place in self._headers.items() if header not in taken}

    def notes(self) -> list[str]:
        """What was read, and what was left."""
        used = [
            column if column == field else f"{column} as {field}"
            for field, columns in self._matched.items()
            for column in columns
        ]
        left = self.columns_left
        return [
            *(self._file.notes if self._file else ()),
            f"Columns used: {listed(used, most=200)}",
            *([f"Columns left: {listed(left, most=200)}"] if left else ()),
        ]

    def subjects(self, now: datetime) -> Iterator[Subject]:
        """Every row as a subject with an id of its own. `now` is the as-of time of rows without."""
        places: dict[str, str] = {}
        copies: Counter[str] = Counter()
        for row in self._rows():
            subject = self._subject(row, now)
            if not subject.id:
                own = {
                    name: value for name, value in subject.fields.items() if name in self._content
                }
                content = digest(own, subject.as_of if subject.as_of != now else None)
                copies[content] += 1
                subject.id = content[:12] + (f"-{copies[content]}" if copies[content] > 1 else "")
            subject.repeats = places.get(subject.id)
            while subject.id in places:
                subject.id += f" ({row.place})"
            places[subject.id] = row.place
            yield subject

    def _open(
        self, data: str | Path | None, pack: Pack, options: ReadOptions, stack: ExitStack
    ) -> InputFile:
        if data is None:
            if not pack.examples.is_file():
                raise InputError(f"{pack.examples} is missing. Add it, or name an input file.")
            path, name = pack.examples, f"the {pack.name} examples"
        else:
            path, name = Path(data).expanduser(), str(data)
        # The input is read twice, and a pipe can be read only once.
        if data == "-" or path.is_fifo():
            copy = Path(stack.enter_context(TemporaryDirectory())) / f"input{path.suffix}"
            pipe = sys.stdin.buffer if data == "-" else stack.enter_context(path.open("rb"))
            with storing(copy), copy.open("wb") as file:
                shutil.copyfileobj(pipe, file)
            path, name = copy, "standard input" if data == "-" else name
        return InputFile(path, name, self._columns.wants, _codec(options.encoding), options.sheet)

    def _records_of(self, data: Any) -> list[object]:
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(data, pandas.DataFrame):
            frame = data.head(self._limit) if self._limit else data
            if any(name and name not in frame.columns for name in frame.index.names):
                frame = frame.reset_index()
            refuse_twins(
                [str(name) for name in frame.columns], self._columns.wants, "the DataFrame"
            )
            data = frame.astype(object).where(frame.notna(), None).to_dict("records")
        if not isinstance(data, Iterable):
            raise InputError(
                f"Cannot judge {type(data).__name__}. Pass records, a DataFrame or a path."
            )
        return list(islice([data] if isinstance(data, Mapping) else data, self._limit))

    def _rows(self) -> Iterator[Row]:
        numbered = enumerate(self._records, 1)
        records = (record_row(f"record {at}", record, self.name) for at, record in numbered)
        rows = self._file.rows() if self._file else records
        kept = (row for row in rows if row.fault or not all(map(is_blank, row.cells.values())))
        return islice(kept, self._limit)

    def _survey(self) -> dict[str, str]:
        """Count the rows, gather their headers, and learn how numbers and dates are written."""
        fields: dict[str, list[str]] = {}
        places: dict[str, str] = {}
        first_fault = None
        for row in self._rows():
            self.count += 1
            first_fault = first_fault or (row.fault and f"{row.place}: {row.fault}")
            used = {}
            for header, cell in row.cells.items():
                if header not in fields:
                    fields[header] = list(self._columns.match([header]))
                    places[header] = row.place
                for field in fields[header]:
                    used[header] = self._within_limit(as_text(cell), row.place, header)
                    self._cells.learn(field, self._specs[field], cell)
            self.fingerprint = digest(self.fingerprint, used, row.fault)
        if not fields:
            cause = f"is unreadable, {first_fault}" if first_fault else "holds no rows"
            notes = "".join(f" {note}." for note in (self._file.notes if self._file else ()))
            raise InputError(f"Nothing to judge: {self.name} {cause}.{notes}")
        self._cells.semicolons = self._file is not None and self._file.separator == ";"
        return places

    def _within_limit(self, text: str, place: str, header: str) -> str:
        if len(text) > limits.FIELD_CHARACTERS:
            raise InputError(
                f"{self.name}, {place}: {header} holds more than {limits.FIELD_CHARACTERS:,} "
                "characters. Split it into several subjects."
            )
        return text

    def _subject(self, row: Row, now: datetime) -> Subject:
        values: dict[str, Value] = {}
        typed: dict[str, JsonValue] = {}
        unreadable = {"row": row.fault} if row.fault else {}
        as_of = now
        for field, columns in self._matched.items():
            cells = {name: row.cells[name] for name in columns if not is_blank(row.cells.get(name))}
            typed |= {name: _storable(cell) for name, cell in cells.items()}
            if len(cells) > 1 and len(set(map(as_text, cells.values()))) > 1:
                unreadable[field] = f"{field} differs between the columns {listed(cells)}. Keep one"
            elif cells:
                cell, spec = next(iter(cells.values())), self._specs[field]
                try:
                    if field == "as_of" and not self._cells.is_unknown(spec, cell):
                        as_of = self._cells.moment(field, cell)
                    elif (value := self._cells.read(field, spec, cell)) is not None:
                        values[field] = value
                except UnreadableCellError as error:
                    unreadable[field] = f"{field} is {reprlib.repr(as_text(cell))}, which {error}"
        feeds = []
        if states := values.pop(FEED_STATES, None):
            typed.pop(FEED_STATES, None)
            try:
                feeds = _FEED_STATES.validate_json(str(states))
            except ValidationError:
                unreadable[FEED_STATES] = f"{FEED_STATES} is not as a pull wrote it. Pull again"
        return Subject(
            feeds=feeds,
            id=str(values.pop("id", "")),
            as_of=as_of,
            place=row.place,
            fields=values,
            input=typed,
            unreadable=unreadable,
        )


def _codec(encoding: str | None) -> str | None:
    try:
        return None if not encoding or codecs.lookup(encoding).name == "utf-8" else encoding
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try cp1252 or utf-16.") from None


def _storable(cell: object) -> JsonValue:
    if isinstance(cell, list):
        return [_storable(item) for item in cell]
    if isinstance(cell, int) or (isinstance(cell, float) and abs(cell) < float("inf")):
        return cell
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else as_text(cell)
