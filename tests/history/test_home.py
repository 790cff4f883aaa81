"""The home folder: private, never a danger to the user's files, and honest about damage."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from council.errors import DamagedError
from council.history import journal
from council.report.html import keep_report
from helpers import analyst, rows, statuses


def test_only_what_council_made_is_deleted(scan, home):
    (first, _) = scan()
    (checkpoint,) = (home / "scans").iterdir()
    mine = [home / "scans/my notes/a.txt", checkpoint / "mine.txt", home / "journal/a.v1.jsonl"]
    mine += [home / f"reports/2020{day:04}-notes.html" for day in range(40)]
    for file in mine:
        file.parent.mkdir(exist_ok=True)
        file.write_text("mine")
        os.utime(file.parent, (0, 0))
    scan(3)
    keep_report(home, first.scan_id)
    assert all(file.exists() for file in mine)
    assert not (checkpoint / "ledger.sqlite").exists()
    assert [file.name for file in mine[0].parent.iterdir()] == ["a.txt"]


def test_in_an_open_home_all_that_is_stored_is_private(scan, home, cli):
    def readable():
        files = [file for file in home.rglob("*") if file.is_file() and file.stat().st_size]
        inside = ([one, *one.parents][: len(one.relative_to(home).parts)] for one in files)
        return [way[0] for way in inside if all(part.stat().st_mode & 0o077 for part in way)]

    home.mkdir(mode=0o755)
    seen_meanwhile = []
    scan.server.script = lambda request: seen_meanwhile.extend(readable())
    scan()
    assert readable() == seen_meanwhile == []
    for file in home.iterdir():
        file.chmod(0o755 if file.is_dir() else 0o644)
    scan.server.script = None
    scan(3)
    assert [file for file in readable() if file.parent == home] == []
    cli("backup", "copy.duckdb")
    assert (Path("copy.duckdb").stat().st_mode & 0o777, home.stat().st_mode & 0o777) == (
        0o600,
        0o755,
    )


DAMAGE = {
    "emptied": lambda content: b"",
    "cut in a line": lambda content: content[: len(content) // 2],
    "cut after a line": lambda content: b"".join(content.splitlines(keepends=True)[:3]),
    "zeroed": lambda content: content[:5000] + bytes(100) + content[5100:],
}


@pytest.mark.parametrize("how", [*DAMAGE, "deleted"])
def test_resume_restores_what_a_journal_file_lost(scan, home, caplog, how):
    scan(1)
    with analyst(home, read_only=True):
        scan(200, explain=False)
    file = journal.pending(home)[1]
    if how == "deleted":
        file.unlink()
    else:
        file.write_bytes(DAMAGE[how](file.read_bytes()))
        assert 1 < rows("SELECT count(*) FROM verdicts")[0][0] < 201
        assert "--resume" in caplog.text
    scan.server.requests.clear()
    scan(200, explain=False, resume=True)
    counts = (
        "SELECT sum(decided), (SELECT count(*) FROM verdicts), (SELECT count(*) / 9 FROM samples)"
    )
    assert (rows(f"{counts} FROM scans"), scan.server.requests) == ([[201, 201, 201]], [])


def damage(file, how):
    content = file.read_bytes()
    half = len(content) // 2
    rubbish = content[:12288] + b"\xaa" * (len(content) - 12288)
    file.write_bytes({"cut": content[:half], "start": content[:100], "rubbish": rubbish}[how])


@pytest.mark.parametrize("how", ["cut", "start", "rubbish"])
def test_a_damaged_cache_is_rebuilt(scan, home, caplog, how):
    scan(40)
    damage(home / "answers-1.sqlite", how)
    assert statuses(scan(40)) == ["decided"] * 40
    assert "is being rebuilt" in caplog.text


@pytest.mark.parametrize("how", ["cut", "start", "rubbish"])
def test_a_damaged_history_is_called_that(scan, home, cli, how):
    scan(40)
    damage(home / "history.duckdb", how)
    before = (home / "history.duckdb").read_bytes()
    for command in (("sql", "FROM samples"), ("show", "p0"), ("backup", "copy"), ("report",)):
        said = cli(*command, status=1).stderr
        assert ("history.duckdb is damaged" in said, "disk space" in said) == (True, False)
    with pytest.raises(DamagedError, match="Restore a backup"):
        scan()
    assert (home / "history.duckdb").read_bytes() == before


def test_a_damaged_checkpoint_says_how_to_go_on(scan, home):
    scan(40)
    damage(next(home.glob("scans/*/ledger.sqlite")), "start")
    with pytest.raises(DamagedError, match="without --resume"):
        scan(40, resume=True)


def test_what_a_killed_backup_left_goes_with_the_next(scan, cli):
    scan()
    code = """
import os, signal, pathlib
from council.files import atomically
with atomically(pathlib.Path("copy.duckdb").absolute()) as scratch:
    scratch.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    Path(f".{'0' * 32}.partial").write_text("of an earlier release")
    Path("mine.partial").write_text("mine")
    cli("backup", "copy.duckdb")
    assert [file.name for file in Path().glob("*partial*")] == ["mine.partial"]
