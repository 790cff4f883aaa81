"""What a report holds, read from the history."""

import base64
import gzip
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection
from pydantic_core import from_json

from council.errors import QueryError
from council.history.changes import changes_in
from council.history.reading import Record, records
from council.history.schema import literal

SUBJECTS_A_CHUNK = 100
_MOST_DISCUSSIONS = 10


def content_of(database: Connection, scan_id: str | None, pack: str | None) -> dict[str, Any]:
    """Of the named scan or else the latest, and with no scan at all only the discussions."""

    def select(query: str) -> list[Record]:
        return list(records(database.execute(query)))

    wanted = [
        f"{name} = {literal(value)}"
        for name, value in (("scan_id", scan_id), ("pack", pack))
        if value
    ]
    scans = select(
        f"FROM scans WHERE {' AND '.join(['true', *wanted])} ORDER BY started_at DESC LIMIT 1"
    )
    discussions = select(
        f"SELECT document FROM discussions WHERE scan_id IS NULL "
        f"ORDER BY started_at DESC LIMIT {_MOST_DISCUSSIONS}"
    )
    if not scans and (wanted or not discussions):
        raise QueryError(
            f"The history has no {'such scan' if wanted else 'scan yet'}. "
            'Run `council scan`, or list them: council sql "FROM scans"'
        )
    content = {"discussions": [row["document"] for row in discussions]}
    return content | (_of_scan(database, scans[0]) if scans else {})


def _of_scan(database: Connection, scan: Record) -> dict[str, Any]:
    query = (
        Path(__file__)
        .with_name("subjects.sql")
        .read_text()
        .replace("$scan", literal(scan["scan_id"]))
    )
    result, subjects, details = database.execute(query), [], []
    while rows := result.fetchmany(SUBJECTS_A_CHUNK):
        subjects += [from_json(row[0]) for row in rows]
        # A browser unpacks a chunk only when one of its subjects is opened.
        details.append(packed(f"[{','.join(row[1] for row in rows)}]"))
    earlier = database.execute(
        f"SELECT max(started_at) FROM scans WHERE pack = {literal(scan['pack'])} "
        f"AND started_at < {literal(scan['started_at'])}"
    ).fetchall()
    return {
        "scan": scan,
        "previous": earlier[0][0],
        "subjects": subjects,
        "details": details,
        "chunk": SUBJECTS_A_CHUNK,
        "changes": changes_in(database, scan["scan_id"]),
        "calibration": _calibration(database, scan),
    }


def _calibration(database: Connection, scan: Record) -> list[dict[str, Any]]:
    query = f"SELECT DISTINCT name FROM outcomes WHERE pack = {literal(scan['pack'])}"
    query += " ORDER BY len(name), name"
    if not (names := database.execute(query).fetchall()) or not scan["method"]:
        return []
    from council.calibration.diagnostics import Diagnostics  # It takes a second to import.

    found = (
        {"outcome": name} | Diagnostics(database, scan["pack"], name, scan["method"]).skill()
        for (name,) in names
    )
    return [tables for tables in found if "summary" in tables]


def packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 4)).decode()
