"""Fits through the commands, against a server."""

import csv
import json
from pathlib import Path

import pytest

import council
from helpers import rows, write_jsonl
from synthetic import RULE, plans, reader


def test_a_fit_is_made_shown_compared_and_rolled_back(cli, serve, starter):
    url = serve(reader).url
    own = ("--pack", starter)
    fit = ("fit", "--label", "result", "--favourable", "won", "--endpoint", url, *own)
    done = cli(*fit, write_jsonl("in.jsonl", plans(40)))
    assert ("fields alone" in done.stdout, "Saved as version 1" in done.stderr) == (True, True)
    cli(*fit, write_jsonl("in.jsonl", plans(80)))
    later = plans(12, seed=1)
    council.evaluate(later, starter, endpoint=url)
    shown = cli("show", later[0]["id"]).stdout
    assert all(part in shown for part in ("The judge alone", "What moved it", "nearest labelled"))
    council.import_outcomes(later, starter, **RULE)
    compared = json.loads(cli("fits", "compare", 1, 2, *own, "--format", "json").stdout)
    assert [(one["new_rows"], one["auroc_on_them"]) for one in compared] == [(12, 1)] * 2
    assert "use version 1" in cli("fits", "rollback", *own).stderr
    assert "use no fit" in cli("fits", "rollback", *own).stderr
    assert council.evaluate(later[0], starter, endpoint=url)[0].action
    cli("fits", "rollback", 1, *own)
    listed = json.loads(cli("fits", "list", *own, "--format", "json").stdout)
    assert [one["state"] for one in listed] == ["in use", "rolled back"]
    council.evaluate(later[0], starter, endpoint=url)
    assert rows("SELECT coalesce(calibration[-1:], '') FROM scans ORDER BY started_at") == [
        ["2"],
        [""],
        ["1"],
    ]
    assert "ACTION" in cli("fit", "--help").stdout
    assert "write 0.05" in cli("fit", "--error-rate", "fund=low", *own, status=2).stderr


def test_a_backtest_prints_its_tables_or_its_verdicts_and_draws_a_plot(cli, serve, starter):
    records = [
        one | {"as_of": f"2024-0{1 + at % 2}-01", "gain": at / 10}
        for at, one in enumerate(plans(8))
    ]
    command = ("backtest", write_jsonl("in.jsonl", records), "--pack", starter, "--horizon", 7)
    command += ("--label", "result", "--favourable", "won", "--returns", "gain")
    command += ("--endpoint", serve(reader).url)
    assert "over_cohort" in cli(*command).stdout
    assert len(list(csv.DictReader(cli(*command, "--format", "csv").stdout.splitlines()))) == 8
    assert "Median excess return, by action" in Path("backtest.html").read_text()


@pytest.mark.real_model
def test_meaning_is_used_where_it_pays_and_carries_over_to_new_words(serve, starter, monkeypatch):
    monkeypatch.delenv("COUNCIL_EMBEDDING_MODEL")
    good = "apples pears plums cherries grapes melons lemons peaches mangoes bananas carrots "
    good += "onions beans lettuce potatoes tomatoes rice bread cheese honey"
    bad = "tigers lions wolves bears sharks eagles snakes leopards foxes crocodiles zebras "
    bad += "giraffes monkeys elephants whales hyenas camels gorillas otters owls"
    records = [
        {"summary": f"We plan to buy some {word}", "result": result}
        for result, words in {"won": good, "lost": bad}.items()
        for word in words.split()
    ]
    url = serve().url
    assert council.fit(records, starter, endpoint=url, explain=False, **RULE).in_effect
    later = [{"summary": f"We plan to buy some {word}"} for word in ("spinach", "panthers")]
    results = council.evaluate(later, starter, endpoint=url, explain=False)
    assert [one.verdict for one in results] == ["worthwhile", "flawed"]
