"""An input as a pack reads it: surveyed once, then turned into subjects."""

import reprlib
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from council.errors import InputError, listed, suggest
from council.hashing import digest
from council.packs.spec import FieldSpec, Pack, column_key
from council.subjects import dates, limits, numbers, sources
from council.subjects.cells import CellReader, UnreadableCellError, as_text, is_blank
from council.subjects.columns import Column, Columns
from council.subjects.doubts import Doubts, names_currency
from council.subjects.readers import InputFile
from council.subjects.rows import Row
from council.subjects.subject import FEED_STATES, FeedState, Subject, Value
from council.subjects.timing import hold_to_its_time

EVERY_COLUMN = "*"
_OWN_FIELDS = {"id": FieldSpec(), "as_of": FieldSpec(type="date"), FEED_STATES: FieldSpec()}
_FEED_STATES = TypeAdapter(list[FeedState])


class ReadOptions(BaseModel, extra="forbid", frozen=True):
    """How to read an input, where the file itself leaves that open."""

    map: dict[str, str] = Field({}, description="The column that fills a field, by field")
    limit: int | None = Field(None, ge=1, description="Read only the first so many rows")
    encoding: str | None = Field(None, description="Of text files, if it is detected wrongly")
    sheet: str | None = Field(None, description="Of a workbook in which several sheets fit")
    decimal: numbers.Mark | None = Field(None, description="Settles numbers such as 1,234")
    date_order: dates.Order | None = Field(None, description="Settles dates such as 01/02/2024")


class Dataset:
    """An input as one pack reads it. Making it reads all rows, so a bad one is refused at once."""

    def __init__(
        self,
        data: "sources.Input | None",
        pack: Pack,
        options: ReadOptions,
        stack: ExitStack,
        labels: Mapping[str, FieldSpec] | None = None,
        judged: bool = True,
    ) -> None:
        """`labels` are read like fields, and have no part in a derived id.

        Unless the subjects are to be `judged`, the units of their fields do not matter.
        """
        self._content = pack.fields
        pack = pack.model_copy(update={"fields": {**pack.fields, **(labels or {})}})
        self._limit = options.limit
        self._specs = _OWN_FIELDS | pack.fields
        self._columns = Columns(pack, options.map)
        self._cells = CellReader(options.decimal, options.date_order)
        self._doubts = Doubts()
        self._currencies: list[str] = []
        self._readings: dict[str, list[Column]] = {}
        self._input = self._open(data, pack, options, stack)
        self.name, self._margins = self._input.name, self._input.margins
        self.count = 0
        self.fingerprint = ""
        self._headers = self._survey()
        self._columns.require_usable(list(self._headers), self.name)
        self._matched = self._columns.match(self._headers)
        for column in self._used if judged else ():
            spec = self._specs[column.field]
            self._doubts.require_none(column, spec, self.name, self._margins.title)
        headers = {field: [one.header for one in own] for field, own in self._matched.items()}
        powers = [column.power for column in self._used if column.power]
        self.fingerprint = digest(
            self.fingerprint, headers, options.decimal, options.date_order, *powers
        )

    @property
    def _used(self) -> list[Column]:
        return [column for columns in self._matched.values() for column in columns]

    def as_stored(self, field: str, figure: float) -> float:
        """A figure that is written like this field's cells, in the unit of the field's values."""
        column = self._matched[field][0]
        bare = column.power and not self._doubts.shows_percent_signs(column)
        return float(Decimal(str(figure)).scaleb(column.power or 0)) if bare else figure

    @property
    def fields(self) -> set[str]:
        """Those that have a column."""
        return set(self._matched)

    @property
    def identifies_rows(self) -> bool:
        """By an id, or by content from which one can be derived."""
        return bool(self._matched.keys() & {"id", *self._content})

    @property
    def columns_left(self) -> dict[str, str]:
        """Each with the place where it first stands."""
        taken = {column.header for column in self._used}
        return {header: place for header, place in self._headers.items() if header not in taken}

    def notes(self) -> list[str]:
        """What was read, and what was left."""
        used = [
            (one.header if one.header == one.field else f"{one.header} as {one.field}")
            + (f" (× {10.0**one.power:,.4f}".rstrip("0").rstrip(".") + ")" if one.power else "")
            for one in self._used
        ]
        left = self.columns_left
        return [
            *self._margins.notes,
            f"Columns used: {listed(used, most=200)}",
            *([f"Columns left: {listed(left, most=200)}"] if left else ()),
        ]

    def subjects(self, now: datetime) -> Generator[Subject]:
        """Every row as a subject that its id and as-of time tell apart from the others.

        `now` is the as-of time of rows without one.
        """
        places: dict[tuple[str, datetime], str] = {}
        snapshots: Counter[str] = Counter()
        copies: Counter[str] = Counter()
        for row in islice(self._rows(), self._limit):
            subject = self._subject(row, now)
            if not subject.id:
                own = {
                    name: value for name, value in subject.fields.items() if name in self._content
                }
                content = digest(own, subject.as_of if subject.as_of != now else None)
                copies[content] += 1
                subject.has_own_id = False
                subject.id = content[:12] + (f"-{copies[content]}" if copies[content] > 1 else "")
            subject.repeats = places.get((subject.id, subject.as_of))
            while (subject.id, subject.as_of) in places:
                subject.id += f" ({row.place})"
            places[subject.id, subject.as_of] = row.place
            snapshots[subject.id] += 1
            subject.snapshot = snapshots[subject.id]
            yield subject

    def require_columns(self, names: Sequence[str]) -> list[str]:
        """The headers that these names stand for, in any letter case."""
        if EVERY_COLUMN in names:
            return [header for header in self._headers if header != FEED_STATES]
        headers = {column_key(header): header for header in self._headers}
        for name in names:
            if column_key(name) not in headers:
                raise InputError(
                    f"{self.name} has no column {name!r} to keep. {suggest(name, self._headers)}"
                )
        return [name if name in self._headers else headers[column_key(name)] for name in names]

    def cells(self, names: Sequence[str]) -> list[dict[str, object]]:
        """Of each row, these columns as they were given. With no names, it is empty."""
        headers = self.require_columns(names)
        rows = islice(self._rows(), self._limit) if headers else ()
        return [{header: row.cells.get(header) for header in headers} for row in rows]

    def row_numbers(self) -> list[int]:
        """Where each subject stands among the input's rows, counting the empty ones too."""
        return [at for at, row in enumerate(self._input.rows()) if _is_filled(row)][: self._limit]

    def _open(
        self, data: "sources.Input | None", pack: Pack, options: ReadOptions, stack: ExitStack
    ) -> InputFile | sources.Records:
        wants = self._columns.wants
        if data is None:
            if not pack.examples.is_file():
                raise InputError(f"{pack.examples} is missing. Add it, or name an input file.")
            return InputFile(pack.examples, f"the {pack.name} examples", wants)
        if sources.names_a_source(data):
            return sources.open_source(str(data), wants, options.limit)
        if isinstance(data, str | Path):
            return sources.open_file(data, wants, options.encoding, options.sheet, stack)
        return sources.open_records(data, wants, options.limit)

    def _rows(self) -> Iterator[Row]:
        return filter(_is_filled, self._input.rows())

    def _survey(self) -> dict[str, str]:
        """Count the rows, gather their headers, and learn how numbers and dates are written."""
        places: dict[str, str] = {}
        first_fault, sound = None, False
        rows = self._rows()
        for row in islice(rows, self._limit):
            self.count += 1
            first_fault = first_fault or (row.fault and f"{row.place}: {row.fault}")
            sound = sound or not row.fault or len(row.cells) > 1
            used = {
                header: self._within_limit(as_text(row.cells[header]), row.place, header)
                for header in self._learn_from(row)
            }
            for header in row.cells:
                places.setdefault(header, row.place)
            self.fingerprint = digest(self.fingerprint, used, row.fault)
        with suppress(InputError):
            for row in islice(rows, sources.ROWS_PAST_THE_LIMIT):
                self._learn_from(row)
                sound = sound or not row.fault
        if not places or not sound:
            cause = f"is unreadable, {first_fault}" if first_fault else "holds no rows"
            notes = "".join(f" {note}." for note in self._margins.notes)
            raise InputError(f"Nothing to judge: {self.name} {cause}.{notes}")
        self._cells.semicolons = self._margins.separator == ";"
        return places

    def _learn_from(self, row: Row) -> list[str]:
        """Returns the row's headers that could fill a field."""
        for header in row.cells.keys() - self._readings.keys():
            self._readings[header] = self._columns.readings_of(header)
            self._currencies += [header] * names_currency(header)
        used = [header for header in row.cells if self._readings[header]]
        for header in used:
            for column in self._readings[header]:
                spec, cell = self._specs[column.field], row.cells[header]
                self._cells.learn(column.field, spec, cell)
                # A pull's units are known, so there a wild value is only its own row's fault.
                if not row.fault and FEED_STATES not in row.cells:
                    self._doubts.note_cell(column, spec, cell, row.place)
        for header in row.cells.keys() & self._currencies:
            self._doubts.note_currency(header, row)
        return used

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
        as_of, empty, cells = now, [], row.cells
        for field, columns in self._matched.items():
            filled = [one for one in columns if not is_blank(cells.get(one.header))]
            for one in filled:
                typed[one.header] = _storable(cells[one.header])
            if len(filled) > 1 and len({as_text(cells[one.header]) for one in filled}) > 1:
                names = listed(one.header for one in filled)
                unreadable[field] = f"{field} differs between the columns {names}. Keep one"
            elif filled:
                cell, spec = cells[filled[0].header], self._specs[field]
                power = filled[0].power or 0
                try:
                    if field == "as_of" and not self._cells.says_unknown(spec, as_text(cell)):
                        as_of = self._cells.moment(field, cell)
                    elif (value := self._cells.read(field, spec, cell, power)) is not None:
                        values[field] = value
                except UnreadableCellError as error:
                    unreadable[field] = f"{field} is {reprlib.repr(as_text(cell))}, which {error}"
            elif self._specs[field].absent and any(one.header in cells for one in columns):
                empty.append(field)
        feeds = []
        if states := values.pop(FEED_STATES, None):
            typed.pop(FEED_STATES, None)
            try:
                feeds = _FEED_STATES.validate_json(str(states))
            except ValidationError:
                unreadable[FEED_STATES] = f"{FEED_STATES} is not as a pull wrote it. Pull again"
        subject = Subject(
            feeds=feeds,
            id=str(values.pop("id", "")),
            as_of=as_of,
            place=row.place,
            fields=values,
            empty=empty,
            input=typed,
            unreadable=unreadable,
            layouts={
                field: row.layout
                for field, columns in self._matched.items()
                if row.layout and row.layout.page_starts and columns[0].header == "text"
            },
        )
        hold_to_its_time(subject, self._content, dated=as_of != now)
        return subject


def _is_filled(row: Row) -> bool:
    return bool(row.fault) or not all(map(is_blank, row.cells.values()))


def _storable(cell: object) -> JsonValue:
    if isinstance(cell, list):
        return [_storable(item) for item in cell]
    if isinstance(cell, int):
        return cell
    if isinstance(cell, float) and abs(cell) < float("inf"):
        return float(cell)
    return cell.encode(errors="replace").decode() if isinstance(cell, str) else as_text(cell)
