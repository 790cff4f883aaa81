"""The history's format: its tables, its views, and the way from each version to the next."""

from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from council.errors import StorageError

# Version N is what the first N files make. Never edit one that has been released: add another.
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
SUBJECT_TABLES = (
    "subjects",
    "verdicts",
    "persona_results",
    "samples",
    "findings",
    "tensions",
    "judge_runs",
    "feed_reads",
    "clauses",
    "steps",
)
KEYED_TABLES = {
    "outcomes": "json_array(pack, name, subject_id, as_of, if(dated AND as_of IS NULL, observed_at, NULL))",
    "labelled_subjects": "json_array(pack, subject_id, if(dated, as_of::DATE, NULL))",
    "reviews": "review_id",
    "discussions": "discussion_id",
    "messages": "json_array(discussion_id, position)",
}
"""A row replaces an earlier one with the same key."""
TABLES = ("scans", *SUBJECT_TABLES, *KEYED_TABLES)


def format_version() -> int:
    return len(MIGRATIONS)


def stored_version(database: Connection) -> int:
    """The version of the database in use: 0 if it is empty."""
    marked = database.sql(
        "FROM duckdb_tables() WHERE database_name = current_database() "
        "AND schema_name = 'meta' AND table_name = 'format'"
    ).fetchall()
    version: int = database.sql("SELECT version FROM meta.format").fetchall()[0][0] if marked else 0
    require_known(version)
    return version


def require_known(version: int) -> None:
    if version > format_version():
        raise StorageError(
            f"The history has format {version}, and this council knows up to {format_version()}. "
            "Upgrade council; the history was not changed."
        )


def migrate(database: Connection) -> None:
    """Bring the database in use to the current version, wholly or not at all."""
    version = stored_version(database)
    if version < format_version():
        database.execute("BEGIN")
        for step in MIGRATIONS[version:]:
            database.execute(step.read_text())
        create_views(database)
        database.execute(
            "CREATE SCHEMA IF NOT EXISTS meta; "
            f"CREATE OR REPLACE TABLE meta.format AS SELECT {format_version()} AS version; COMMIT"
        )


def create_views(database: Connection) -> None:
    database.execute((Path(__file__).parent / "views.sql").read_text())


def literal(text: object) -> str:
    """For statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"
