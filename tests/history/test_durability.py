import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import duckdb
import pytest

import council
from council.errors import ConfigError, QueryError, StorageError
from council.history import journal, schema
from council.history.database import back_up
from helpers import analyst, rows, statuses
from scripted import content

COUNTS = "SELECT " + ", ".join(
    f"(SELECT count(*) FROM {table})" for table in ("scans", *schema.SUBJECT_TABLES)
)


def test_every_view_is_commented_and_opens_in_plain_duckdb(scan, home):
    scan()
    with duckdb.connect(home / "history.duckdb", read_only=True) as database:
        views = dict(
            database.sql(
                "SELECT view_name, comment FROM duckdb_views() WHERE NOT internal AND schema_name = 'main'"
            ).fetchall()
        )
        assert views.keys() == {*schema.TABLES, "reviewed_verdicts", "verdict_outcomes", "votes"}
        assert all(views.values())
        assert database.sql(COUNTS).fetchall() == [(1, 2, 2, 6, 18, 6, 2, 6, 0, 0, 0)]


def test_a_reader_delays_nothing_and_sees_the_journal(scan, home):
    scan(1)
    with analyst(home, read_only=True):
        scan(2)
        assert journal.pending(home)
        while_held = rows(COUNTS)
    assert rows(COUNTS) == while_held == [[2, 3, 3, 9, 27, 9, 3, 9, 0, 0, 0]]
    assert not journal.pending(home)


def test_a_writer_delays_nothing_and_is_named(scan, home):
    scan(1)
    with analyst(home, read_only=False) as holder:
        assert statuses(scan(2)) == statuses(scan(2, resume=True)) == ["decided"] * 2
        with pytest.raises(StorageError, match=rf"python.*PID {holder.pid}.*read_only=True"):
            council.sql("FROM verdicts")
    assert rows("SELECT count(*) FROM verdicts") == [[3]]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_notebooks_own_connection_loses_nothing(scan, home, read_only):
    scan(1)
    with duckdb.connect(home / "history.duckdb", read_only=read_only) as database:
        scan(2)
        if not read_only:
            database.execute("CREATE TABLE notes AS SELECT 1")
    assert rows("SELECT count(*) FROM verdicts") == [[3]]


def test_two_scans_at_once_with_queries_between(scan):
    with ThreadPoolExecutor() as threads:
        scans = [threads.submit(scan, 70, fresh=True) for _ in range(2)]
        while not all(running.done() for running in scans):
            assert rows("SELECT count(*) = (SELECT count(*) / 9 FROM samples) FROM verdicts") == [
                [True]
            ]
    assert [len(finished.result()) for finished in scans] == [70, 70]
    assert rows("SELECT count(*) FROM verdicts GROUP BY scan_id") == [[70], [70]]


@pytest.mark.parametrize("held", [False, True])
def test_resume_replaces_an_incomplete_verdict_and_pays_only_for_it(scan, home, held):
    scan.server.script = lambda r: (
        content("{") if "sceptic" in r.name and "Plan-1-" in r.prompt else None
    )
    assert statuses(scan(fresh=True)) == ["decided", "incomplete"]
    scan.server.script, scan.server.requests = None, []
    with analyst(home, read_only=True) if held else nullcontext():
        assert statuses(scan(resume=True)) == ["decided"] * 2
        assert rows(COUNTS) == [[1, 2, 2, 6, 18, 6, 2, 6, 0, 0, 0]]
        assert rows("SELECT decided, incomplete FROM scans") == [[2, 0]]
    assert {request.name.split("_findings")[0] for request in scan.server.requests} == {
        "persona_sceptic",
        "judge",
        "judge_rationale",
    }


def test_resume_never_mixes_methods_or_inputs(scan):
    scan()
    with pytest.raises(ConfigError, match=r"other settings \(samples\)"):
        scan(resume=True, samples=5)
    scan(3, resume=True)
    assert rows("SELECT subjects FROM scans ORDER BY started_at") == [[2], [3]]


def test_folding_twice_doubles_nothing(scan, home, tmp_path):
    scan(1)
    with analyst(home, read_only=True):
        scan(2)
        shutil.copytree(home / "journal", tmp_path / "again")
    once = rows(COUNTS)
    shutil.copytree(tmp_path / "again", home / "journal", dirs_exist_ok=True)
    assert rows(COUNTS) == once


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM store.verdicts",
        "DROP VIEW verdicts; SELECT 1",
        "COPY (SELECT 1) TO '{file}' (FORMAT csv, USE_TMP_FILE false)",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{file}' (FORMAT csv)",
        "DETACH history; ATTACH '{file}' AS w; DELETE FROM w.store.verdicts; SELECT 1",
        "COPY (PIVOT samples ON persona_id USING count(*)) TO '{file}' (FORMAT csv, USE_TMP_FILE false)",
        "FROM query('DELETE FROM store.verdicts')",
        "FROM enable_logging(storage = 'file', storage_path = '{file}.csv')",
        "",
    ],
)
def test_a_query_cannot_change_the_history(scan, home, query):
    scan(1)
    file = home / "history.duckdb"
    before = file.read_bytes()
    with pytest.raises(QueryError):
        council.sql(query.format(file=file))
    assert file.read_bytes() == before


def test_what_analysts_type_works_on_any_history(scan):
    assert rows("FROM verdicts") == []
    scan()
    for query in (
        "SHOW TABLES",
        "DESCRIBE verdicts;",
        "PIVOT samples ON persona_id USING avg(score)",
    ):
        assert rows(query)


def test_a_backup_restores_everything_even_what_was_pending(scan, home, tmp_path):
    scan(1)
    with analyst(home, read_only=True):
        scan(2)
        back_up(home, tmp_path / "backup.duckdb")
    with pytest.raises(ConfigError, match="exists already"):
        back_up(home, tmp_path / "backup.duckdb")
    (restored := tmp_path / "it's [new]").mkdir()
    shutil.copy(tmp_path / "backup.duckdb", restored / "history.duckdb")
    for table in schema.TABLES:
        query = f"FROM {table} ORDER BY ALL"
        assert council.sql(query, home=restored).equals(council.sql(query))
    scan(1, home=restored)
    assert len(council.sql("FROM verdicts", home=restored)) == 4


@pytest.mark.parametrize("most_bytes", [2_000, 60_000, 400_000])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(scan, starter, most_bytes):
    scan(1)
    code = f"""
import resource, sys, council, great_expectations
from helpers import proposals
resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes}, {most_bytes}))
try:
    council.evaluate(proposals(30), {str(starter)!r}, endpoint={scan.server.url!r})
except council.CouncilError as error:
    sys.exit(str(error))
"""
    tests = f"import sys; sys.path[:0] = {sys.path!r}"
    done = subprocess.run(
        [sys.executable, "-B", "-c", tests + code], capture_output=True, text=True
    )
    assert "Free some disk space" in done.stderr
    assert "Traceback" not in done.stderr
    assert rows("SELECT count(*) FROM verdicts")[0][0] >= 1
    assert statuses(scan(30, resume=True)) == ["decided"] * 30
    assert rows("SELECT count(*) FROM verdicts") == [[31]]


def test_a_migration_keeps_the_rows_and_the_pending_journal(scan, home, tmp_path, monkeypatch):
    scan(1)
    with analyst(home, read_only=True):
        scan(2)
    (step := tmp_path / "next.sql").write_text("ALTER TABLE store.verdicts ADD note VARCHAR;")
    with monkeypatch.context() as later_release:
        later_release.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
        assert rows("SELECT count(*), count(note) FROM verdicts") == [[3, 0]]
    with pytest.raises(StorageError, match="Upgrade council"):
        scan(1)


def test_a_failed_migration_changes_nothing(scan, tmp_path, monkeypatch):
    scan(1)
    (step := tmp_path / "next.sql").write_text("DELETE FROM store.verdicts; SELECT nonsense;")
    with monkeypatch.context() as later_release:
        later_release.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
        with pytest.raises(duckdb.Error):
            council.sql("FROM verdicts")
    assert rows("SELECT count(*) FROM verdicts") == [[1]]


def test_a_damaged_history_is_named_and_left(scan, home):
    home.mkdir()
    (home / "history.duckdb").write_text("not a database" * 1000)
    with pytest.raises(StorageError, match=r"damaged.*backup"):
        scan(1)
    assert not scan.server.requests
