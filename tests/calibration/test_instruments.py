"""Outcomes, eval, calibrate and replay, through their commands."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest

import council
from council.calibration.masking import masked
from helpers import ROOT, analyst, built_in, proposals, read, rows, write_jsonl
from scripted import content

IMPORT = ("outcomes", "import", "outcomes.csv", "--label", "result", "--pack")


def labelled(count):
    """Plans that are in truth good or bad, with a sign of it that is right more often when strong."""
    chance, records = random.Random(0), []
    for number in range(count):
        good, strong = chance.random() < 0.5, chance.random() < 0.6
        looks_good = good if chance.random() < (0.99 if strong else 0.55) else not good
        sign = f"{'UP' if looks_good else 'DOWN'}-{'STRONG' if strong else 'WEAK'}"
        records.append(
            {
                "id": f"p{number}",
                "summary": f"Plan {number} {sign}",
                "result": "won" if good else "LOST",
            }
        )
    return records


def reader(request):
    """Personas and the judge read the sign. The single prompts cannot."""
    if request.name.startswith("single"):
        return None
    up, p = "UP-" in request.prompt, 0.9 if "STRONG" in request.prompt else 0.8
    answer = "yes" if up == ("champion" in request.name) else "no"
    return {"answer": answer, "verdict": "worthwhile" if up else "flawed", "p": p}


def test_an_outcome_joins_only_verdicts_on_earlier_data(cli, serve, starter, home):
    url = serve().url
    for day in ("2026-01-01", "2026-02-01", "2026-03-01"):
        council.evaluate([{"id": "007", "summary": "A", "as_of": day}], starter, endpoint=url)
    Path("outcomes.csv").write_text(
        "ID;Date;Result\n007;15.01.2026;12,5%\n007;01.03.2026;-3%\nx;01.03.2026;\n"
    )
    joined = "SELECT month(as_of), value, favourable FROM verdict_outcomes ORDER BY 1"
    with analyst(home, read_only=True):
        assert "2 of its verdicts" in cli(*IMPORT, starter, "--above", 0).stderr
        assert rows(joined) == [[1, 0.125, True], [2, -0.03, False]]
    Path("outcomes.csv").write_text("id,as_of,date,result\n007,2026-01-01,2026-04-01,-0.5\n")
    for _ in range(2):
        cli(*IMPORT, starter, "--above", 0)
    assert rows(joined) == [[1, -0.5, False], [2, -0.03, False]]
    assert rows("SELECT count(*) FROM outcomes") == [[3]]


def test_labels_find_derived_ids_and_can_be_corrected(cli, serve, starter):
    table = Path("outcomes.csv")
    table.write_text("summary,result\nA,won\nB,lost\nA,won\n")
    council.evaluate(table, starter, endpoint=serve().url)
    cli(*IMPORT, starter, "--favourable", "won")
    table.write_text("summary,result\nB,won\n")
    cli(*IMPORT, starter, "--favourable", "won")
    assert rows("SELECT correct FROM verdict_outcomes") == [[True]] * 3


@pytest.mark.parametrize(
    ("table", "rule", "message"),
    [
        ("id,result\na,won\nb,lost", ("--favourable", "wan"), "one of: won, lost"),
        ("id,result\na,won\na,lost", ("--favourable", "won"), "line 3: an earlier row"),
        ("id,result\na,1\nb,high", ("--above", "0"), "line 3: outcome is 'high'"),
        ("id,result\na,won\n,lost", ("--favourable", "won"), "line 3: it has no id"),
        ("id,result\na,1", (), "--favourable LABEL"),
        ("coin,result\na,1", ("--above", "0"), "--map id=COLUMN"),
    ],
)
def test_bad_outcomes_import_nothing(cli, table, rule, message):
    Path("outcomes.csv").write_text(table)
    assert message in cli(*IMPORT, "crypto", *rule, status=2).stderr
    assert rows("FROM outcomes") == []


def test_eval_compares_on_the_same_rows_and_keeps_out_of_the_history(cli, serve, starter):
    server = serve(
        lambda r: content("{") if "Plan 3 " in r.prompt and "balanced" in r.name else reader(r)
    )
    command = (
        "eval",
        write_jsonl("in.jsonl", labelled(60)),
        "--pack",
        starter,
        "--endpoint",
        server.url,
    )
    command += ("--label", "result", "--favourable", "WON", "--no-explain", "--repeats", 5)
    done = cli(*command, "--format", "json", status=3)
    figures = {row["method"]: row for row in json.loads(done.stdout)}
    assert "Left out p3: balanced view failed" in done.stderr
    assert [row["rows"] for row in figures.values()] == [59] * 5
    ours, single = figures["council"], figures["single, probability"]
    assert 0.8 < ours["auroc_low"] < ours["auroc"] <= ours["auroc_high"]
    assert ours["accuracy_at_50"] > ours["accuracy_at_100"] == ours["accuracy"]
    assert (single["auroc"], single["council_lead_low"] > 0.3) == (0.5, True)
    assert (ours["repeated"], ours["flip_rate"], single["output_tokens"]) == (4, 0, 7)
    assert not any(re.search("won|LOST", request.prompt) for request in server.requests)
    assert rows("SELECT (SELECT count(*) FROM scans), count(*) FROM verdicts") == [[0, 0]]
    server.script, server.requests = reader, []
    assert "persona average" in cli(*command).stdout
    assert [request.name for request in server.requests] == ["single_balanced"] * 2
    assert "no model may see it" in cli(*command, "--map", "summary=result", status=2).stderr


def test_masking_hides_names_and_years():
    text = "One ONE: harmony, launched on 2019-05-01 with 2,019 users and $2019, in 2020."
    (subject,) = read([{"name": "Harmony", "symbol": "ONE", "description": text, "tvl": 2019}])
    assert masked(subject, built_in("crypto")).fields == {
        "description": "One (its name): (its name), launched on (a year) "
        "with 2,019 users and $2019, in (a year).",
        "tvl": 2019,
    }


def test_later_scans_use_the_fit_of_their_own_method(cli, serve, starter):
    records, url = labelled(400), serve(reader).url
    scan = {"pack": starter, "endpoint": url, "explain": False}
    outcomes = (
        "outcomes",
        "import",
        "in.jsonl",
        "--pack",
        starter,
        "--label",
        "result",
        "--favourable",
        "won",
    )
    council.evaluate(records, **scan)
    write_jsonl("in.jsonl", records[:30])
    cli(*outcomes)
    few = cli("calibrate", "--pack", starter, status=2)
    assert re.search(r"30 distinct subjects.*Import 83 more", few.stderr)
    assert "Reliability" in few.stdout
    write_jsonl("in.jsonl", records)
    cli(*outcomes)
    found = json.loads(cli("calibrate", "--pack", starter, "--format", "json").stdout)
    tables = {
        name: list(group) for name, group in itertools.groupby(found, lambda row: row["table"])
    }
    (check,), (summary,) = tables["unfitted_check"], tables["summary"]
    assert check["brier_after"] < check["brier_before"]
    assert check["error_rate"] <= 0.1 < 1 - summary["accuracy"]
    assert summary["independent_voices"] == pytest.approx(1)
    assert all(row["auroc"] > 0.85 for row in tables["personas"])
    assert {row["state"]: row["lift"] > 1 for row in tables["pairs"]} == {
        "both_for": True,
        "both_against": False,
    }
    later = [{"id": "p0", "summary": "UP-STRONG"}, {"id": "p1", "summary": "UP-WEAK"}]
    strong, weak = council.evaluate(later, **scan)
    assert (strong.status, strong.conviction != strong.judge_conviction) == ("decided", True)
    assert (weak.status, weak.action, weak.judge_verdict) == ("no_decision", None, "worthwhile")
    assert "calibrated threshold" in weak.reason
    other = council.evaluate(later, **scan | {"endpoint": serve(reader, model="other").url})
    assert [result.conviction for result in other] == pytest.approx([0.9, 0.8])
    assert [result.action for result in other] == [None, None]
    assert rows("SELECT calibration[-4:] IS NOT NULL FROM scans ORDER BY started_at") == [
        [False],
        [True],
        [False],
    ]
    assert "shift_p_value" in cli("calibrate", "--pack", starter, status=2).stdout


def test_replay_asks_only_the_judge_and_stores_nothing(cli, serve, starter):
    server = serve(
        lambda r: (
            {"verdict": "flawed"} if "Be harsh" in r.prompt and "Plan-1-" in r.prompt else None
        )
    )
    Path("plans.json").write_text(json.dumps(proposals(3)))
    cli("scan", "plans.json", "--pack", starter, "--endpoint", server.url)
    server.requests.clear()
    replay = ("replay", "--pack", starter, "--endpoint", server.url)
    assert "0 of 3" in cli(*replay).stderr
    assert server.requests == []  # The very same prompts, so every answer was stored.
    Path("judge.md").write_text("Be harsh.")
    found = json.loads(cli(*replay, "--judge-prompt", "judge.md", "--format", "json").stdout)
    assert [row["after"] for row in found] == ["worthwhile", "flawed", "worthwhile"]
    assert [request.name for request in server.requests] == ["judge"] * 9
    assert rows("SELECT DISTINCT verdict FROM verdicts") == [["worthwhile"]]
    assert "differ in their personas" in cli("replay", "--pack", "crypto", status=2).stderr


def test_every_saved_query_answers(cli, serve, starter):
    votes = itertools.cycle(["worthwhile", "flawed"])
    plans = [one | {"summary": f"{one['summary']} is new. It is cheap."} for one in proposals(4)]

    def script(request):
        if "Plan-0-" in request.prompt:
            return content("{")
        if "Plan-1-" in request.prompt:
            return {"verdict": next(votes), "quote": "Invented"}
        return {"p": 0.6} if "unrealistic" in request.prompt else None

    council.evaluate(plans, starter, endpoint=serve(lambda r: {"verdict": "flawed"}).url)
    council.evaluate(plans, starter, endpoint=serve(script).url, fresh=True)
    Path("outcomes.csv").write_text("id,result\np2,won\np3,lost")
    cli(*IMPORT, starter, "--favourable", "won")
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/queries.md").read_text(), re.DOTALL)
    assert len(queries) == 10
    for query in queries:
        assert rows(query), query
