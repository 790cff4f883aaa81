"""Dates, subjects that stand on several of them, and what a subject may cost."""

import json
from pathlib import Path

import pytest

import council
from council.history.changes import changes_in
from council.history.database import snapshot
from council.report.content import ScanContent, find_scan
from helpers import edit, read, rows, statuses

ASSET = {"id": "harbour", "as_of": "2024-03-01", "ret_30d": 0.05, "tvl": 9e5, "commits_90d": 3}


@pytest.mark.parametrize("field", ["repo_pushed_at", "pair_created_at", "started_at"])
def test_a_past_event_after_as_of_reaches_no_prompt(serve, field):
    server = serve()
    (result,) = council.evaluate(ASSET | {field: "2025-06-01"}, endpoint=server.url)
    assert (result.status, server.received) == ("rejected", [])
    assert f"{field} is 2025-06-01, after the row's as_of of 2024-03-01" in result.reason


@pytest.mark.parametrize(
    ("declared", "refused"),
    [
        ("last_paper: {type: date, format: age}", True),
        ("deadline: {type: date, format: age}", False),
        ("launch: {type: date, format: age, future: true}", False),
        ("launch: {type: date}", False),
        ("signed: {type: date, future: false}", True),
    ],
)
def test_a_pack_says_which_dates_look_ahead(starter, declared, refused):
    edit(starter / "pack.yaml", "  budget:", f"  {declared}\n  budget:")
    (subject,) = read([{"summary": "A", declared.partition(":")[0]: "2030-01-01"}], starter)
    assert bool(subject.unreadable) == refused


def test_one_id_on_several_dates_is_one_subject_with_several_verdicts(cli, serve, starter, home):
    server = serve(lambda request: {"verdict": "flawed"} if "Late" in request.prompt else None)
    days = {"2024-03-01": "Late", "2024-01-01": "Early", "2024-02-01": "Middle"}
    records = [{"id": "a", "as_of": day, "summary": text} for day, text in days.items()]
    council.evaluate(records[1], starter, endpoint=server.url)
    results = council.evaluate([*records, records[0]], starter, endpoint=server.url)
    assert statuses(results) == ["decided"] * 3 + ["rejected"]
    assert [(one.subject_id, one.verdict) for one in results[:3]] == [
        ("a", "flawed"),
        ("a", "worthwhile"),
        ("a", "worthwhile"),
    ]
    assert rows(
        "SELECT as_of::DATE::VARCHAR, saw FROM verdicts JOIN persona_results USING (scan_id, subject_id, "
        f"snapshot) WHERE persona_id = 'champion' AND scan_id = '{results[0].scan_id}' ORDER BY 1"
    ) == [[day, f"Summary: {days[day]}"] for day in sorted(days)]
    for arguments, verdict in {(): "flawed", ("--as-of", "2024-02-01"): "worthwhile"}.items():
        (shown,) = json.loads(cli("show", "a", *arguments, "--format", "json").stdout)
        assert (shown["verdict"], len(shown["samples"])) == (verdict, 6)
    with snapshot(home) as database:
        (change,) = changes_in(database, results[0].scan_id)
        listed = ScanContent(database, find_scan(database, None, None), home).overview(database)
    assert (change["before"], change["after"]) == ("worthwhile", "flawed")
    assert [one["day"] for one in listed["subjects"]] == [*days, None]
    assert "0 of 3" in cli("replay", "--pack", starter, "--endpoint", server.url).stderr


@pytest.mark.parametrize("form", ["{id}", "{id}@{day}"])
def test_calibrate_counts_a_subject_once_however_many_its_dates(cli, serve, starter, form):
    lines = ["id,as_of,summary,result"]
    for number in range(10):
        for day in ("2024-01-01", "2024-02-01", "2024-03-01"):
            lines.append(f"{form.format(id=f'p{number}', day=day)},{day},Plan,won")
    Path("in.csv").write_text("\n".join(lines))
    council.evaluate("in.csv", starter, endpoint=serve().url)
    rule = ("--pack", starter, "--label", "result", "--favourable", "won")
    assert "30 of its verdicts" in cli("outcomes", "import", "in.csv", *rule).stderr
    assert "10 distinct subjects" in cli("calibrate", "--pack", starter, status=2).stderr


def test_no_call_is_paid_for_a_subject_with_too_little_data(serve):
    server = serve()
    (result,) = council.evaluate({"ret_7d": 0.1, "tvl": 5, "price": 1}, endpoint=server.url)
    assert (result.status, "2 of 9" in result.reason, server.received) == ("no_decision", True, [])


def test_one_subjects_cost_has_a_limit(serve):
    server, posts = serve(), [{"text": "word " * 800_000}, {"text": "Hello"}]
    huge, small = council.evaluate(posts, "moderation", endpoint=server.url, explain=False)
    assert (huge.status, small.status, len(server.requests)) == ("rejected", "decided", 30)
    assert "at most 300,000" in huge.reason
    (short,) = council.evaluate(
        posts[1], "moderation", endpoint=server.url, max_subject_characters=4
    )
    assert short.status == "rejected"


def test_a_folders_unread_files_are_rejected(cli, serve, on_prefect):
    Path("deals").mkdir()
    for name in ("a.txt", "b.pdf", "c.docx", ".hidden"):
        Path("deals", name).write_text("A fair clause.")
    Path("deals/d.txt").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    scan = ("scan", "deals", "--pack", "contracts", "--endpoint", serve().url, "--format", "json")
    assert {
        row["subject_id"]: row["status"] for row in json.loads(cli(*scan, status=3).stdout)
    } == {
        "a.txt": "decided",
        **dict.fromkeys(("b.pdf", "c.docx", "d.txt"), "rejected"),
    }
