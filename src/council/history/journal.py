"""Finished work as whole files, which need no lock, and folding them into a database.

Each line of a file holds every row of one subject, the row of one scan, outcomes, or a discussion.
A later line for the same one replaces an earlier one, so folding a file twice changes nothing.
A file's name holds its size, which shows when it has been cut short.
"""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from pydantic_core import from_json, to_json

from council.files import atomically, private_folder, storing
from council.history.schema import (
    KEYED_TABLES,
    SUBJECT_TABLES,
    format_version,
    literal,
    require_known,
)
from council.progress import logger

Line = dict[str, Any]
"""`scan_id`, `subject_id`, `snapshot`, and a list of rows by table."""

_FILES_AT_ONCE = 40
_NAME = re.compile(r"(?P<stem>[^.]+\.\d+)(\.(?P<size>\d+)b)?\.v(?P<version>\d+)\.jsonl")


def append(home: Path, scan_id: str, sequence: int, lines: Iterable[Line]) -> None:
    content = b"".join(to_json(line) + b"\n" for line in lines)
    _write(private_folder(home / "journal"), f"{scan_id}.{sequence:08d}", content)


def pending(home: Path) -> list[Path]:
    """Oldest first."""
    files = []
    for file in sorted((home / "journal").glob("*.jsonl")):
        if name := _NAME.fullmatch(file.name):
            require_known(int(name["version"]))
            files.append(file)
    return files


def salvage(files: Sequence[Path]) -> None:
    """Keep the whole lines of each damaged file, and set the rest aside."""
    for file in files:
        with storing(file):
            content = file.read_bytes()
            whole = b"".join(line for line in content.splitlines(keepends=True) if _is_whole(line))
            if whole == content and not is_cut(file):
                continue
            aside = file.replace(private_folder(file.parent / "damaged") / file.name)
            if whole:
                _write(file.parent, ".".join(file.name.split(".")[:2]), whole)
        logger.warning(
            f"The journal file {aside} was cut short or damaged, so the history lacks some of its "
            "rows. To restore them, run that scan again with --resume, or repeat that import."
        )


def was_damaged(home: Path, scan_id: str) -> bool:
    own = (file for file in pending(home) if file.name.startswith(scan_id))
    return any(map(is_cut, own)) or any((home / "journal" / "damaged").glob(f"{scan_id}.*"))


def is_cut(file: Path) -> bool:
    name, size = _NAME.fullmatch(file.name), file.stat().st_size
    return not size or bool(name and name["size"] and int(name["size"]) != size)


def _is_whole(line: bytes) -> bool:
    try:
        return line.endswith(b"\n") and isinstance(from_json(line), dict)
    except ValueError:
        return False


def _write(folder: Path, stem: str, content: bytes) -> None:
    if content:
        with atomically(folder / f"{stem}.{len(content)}b.v{format_version()}.jsonl") as scratch:
            scratch.write_bytes(content)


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
    types = {"scan_id": "VARCHAR", "subject_id": "VARCHAR", "snapshot": "INTEGER"} | row_types
    columns = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in types.items())
    # A line is never longer than its file, and DuckDB reserves memory by this figure.
    longest = max(2**20, *(file.stat().st_size for file in files))
    paths = ", ".join(literal(_without_wildcards(file)) for file in files)
    database.execute(
        f"""BEGIN;
        CREATE OR REPLACE TEMP TABLE lines AS
        SELECT * REPLACE (coalesce(snapshot, 1) AS snapshot)
        FROM read_json([{paths}], format = 'newline_delimited', columns = {{{columns}}},
            filename = true, hive_partitioning = false, maximum_object_size = {longest})
        QUALIFY filename = max(filename) OVER (PARTITION BY scan_id, subject_id, coalesce(snapshot, 1));
        DELETE FROM store.scans WHERE scan_id IN (SELECT scan_id FROM lines WHERE scans IS NOT NULL)"""
    )
    if database.sql(
        "FROM store.verdicts SEMI JOIN lines USING (scan_id, subject_id, snapshot) LIMIT 1"
    ).fetchall():
        for table in SUBJECT_TABLES:
            database.execute(
                f"DELETE FROM store.{table} AS old USING lines "
                "WHERE old.scan_id = lines.scan_id AND old.subject_id = lines.subject_id "
                "AND old.snapshot = lines.snapshot"
            )
    for table in ("scans", *SUBJECT_TABLES):
        # The rows of a subject share their line's snapshot.
        entry = "entry" if table == "scans" else "struct_update(entry, snapshot := snapshot)"
        database.execute(
            f"INSERT INTO store.{table} SELECT unnest({entry}) FROM (SELECT snapshot, "
            f"unnest({table}) AS entry FROM lines ORDER BY filename, subjects[1].position)"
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
    database.execute("DROP TABLE lines; DROP TABLE IF EXISTS latest; COMMIT")


def _without_wildcards(file: Path) -> str:
    return "".join(f"[{sign}]" if sign in "*?[" else sign for sign in str(file))
