import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from council.cli.formats import _csv_cell
from hypothesis import given
from hypothesis import strategies as st

import council
from council.network import free_port
from helpers import ROOT, edit, proposals, write_jsonl
from scripted import content, error

HOSTILE = '=HYPERLINK("x") \x1b[2J\x1b]0;title\x07 [bold red]markup[/] \u202e\x9b'


def test_scan_show_and_sql(cli, serve, on_prefect):
    scan = cli("scan", "--endpoint", serve().url)
    assert "5 subjects: 4 decided, 1 no_decision" in scan.stdout
    shown = cli("show", "quietrelay").stdout
    for part in (
        "strong, conviction 0.90",
        "Short seller × Hype agent",
        "no data",
        "down 20%+",
        "Run 3",
    ):
        assert part in shown
    (verdict,) = json.loads(cli("show", "quietrelay", "--format", "json").stdout)
    assert len(verdict["samples"]) == 24
    query = "SELECT status, count(*) AS n FROM verdicts GROUP BY ALL ORDER BY n"
    assert json.loads(cli("sql", query, "--format", "json").stdout) == [
        {"status": "no_decision", "n": 1},
        {"status": "decided", "n": 4},
    ]
    assert "Similar: quietrelay" in cli("show", "quiet", status=2).stderr
    assert "read-only" in cli("sql", "DELETE FROM verdicts", status=2).stderr
    cli("backup", "copy.duckdb")
    assert Path("copy.duckdb").is_file()


def test_standard_input_and_exit_status_3(cli, serve, starter, on_prefect):
    server = serve(lambda request: content("{") if "Doomed" in request.prompt else None)
    table = "id;Plan;budget;label\na;Good;1,5;x\nb;Doomed;2;x\nc;;3;x\n"
    arguments = ("--pack", starter, "--map", "summary=plan", "--endpoint", server.url)
    done = cli("scan", "-", *arguments, "--format", "json", stdin=table, status=3)
    assert [row["status"] for row in json.loads(done.stdout)] == [
        "decided",
        "incomplete",
        "rejected",
    ]
    assert "Plan as summary" in done.stderr
    assert "Columns left: label" in done.stderr


def test_each_usual_mistake_gives_one_message(cli, serve, starter):
    url, nowhere = serve().url, f"http://127.0.0.1:{free_port()}/v1"
    edit(starter / "pack.yaml", "[sceptic, champion]", "[sceptic, champ]")
    for arguments, message in {
        ("--endpoint", nowhere): f"No answer from {nowhere}",
        ("--endpoint", url + "/wrong"): "lists no models",
        ("--endpoint", "localhost:8000"): "is not a base URL",
        ("--endpoint", url, "--model", "scriptd"): "Did you mean 'scripted'?",
        ("--model", "missing.gguf"): "There is no model 'missing.gguf'",
        ("missing.csv",): "Cannot read missing.csv: No such file",
        ("--pack", starter): "Unknown persona 'champ'",
        ("--pack", "krypto"): "There is no pack 'krypto'",
        ("--map", "tvl"): "write FIELD=COLUMN",
    }.items():
        done = cli("scan", *arguments, status=2)
        assert message in done.stderr
        assert (done.stdout, done.stderr.count("Error:")) == ("", 1)


def test_a_dead_pool_or_prefect_server_gives_one_message(cli, serve, on_prefect, monkeypatch):
    monkeypatch.setenv("COUNCIL_OUTAGE_WAIT", "1")
    url = serve(lambda request: error(500, "dead")).url
    stopped = cli("scan", "--endpoint", url, status=1).stderr
    assert "No server of scripted can answer" in stopped
    assert "--resume" in stopped
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{free_port()}/api")
    assert "unset PREFECT_API_URL" in cli("scan", "--endpoint", url, status=2).stderr


def test_subject_and_model_text_is_inert(cli, serve, starter, on_prefect):
    reply = dict.fromkeys(("rationale", "effect"), re.sub(r"\d", "", HOSTILE))
    write_jsonl("in.jsonl", [{"id": HOSTILE, "summary": HOSTILE, HOSTILE: 1}])
    scan = ("scan", "in.jsonl", "--pack", starter, "--endpoint", serve(lambda request: reply).url)
    for arguments in (scan, ("show", HOSTILE), ("sql", "FROM verdicts")):
        done = cli(*arguments)
        assert not set("\x1b\x07\u202e\x9b") & set(done.stdout + done.stderr)
        assert "red]markup[/]" in done.stdout
    (row,) = csv.DictReader(io.StringIO(cli("sql", "FROM verdicts", "--format", "csv").stdout))
    assert row["subject_id"].startswith("'=")
    assert row["rationale"].startswith("'=")
    assert (
        json.loads(cli("sql", "FROM verdicts", "--format", "json").stdout)[0]["subject_id"]
        == HOSTILE
    )


@given(st.text("=+-@\t\r\n; a1"))
def test_no_csv_cell_starts_a_formula(text):
    for piece in _csv_cell(text).replace("\t", ";").split(";"):
        assert not piece.strip().startswith(tuple("=+-@")) or piece[1:].isdigit()


def test_quick_commands_import_nothing_slow(serve, starter):
    council.evaluate(proposals(1), starter, endpoint=serve().url)
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    code += "from council.cli.app import main; main()"
    for arguments in (["--help"], ["sql", "FROM verdicts"], ["show", "p0"]):
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True
        )
        assert not {"pandas", "prefect", "great_expectations", "httpx"} & set(done.stdout.split())


def test_packs_from_new_to_checked(cli):
    assert len(json.loads(cli("packs", "list", "--format", "json").stdout)) == 5
    cli("packs", "new", "ideas")
    checked = cli("packs", "check", "ideas", "--example", "airship")
    assert "ideas is sound" in checked.stderr
    assert "Budget: $9 million" in checked.stdout
    assert "accountant" in cli("packs", "fields", "ideas").stdout


def test_the_sample_input_runs(serve):
    results = council.evaluate(ROOT / "data/assets.csv", endpoint=serve().url)
    assert {result.status for result in results} == {"decided"}


def test_doctor_names_each_failure_and_its_fix(cli, serve, on_prefect):
    def checks(*servers, status):
        endpoints = [part for server in servers for part in ("--endpoint", server.url)]
        rows = json.loads(cli("doctor", *endpoints, "--format", "json", status=status).stdout)
        return {(row["target"], row["check"]): (row["result"], row["detail"]) for row in rows}

    assert {result for result, _ in checks(serve(), status=0).values()} == {"ok"}
    loose, gone = serve(lambda request: content("Hello!")), serve()
    lacking = serve(card={}, cuts_at=2048, logprobs=False, honours_n=False)
    gone.stop()
    found = checks(loose, gone, lacking, status=1)
    assert found[loose.url, "schema"][0] == found[gone.url, "reachable"][0] == "failed"
    assert "OLLAMA_CONTEXT_LENGTH" in found[lacking.url, "context"][1]
    assert found[lacking.url, "n"][0] == found[lacking.url, "logprobs"][0] == "note"
    assert found["Prefect", "server"] == ("ok", on_prefect)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timout = 5", "Did you mean 'timeout'"),
        ("timeout = ", "Cannot read council.toml"),
        ("samples = 0", "samples"),
    ],
)
def test_a_broken_settings_file(cli, text, message):
    Path("council.toml").write_text(text)
    assert message in cli("sql", "SELECT 1", status=2).stderr


def test_work_goes_on_when_nobody_reads_the_messages():
    code = "from council.cli.terminal import say; input(); say('a'); say('b'); print('done')"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        process.stderr.close()
        process.stdin.write(b"\n")
        process.stdin.close()
        assert process.stdout.read() == b"done\n"
