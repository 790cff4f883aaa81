"""Finished work as whole files, which need no lock, and folding them into a database.

Each line of a file holds every row of one subject, the row of one scan, outcomes, or a discussion.
A later line for the same one replaces an earlier one, so folding a file twice changes nothing.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from pydantic_core import to_json

from council.files import atomically, private_folder
from council.history.schema import (
    KEYED_TABLES,
    SUBJECT_TABLES,
    format_version,
    literal,
    require_known,
)

Line = dict[str, Any]
"""`scan_id`, `subject_id`, and a list of rows by table."""

_FILES_AT_ONCE = 40


def append(home: Path, scan_id: str, sequence: int, lines: Iterable[Line]) -> None:
    folder = private_folder(home / "journal")
    with atomically(folder / f"{scan_id}.{sequence:08d}.v{format_version()}.jsonl") as scratch:
        scratch.write_bytes(b"".join(to_json(line) + b"\n" for line in lines))


def pending(home: Path) -> list[Path]:
    """Oldest first."""
    files = sorted((home / "journal").glob("*.v*.jsonl"))
    for file in files:
        require_known(int(file.suffixes[-2].removeprefix(".v")))
    return files


def groups(files: Sequence[Path]) -> list[Sequence[Path]]:
    """A few files at a time keep a transaction short and its memory small."""
    return [files[start : start + _FILES_AT_ONCE] for start in range(0, len(files), _FILES_AT_ONCE)]


def fold(database: Connection, files: Sequence[Path]) -> None:
    """Put the files' rows into the database in use, in one transaction."""
    row_types = dict(
        database.sql(
            """SELECT table_name, 'STRUCT(' ||
                string_agg('"' || column_name || '" ' || data_type, ',' ORDER BY column_index) || ')[]'
            FROM duckdb_columns() WHERE database_name = current_database() AND schema_name = 'store'
            GROUP BY ALL"""
        ).fetchall()
    )
    types = {"scan_id": "VARCHAR", "subject_id": "VARCHAR"} | row_types
    columns = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items())
    # A line is never longer than its file, and DuckDB reserves memory by this figure.
    longest = max(2**20, *(file.stat().st_size for file in files))
    paths = ", ".join(literal(_without_wildcards(file)) for file in files)
    database.execute(
        f"""BEGIN;
        CREATE OR REPLACE TEMP TABLE lines AS
        FROM read_json([{paths}], format = 'newline_delimited', columns = {{{columns}}},
            filename = true, hive_partitioning = false, maximum_object_size = {longest})
        QUALIFY filename = max(filename) OVER (PARTITION BY scan_id, subject_id);
        DELETE FROM store.scans WHERE scan_id IN (SELECT scan_id FROM lines WHERE scans IS NOT NULL)"""
    )
    if database.sql(
        "FROM store.verdicts SEMI JOIN lines USING (scan_id, subject_id) LIMIT 1"
    ).fetchall():
        for table in SUBJECT_TABLES:
            database.execute(
                f"DELETE FROM store.{table} AS old USING lines "
                "WHERE old.scan_id = lines.scan_id AND old.subject_id = lines.subject_id"
            )
    for table in ("scans", *SUBJECT_TABLES):
        database.execute(
            f"INSERT INTO store.{table} SELECT unnest(entry) FROM (SELECT unnest({table}) AS entry "
            "FROM lines ORDER BY filename, subjects[1].position)"
        )
    for table, key in KEYED_TABLES.items():
        if database.sql(f"FROM lines WHERE {table} IS NOT NULL LIMIT 1").fetchall():
            database.execute(
                f"""CREATE OR REPLACE TEMP TABLE latest AS SELECT * EXCLUDE (filename)
                FROM (
                    SELECT filename, unnest(entry) FROM (SELECT filename, unnest({table}) AS entry FROM lines)
                )
                QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY filename DESC) = 1;
                DELETE FROM store.{table} WHERE {key} IN (SELECT {key} FROM latest);
                INSERT INTO store.{table} FROM latest"""
            )
    database.execute("COMMIT")


def _without_wildcards(file: Path) -> str:
    return "".join(f"[{sign}]" if sign in "*?[" else sign for sign in str(file))
