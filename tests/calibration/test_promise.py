"""A promised error rate never lapses in silence, and labels reach their verdicts."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import council
from council.calibration.metrics import interval
from council.learning.fit import Fit
from council.packs.loading import load_pack
from council.panel import prompts
from council.scanning import method
from council.scanning.fitted import Methods
from helpers import edit, proposals, rows, write_jsonl

RULE = ("--label", "result", "--favourable", "won")


@pytest.fixture
def fitted(serve, starter, home):
    """Scans under a fit that abstains under 0.8, on a judge that is sure of all but plan 1."""

    def script(request):
        return {"p": 0.7} if request.name == "judge" and "Plan-1-" in request.prompt else None

    def scan(script=script, traits=None, **options):
        server = serve(script, **traits or {})
        return council.evaluate(proposals(2), starter, endpoint=server.url, **options)

    scan()
    fit = Fit(
        method=rows("SELECT method FROM scans")[0][0],
        fitted_at=datetime.now(UTC),
        outcome="result",
        subjects=200,
        weights=(1, 0),
        intercept=0,
        error_rate=0.1,
        confidence=0.95,
        threshold=0.8,
    )
    Methods(home).save(fit, load_pack(starter))
    return scan


def answers(results):
    return [(result.status, result.action) for result in results]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.7: fund", "0.75: fund"),
        ("action: decline", "action: refuse"),
        ("description: Project", "description: Our"),
        ("{required: true,", "{aliases: [plan], required: true,"),
        ("  budget:", "  unread: {}\n  budget:"),
    ],
)
def test_a_change_that_cannot_move_a_probability_keeps_the_fit(fitted, starter, old, new):
    edit(starter / "pack.yaml", old, new)
    assert answers(fitted(seed=7)) == [("decided", "fund"), ("no_decision", None)]


def test_a_fit_alone_says_what_it_holds_for(fitted, home):
    for file in (home / "methods").iterdir():
        file.unlink()
    assert answers(fitted()) == [("decided", "fund"), ("no_decision", None)]


CHANGES = {
    "--explain": {"explain": False},
    "samples": {"samples": 4},
    "sampling": {"traits": {"logprobs": False}},
    "reply form": {"traits": {"vllm": "0.32.0"}},
    "weights": {"script": lambda request: {"answer": "no"}},
    "weights or": {"traits": {"card": {"root": "/models/other"}}},
    "models": {"traits": {"model": "other"}},
}


@pytest.mark.parametrize("cause", CHANGES)
def test_after_any_other_change_no_verdict_has_an_action(fitted, caplog, cause):
    results = fitted(**CHANGES[cause])
    assert answers(results) == [("decided", None)] * 2
    for said in (caplog.text, results[0].reason):
        assert (cause in said, "--no-fit" in said) == (True, True)
    assert all(result.action for result in fitted(fit=False, **CHANGES[cause]))


@pytest.mark.parametrize("where", ["prompt", "label", "code"])
def test_a_changed_prompt_withholds_actions(fitted, starter, monkeypatch, where):
    if where == "prompt":
        edit(starter / "prompts/sceptic.md", "many", "countless")
    elif where == "label":
        edit(starter / "pack.yaml", "Expected saving a year", "Savings")
    else:
        monkeypatch.setattr(prompts, "_DATA_RULE", "Other words.")
        monkeypatch.setattr(method, "_PROMPTS", {})
    results = fitted()
    assert (answers(results), "prompts" in results[0].reason) == ([("decided", None)] * 2, True)


def test_the_command_says_that_a_fit_lapsed(fitted, cli, serve, starter, on_prefect):
    scan = (
        "scan",
        "--pack",
        starter,
        "--endpoint",
        serve().url,
        "--no-explain",
        "--format",
        "json",
    )
    lapsed, unfitted = cli(*scan), cli(*scan, "--no-fit")
    assert "Warning: No action is given" in lapsed.stderr
    assert (
        "action withheld"
        in cli("show", "airship", "--scan", json.loads(lapsed.stdout)[0]["scan_id"]).stdout
    )
    assert [json.loads(done.stdout)[0]["action"] for done in (lapsed, unfitted)] == [None, "fund"]


def test_a_fit_that_its_own_check_finds_worse_is_not_used(cli, serve, starter, home):
    """The judge is right on the earlier subjects, and wrong on the latest."""
    chance, start = random.Random(0), datetime(2024, 1, 1, tzinfo=UTC)
    records = [
        {
            "id": f"p{n}",
            "as_of": str(start + timedelta(days=n)),
            "summary": "A plan",
            "result": "won" if n < 150 or chance.random() < 0.3 else "lost",
        }
        for n in range(200)
    ]
    server = serve(lambda request: {"p": 0.7})
    council.evaluate(records, starter, endpoint=server.url, explain=False)
    cli("outcomes", "import", write_jsonl("in.jsonl", records), "--pack", starter, *RULE)
    assert "not saved, and is not used" in cli("calibrate", "--pack", starter).stderr
    assert not (home / "calibrations").exists()


@pytest.mark.parametrize("missing", ["N/A", "#N/A", "null", "-", "NaN", "?"])
def test_a_missing_label_is_not_an_unfavourable_one(cli, missing):
    Path("in.csv").write_text(f"id,result\na,Won.\nb,{missing}\nc,lost\n")
    assert "1 rows have no outcome" in cli("outcomes", "import", "in.csv", *RULE).stderr
    assert rows("SELECT subject_id, favourable FROM outcomes ORDER BY 1") == [
        ["a", True],
        ["c", False],
    ]


def test_a_word_for_missing_is_a_label_once_it_is_named(cli):
    Path("in.csv").write_text("id,abuse\na,None\nb,slur\n")
    cli("outcomes", "import", "in.csv", "--label", "abuse", "--favourable", "none")
    assert rows("SELECT favourable FROM outcomes ORDER BY subject_id") == [[True], [False]]


def test_a_threshold_is_in_the_unit_of_its_column(cli):
    Path("in.csv").write_text("id,return (%)\na,12\nb,3\n")
    cli("outcomes", "import", "in.csv", "--label", "return (%)", "--above", 5)
    assert rows("SELECT value, favourable FROM outcomes ORDER BY 1") == [
        [0.03, False],
        [0.12, True],
    ]


def test_a_label_joins_whenever_it_was_imported_and_a_return_does_not(cli, serve, starter):
    today = datetime.now(UTC).date()
    Path("labels.csv").write_text(f"id,date,result\np0,,won\np1,{today},won\np2,2020-01-01,lost\n")
    Path("returns.csv").write_text(f"id,date,gain\np0,,0.5\np1,{today},0.5\n")
    labels = ("outcomes", "import", "labels.csv", "--pack", starter, *RULE)
    returns = (
        "outcomes",
        "import",
        "returns.csv",
        "--pack",
        starter,
        "--label",
        "gain",
        "--above",
        0,
    )
    cli(*labels)
    cli(*returns)
    url = serve().url
    council.evaluate(proposals(3), starter, endpoint=url)
    council.evaluate(proposals(3)[2] | {"as_of": "2021-01-01"}, starter, endpoint=url)
    assert rows("SELECT outcome, subject_id FROM verdict_outcomes ORDER BY ALL") == [
        ["result", f"p{n}"] for n in range(3)
    ]
    Path("labels.csv").write_text("id,result\nstranger,won\n")
    assert "0 of its verdicts" in cli(*labels).stderr


def test_an_interval_counts_a_subjects_rows_as_one():
    values = [number % 2 for number in range(20) for _ in range(10)]

    def width(subjects):
        low, high = interval(lambda drawn: sum(values[at] for at in drawn) / len(drawn), subjects)
        return high - low

    assert width([at // 10 for at in range(200)]) > 2.5 * width(range(200))


def test_eval_hides_names_unless_told_not_to(cli, serve):
    assets = [{"name": "Harbour", "ret_7d": n, "tvl": 1, "commits_90d": 1, "up": n} for n in (0, 1)]
    server = serve()
    command = ("eval", write_jsonl("in.jsonl", assets), "--label", "up", "--favourable", 1)
    for options, shown in {(): False, ("--no-mask",): True}.items():
        cli(*command, "--endpoint", server.url, *options)
        assert any("Harbour" in request.prompt for request in server.requests) == shown
