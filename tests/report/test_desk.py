"""The review desk, as a process of its own and in a real browser."""

import re
import subprocess
from contextlib import ExitStack

import httpx
import psutil
import pytest
from playwright.sync_api import expect

import council
from council.report.desk import Choice, Desk
from function_model import FunctionModel
from helpers import COUNCIL, analyst, listening_on, proposals, rows, running
from synthetic import plans, reader

MARKUP = "<img src=x onerror=alert()> </script><b>bold</b>"


def unsure(request):
    return {"verdict": "no_decision", "p": 0.6} if request.name == "judge" else reader(request)


@pytest.fixture
def open_desk():
    with ExitStack() as stack:

        def start():
            process = stack.enter_context(
                running(COUNCIL, "review", "--port", 0, stdout=subprocess.PIPE)
            )
            return process, process.stdout.readline().strip()

        yield start


def open_id(page):
    return re.search(r"subject=([^&]+)", page.url)[1]


def test_from_an_empty_home_to_a_fit_that_uses_the_decisions(cli, starter, open_desk, page):
    assert "no scan yet" in cli("review", "--port", 0, status=2).stderr
    records, model = plans(30), FunctionModel(unsure)
    truth = {one["id"]: "1" if one["result"] == "won" else "2" for one in records}
    council.evaluate(records, starter, model=model)
    process, address = open_desk()
    page.goto(address)
    page.get_by_role("button", name="Start reviewing").click()
    expect(page.locator(".bar")).to_contain_text("30 to review")
    first = open_id(page)
    page.keyboard.press("/")
    page.keyboard.type(MARKUP)
    page.keyboard.press("Enter")
    page.keyboard.press("2")
    expect(page.locator(".bar")).to_contain_text("29 to review")
    page.keyboard.press("p")
    expect(page.locator("dialog .review")).to_contain_text(MARKUP)
    page.keyboard.press("u")
    expect(page.locator(".bar")).to_contain_text("30 to review")
    assert (open_id(page), page.locator("img").count(), "token" in page.url) == (first, 0, False)
    for left in range(30, 0, -1):
        expect(page.locator(".bar")).to_contain_text(f"{left} to review")
        expect(page.locator("dialog h2 + p").first).to_have_text(open_id(page))
        page.keyboard.press(truth[open_id(page)])
    expect(page.locator("main")).to_contain_text("A new fit is worth making, with 30 new decisions")
    process.kill()

    assert rows("SELECT count(*), count(verdict), count(*) FILTER (sampled) >= 3 FROM reviews") == [
        [32, 31, True]
    ]
    report = council.fit(pack=starter, model=model)
    assert (report.in_effect, report.fit.outcome, report.fit.subjects) == (True, "review", 30)
    new = plans(10, seed=1)
    verdicts = [one.verdict for one in council.evaluate(new, starter, model=model)]
    assert verdicts == ["worthwhile" if one["result"] == "won" else "flawed" for one in new]


def test_two_reviewers_do_not_overwrite_each_other_unseen(starter, open_desk, page, home, cli):
    council.evaluate([{"id": "a'\n--", "summary": MARKUP}], starter, model=FunctionModel(unsure))
    (_, address), other = open_desk(), page.context.new_page()
    for own, name in ((page, "first"), (other, "second")):
        own.goto(address)
        own.get_by_label("Reviewer").fill(name)
        own.get_by_role("button", name="Start reviewing").click()
        expect(own.locator(".data")).to_contain_text(MARKUP)
    with analyst(home, read_only=False):
        page.keyboard.press("1")
        expect(page.locator("main")).to_contain_text("To review: 0")
    other.keyboard.press("2")
    expect(other.locator(".bar")).to_contain_text("first has decided worthwhile meanwhile")
    expect(other.locator("dialog .review")).to_contain_text("worthwhile by first")
    assert rows("SELECT final_verdict FROM reviewed_verdicts") == [["worthwhile"]]
    other.keyboard.press("2")
    expect(other.locator("main")).to_contain_text("To review: 0")
    assert rows("SELECT final_verdict, reviewer FROM reviewed_verdicts") == [["flawed", "second"]]
    assert "open already" in cli("review", "--port", 0, status=2).stderr


def test_only_its_own_page_with_the_token_gets_in(starter, open_desk):
    council.evaluate(proposals(1), starter, model=FunctionModel())
    process, address = open_desk()
    root, token = address.split("/#token=")
    signed = {"Authorization": f"Bearer {token}"}

    def status(**headers):
        return httpx.get(
            f"{root}/api/head", headers=headers, trust_env=False, timeout=60
        ).status_code

    assert [status(**signed), status(), status(Authorization="Bearer no")] == [200, 401, 401]
    assert [
        status(**signed, Origin="http://127.0.0.1:1"),
        status(**signed, Host="example.test"),
    ] == [403, 403]
    assert "Plan-0" not in httpx.get(root, trust_env=False, timeout=60).text
    assert listening_on([psutil.Process(process.pid)]) == {"127.0.0.1"}


def decide(desk, subject_id, verdict):
    return desk.decide(Choice(id=subject_id, snapshot=1, verdict=verdict, reviewer="me", seen=None))


def test_a_decision_stands_while_the_data_are_unchanged(starter, home, cli):
    records, model = proposals(2), FunctionModel(unsure)
    council.evaluate(records, starter, model=model)
    desk = Desk(home, None, None)
    for one in records:
        decide(desk, one["id"], "flawed")
    again = [dict(reversed(records[0].items())), records[1] | {"budget": 5}]
    results = council.evaluate(again, starter, model=model)
    assert results.to_pandas()["review"].fillna("").tolist() == ["flawed", ""]
    assert [one["id"] for one in Desk(home, None, None).head()["queue"]] == ["p1"]
    assert "me decided flawed" in cli("show", "p0").stdout
    assert "decided flawed" not in cli("show", "p1").stdout
    cli("backup", "copy.duckdb")
    assert len(rows("FROM reviewed_verdicts WHERE final_verdict = 'flawed'")) == 3


def test_the_queue_puts_abstentions_first_and_counts_who_is_overruled(home):
    def script(request):
        number = (
            int(found[1])
            if (found := re.search(r"Comment (\d+)", request.messages[-1].content))
            else 99
        )
        return {"verdict": "no_decision" if number < 5 else "dangerous" if number < 10 else "fine"}

    council.evaluate(
        [{"id": n, "text": f"Comment {n}"} for n in range(100)],
        "moderation",
        model=FunctionModel(script),
        explain=False,
    )
    desk = Desk(home, None, None)
    queue = desk.head()["queue"]
    causes = [one["cause"] for one in queue]
    assert causes[:5] == [*["abstained"] * 4, "sample"]
    assert (
        causes.count("abstained"),
        causes.count("action"),
        3 <= causes.count("sample") <= 5,
    ) == (5, 5, True)
    figures = decide(desk, queue[4]["id"], "spam")["reviews"]
    assert figures["actions"] == [
        {"action": "allow", "decided": 1, "overruled": 1, "sampled": 1, "sampledOverruled": 1}
    ]
    assert [one.label for one in desk.subject("0", 1)["detail"]["nearest"]] == ["spam"]


def test_decisions_join_other_labels_and_overrule_them(starter, home):
    records, model = plans(40), FunctionModel(unsure)
    council.evaluate(records, starter, model=model)
    council.import_outcomes(records[:30], starter, label="result", favourable="won")
    desk = Desk(home, None, None)
    for one in records[25:]:
        decide(desk, one["id"], "worthwhile" if one["result"] == "won" else "flawed")
    report = council.fit(pack=starter, model=model)
    assert (report.fit.outcome, report.fit.subjects, report.figures[0]["rows"]) == (
        "result",
        40,
        40,
    )
