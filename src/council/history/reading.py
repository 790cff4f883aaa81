"""Reading the history: users' own SQL, and rows as records."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from council.errors import QueryError
from council.history.database import FILE_ERRORS, snapshot
from council.settings import load_settings

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]
Parameters = Sequence[object] | Mapping[str, object] | None

_QUERY_OPENING = re.compile(r"\(|select|from|with|pivot", re.IGNORECASE)


def sql(
    query: str, parameters: Parameters = None, *, home: str | Path | None = None
) -> "pd.DataFrame":
    """Run one read-only query on the history's views. A list fills its `?`, and a dict its `$name`."""
    with run_query(load_settings(home=home).home, query, parameters) as result:
        return result.df()


@contextmanager
def run_query(home: Path, query: str, parameters: Parameters = None) -> Iterator[Connection]:
    """Yield the connection with the query's rows ready to be fetched."""
    with snapshot(home) as database:
        # Read-only alone would still let COPY or a table function write over a file.
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        try:
            if not _is_one_select(database, query):
                raise QueryError("The history is read-only here. Give one SELECT query.")
            yield database.execute(query, parameters)
        except duckdb.PermissionException:
            raise QueryError(
                "A query here can read only the history. To join other files, open "
                f"{home / 'history.duckdb'} with DuckDB, read-only."
            ) from None
        except FILE_ERRORS:
            raise
        except duckdb.Error as error:
            raise QueryError(
                f"{error}\n\nSHOW TABLES lists the views, and DESCRIBE their columns."
            ) from None


def _is_one_select(database: Connection, query: str) -> bool:
    kinds = [statement.type.name for statement in database.extract_statements(query)]
    # Any statement with a PIVOT in it is of the kind MULTI.
    return kinds == ["SELECT"] or (
        kinds == ["MULTI"] and bool(_QUERY_OPENING.match(query, duckdb.tokenize(query)[0][0]))
    )


def column_names(result: Connection) -> list[str]:
    """A name that stands twice, as after a join, gains an underscore."""
    names: list[str] = []
    for name, *_ in result.description:
        while name in names:
            name += "_"
        names.append(name)
    return names


def records(result: Connection) -> Iterator[Record]:
    """The rows that are ready to be fetched, with JSON columns as Python values."""
    names = column_names(result)
    nested = [
        name
        for name, column in zip(names, result.description, strict=True)
        if str(column[1]) == "JSON"
    ]
    while rows := result.fetchmany(1000):
        for row in rows:
            record = dict(zip(names, row, strict=True))
            yield record | {name: json.loads(record[name]) for name in nested if record[name]}
