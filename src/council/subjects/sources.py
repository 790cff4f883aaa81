"""Where an input's rows come from: a file, records in memory, or another package's source."""

import codecs
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol

from council import entry_points
from council.errors import CouncilError, InputError
from council.files import storing
from council.subjects.readers import InputFile
from council.subjects.rows import Margins, Row, Wants, record_row, refuse_twins

if TYPE_CHECKING:
    import pandas as pd

type Input = str | Path | Mapping[str, Any] | Iterable[Mapping[str, Any]] | pd.DataFrame

ROWS_PAST_THE_LIMIT = 1000
"""A row must not read differently because `--limit` hides what would settle its unit."""


class Source(Protocol):
    """Gives records, such as a database's rows, for the input `NAME:QUERY`."""

    def __call__(self, query: str, /) -> Iterable[Mapping[str, Any]]: ...


@dataclass
class Records:
    """Rows that are held in memory."""

    name: str
    records: list[object]
    margins: Margins = field(default_factory=Margins)

    def rows(self) -> Iterator[Row]:
        return (
            record_row(f"record {at}", one, self.name) for at, one in enumerate(self.records, 1)
        )


def names_a_source(data: object) -> bool:
    if not isinstance(data, str) or ":" not in data:
        return False
    return data.partition(":")[0] in entry_points.installed("sources")


def open_file(
    data: str | Path, wants: Wants, encoding: str | None, sheet: str | None, stack: ExitStack
) -> InputFile:
    path, name = Path(data).expanduser(), str(data)
    # The input is read twice, and a pipe can be read only once.
    if data == "-" or path.is_fifo():
        copy = Path(stack.enter_context(TemporaryDirectory())) / f"input{path.suffix}"
        pipe = sys.stdin.buffer if data == "-" else stack.enter_context(path.open("rb"))
        with storing(copy), copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        path, name = copy, "standard input" if data == "-" else name
    try:
        codec = encoding and codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"Unknown --encoding {encoding!r}. Try cp1252 or utf-16.") from None
    return InputFile(path, name, wants, "utf-8-sig" if codec == "utf-8" else codec, sheet)


def open_source(data: str, wants: Wants, limit: int | None) -> Records:
    name, _, query = data.partition(":")
    source: Source = entry_points.load("sources", name)
    try:
        return Records(data, open_records(source(query), wants, limit).records)
    except CouncilError:
        raise
    except Exception as error:
        raise InputError(f"The {name} source failed: {type(error).__name__}: {error}") from error


def open_records(data: Any, wants: Wants, limit: int | None) -> Records:
    pandas = sys.modules.get("pandas")
    # An iterator is not used up further than the caller asked.
    most = limit and limit + ROWS_PAST_THE_LIMIT * isinstance(data, Sized)
    if pandas and isinstance(data, pandas.DataFrame):
        frame = data.head(most) if most else data
        if any(name and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()
        refuse_twins([str(name) for name in frame.columns], wants, "the DataFrame")
        data = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if not isinstance(data, Iterable):
        raise InputError(
            f"Cannot judge {type(data).__name__}. Pass records, a DataFrame or a path."
        )
    return Records("the records", list(islice([data] if isinstance(data, Mapping) else data, most)))
