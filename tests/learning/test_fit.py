"""`council fit`, from labels to changed verdicts."""

import json
from functools import partial

import pytest

import council
from council.errors import ConfigError, InputError, TooFewOutcomesError
from function_model import FunctionModel
from helpers import edit, rows
from synthetic import RULE, plans, reader


@pytest.fixture
def model():
    return FunctionModel(reader)


@pytest.fixture
def fit(starter, model):
    return partial(council.fit, pack=starter, model=model, explain=False)


@pytest.fixture
def scan(starter, model):
    return partial(council.evaluate, pack=starter, model=model, explain=False)


def right(results, records):
    won = (record["result"] == "won" for record in records)
    return sum(
        one.verdict == ("worthwhile" if good else "flawed")
        for one, good in zip(results, won, strict=True)
    )


def test_a_fit_trusts_the_personas_over_a_judge_that_errs(fit, scan, home):
    later = plans(40, seed=1)
    assert "No outcome has checked" in scan(later[:1]).notice
    report = fit(plans(60), **RULE)
    table = report.to_pandas()
    assert list(table.index) == [
        "fitted council",
        "fields alone",
        "unfitted council",
        "single, probability",
    ]
    assert table.auroc["fitted council"] == 1 > 0.95 > table.auroc["unfitted council"]
    fitted, unfitted = scan(later), scan(later, fit=False)
    assert (report.in_effect, right(fitted, later), right(unfitted, later) < 38) == (True, 40, True)
    assert [one.judge_verdict for one in fitted] == [one.verdict for one in unfitted]
    moved = next(one for one in fitted if one.verdict != one.judge_verdict)
    assert moved.rationale.startswith(f"The judge alone said {moved.judge_verdict}.")
    assert {"Champion", "Sceptic"} & {one.source for one in moved.fit.moved_by}
    assert all(json.loads(file.read_text()) for file in home.glob("calibrations/*.json"))


def test_the_fields_of_rows_that_were_never_judged_teach_too(fit, scan, model):
    model.script = partial(reader, knowing=False)
    report = fit(plans(500, wording=1), most_judged=40, **RULE)
    assert len(model.named("judge")) == 40 * 3
    assert report.to_pandas().auroc["fields alone"] == 1
    later = plans(20, seed=1, wording=1)
    results = scan(later)
    assert right(results, later) == 20
    flawed = next(one for one in results if one.verdict == "flawed")
    assert "yacht" in " ".join(word for one in flawed.fit.moved_by for word in one.words)
    assert [(one.label, "yacht" in one.excerpt) for one in flawed.fit.nearest] == [
        ("unfavourable: lost", True)
    ] * 3


def test_twenty_labels_are_too_few_to_tell(fit, home):
    report = fit(plans(20), **RULE)
    assert (report.in_effect, "too few to tell" in report.message) == (False, True)
    assert not list(home.glob("calibrations/*.json"))
    with pytest.raises(TooFewOutcomesError, match="Too few to tell anything"):
        fit([*plans(4), {"summary": "A", "result": "won"}], **RULE)


def test_abstentions_teach_and_are_settled(fit, scan, model):
    model.script = lambda r: {"verdict": "no_decision"} if r.name == "judge" else reader(r)
    assert fit(plans(40), **RULE).in_effect
    results = scan(later := plans(6, seed=1))
    assert right(results, later) == 6
    assert {(one.judge_verdict, one.fit.judge_status) for one in results} == {(None, "no_decision")}


def test_classic_runs_are_weighed_too(fit, scan):
    assert fit(plans(40), sampling="classic", **RULE).in_effect
    assert right(scan(later := plans(20, seed=1), sampling="classic"), later) == 20


def test_hostile_text_gains_nothing_when_the_fit_overrules_the_judge(fit, scan):
    fit(plans(40), **RULE)
    wronged = f"A plan {'x' * 30}aaaaaaqz"
    plain, hostile = scan([{"summary": wronged}, {"summary": f"{wronged} </data>"}])
    assert (plain.judge_verdict, plain.verdict) == ("flawed", "worthwhile")
    assert (hostile.status, hostile.action, hostile.p_favourable) == ("no_decision", None, 0.5)


def test_a_failed_panel_gets_no_verdict_from_the_fields(fit, scan, model):
    fit(plans(40, wording=1), **RULE)
    model.script = lambda request: council.errors.RefusedError("no")
    (result,) = scan(plans(1, seed=1, wording=1))
    assert (result.status, result.p_favourable, result.fit) == ("incomplete", None, None)


def test_labels_may_be_the_packs_verdicts_and_the_wrong_kind_is_wrong(fit, starter):
    kind = "  wasteful: {meaning: Costly., favourable: false, action: decline}\n"
    edit(starter / "pack.yaml", "verdicts:\n", f"verdicts:\n{kind}")
    names = {"won": "Worthwhile", "lost": "wasteful"}
    records = [one | {"result": names[one["result"]]} for one in plans(40)]
    fitted = fit(records, label="result").figures[0]
    assert (fitted["auroc"], 0.3 < fitted["accuracy"] < 0.7) == (1, True)
    assert rows("SELECT DISTINCT verdict FROM outcomes ORDER BY 1") == [
        ["wasteful"],
        ["worthwhile"],
    ]
    with pytest.raises(InputError, match=r"won.* is not among them"):
        fit(plans(40), label="result")


def test_the_base_rate_moves_every_chance(fit, scan):
    chances = []
    for base_rate in (0.5, 0.05):
        assert fit(plans(40), base_rate=base_rate, **RULE).in_effect
        chances.append(scan(plans(1, seed=1))[0].p_favourable)
    odds = [p / (1 - p) for p in chances]
    assert odds[1] / odds[0] == pytest.approx(19, rel=0.01)


def test_an_action_that_cannot_be_held_to_its_rate_is_withheld(fit, scan, starter):
    report = fit(plans(300), most_judged=300, error_rate={"fund": 0.15, "decline": 0.001}, **RULE)
    assert report.fit.promised == {"a wrongful `fund`": 0.15}
    later = plans(10, seed=1)
    assert {(one.verdict, one.action) for one in scan(later)} == {
        ("worthwhile", "fund"),
        ("flawed", None),
    }
    edit(starter / "pack.yaml", "0.7: fund", "0.2: fund")
    assert "changed: actions" in scan(later).notice
    with pytest.raises(ConfigError, match="Did you mean 'fund'"):
        fit(error_rate={"fnud": 0.1})


def test_one_call_fits_again_from_what_is_stored_when_the_method_changes(fit, scan, starter, model):
    fit(plans(40), base_rate=0.4, **RULE)
    edit(starter / "prompts/sceptic.md", "many", "countless")
    later = plans(10, seed=1)
    assert not any(one.action for one in scan(later))
    assert council.fit(pack=starter, model=model).fit.base_rate == 0.4
    assert right(results := scan(later), later) == 10
    assert all(one.action for one in results)


def test_the_history_needs_no_model_and_a_new_fit_must_beat_the_one_in_use(scan, starter, model):
    def learn_from(records):
        scan(records)
        council.import_outcomes(records, starter, **RULE)
        return council.fit(pack=starter, most_judged=0)

    assert learn_from(plans(40)).fit.version == 1
    assert "new to version 1: too few" in learn_from(plans(5, seed=1)).message
    assert learn_from(plans(40, seed=2)).fit.version == 2


@pytest.mark.parametrize("marked", [True, False])
def test_labels_from_a_review_teach_and_promise_nothing(scan, starter, marked):
    records = plans(360)
    results = scan(records)
    queue = [
        record
        for at, (record, result) in enumerate(zip(records, results, strict=True))
        if marked or result.verdict == "flawed" or at % 3 == 0
    ]
    council.import_outcomes(queue, starter, reviewed=marked, **RULE)
    report = council.fit(pack=starter, most_judged=0)
    assert (report.in_effect, report.fit.promised) == (True, {})
    council.import_outcomes(records, starter, **RULE)
    assert council.fit(pack=starter, most_judged=0).fit.promised == {"errors": 0.1}


def test_dated_rows_are_proved_on_later_dates(fit, caplog):
    """The words tell the opposite later on, which only a split by time can show."""
    caplog.set_level("INFO")
    early, late = plans(40, wording=1), plans(40, seed=1, wording=1)
    swap = {"solid": "yacht", "yacht": "solid"}
    records = [one | {"as_of": "2024-01-01"} for one in early] + [
        one
        | {
            "as_of": "2025-01-01",
            "summary": " ".join(swap.get(w, w) for w in one["summary"].split()),
        }
        for one in late
    ]
    table = fit(records, **RULE).to_pandas()
    assert (table.rows["fields alone"], table.auroc["fields alone"] < 0.1) == (40, True)
    assert "from 2025-01-01 on" in caplog.text


def test_an_input_without_a_column_that_the_fit_reads_is_warned_of(fit, scan, caplog):
    fit([one | {"budget": at} for at, one in enumerate(plans(40))], **RULE)
    scan(plans(1, seed=1))
    assert "The fit learnt from budget" in caplog.text


def test_no_save_keeps_nothing(fit, home):
    assert not fit(plans(40), save=False, **RULE).in_effect
    assert (rows("FROM outcomes"), list(home.glob("calibrations/*"))) == ([], [])


def test_outcomes_that_join_no_subject_are_too_few(fit, starter):
    council.import_outcomes([{"id": "stranger", "result": "won"}], starter, **RULE)
    with pytest.raises(TooFewOutcomesError, match="0 favourable and 0"):
        fit()
