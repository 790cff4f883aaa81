"""The report, in a real browser."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

import council
from council.errors import PoolDownError
from council.pipeline import run_scan
from council.progress import Progress
from council.report.html import keep_report, mark_failure, write_report
from council.scanning.job import prepare_scan
from council.scanning.options import ScanOptions
from council.settings import load_settings
from function_model import FunctionModel
from helpers import proposals, rows

HOSTILE = "</script><img src=x onerror=alert()><b>bold</b> $js"


@pytest.fixture
def report(serve, starter, cli):
    records = [*proposals(120), {"id": HOSTILE, "summary": "Hostile", "budget": 5}]
    server = serve(
        lambda request: (
            {"rationale": HOSTILE, "verdict": "flawed"} if "Plan-7-" in request.prompt else None
        )
    )
    council.evaluate(records, starter, endpoint=server.url, explain=False, samples=1)
    server.script = lambda request: {"rationale": HOSTILE, "answer": "no"}
    council.evaluate(records, starter, endpoint=server.url, seed=1, samples=1)
    Path("outcomes.csv").write_text("id,result\n" + "".join(f"p{n},{n % 2}\n" for n in range(120)))
    cli(
        "outcomes",
        "import",
        "outcomes.csv",
        "--pack",
        starter,
        "--label",
        "result",
        "--favourable",
        "1",
    )
    return Path(cli("report").stdout.strip())


def test_changes_come_first_and_markup_stays_text(report, page):
    troubles = []
    page.context.set_offline(True)
    page.on(
        "request", lambda request: request.url.startswith("http") and troubles.append(request.url)
    )
    page.goto(report.as_uri())

    expect(page.locator("h2")).to_have_text(["What changed", "Verdicts", "Calibration"])
    changed, verdicts = page.locator("main tbody").all()
    expect(changed.locator("tr")).to_contain_text(["flawed → worthwhile"])
    expect(changed).to_contain_text("Champion 90 → 10")
    expect(verdicts.locator("tr")).to_have_count(100)
    for _ in range(2):
        page.get_by_role("button", name="Subject").click()
    expect(verdicts.locator("tr").first).to_contain_text("p99")
    page.get_by_label("Show").select_option("Changed")
    expect(verdicts.locator("tr")).to_have_count(1)
    page.get_by_label("Show").select_option("All")
    page.get_by_label("Search").fill("p119")
    page.locator("main .columns").scroll_into_view_if_needed()
    expect(page.locator("main .js-plotly-plot")).to_have_count(2, timeout=30_000)
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("link", name=HOSTILE).click()
    expect(page.locator("dialog")).to_contain_text(HOSTILE)
    page.get_by_text("What each persona saw").scroll_into_view_if_needed()
    expect(page.locator("dialog .js-plotly-plot .point").first).to_be_visible()
    expect(page.locator("dialog")).to_contain_text("Scripted words.")
    assert (page.locator("img").count(), troubles) == (0, [])


def test_with_no_scan_it_says_so(cli):
    assert "no scan yet" in cli("report", status=2).stderr


def assets(**changes):
    return [
        {"id": f"a{n}", "name": f"Asset {n}", "ret_30d": 0.1, "tvl": 5e7, "commits_90d": 90}
        | changes.get(f"a{n}", {})
        for n in range(8)
    ]


def trader(request):
    is_down = any(words in request.messages[-1].content for words in ("down 50%", "no momentum"))
    return {"answer": "no" if is_down else "yes", "verdict": "fading" if is_down else "strong"}


def scan(records, script=trader, nightly=False, pack="crypto", **options):
    own = ScanOptions(**options)
    with prepare_scan(
        records, pack, own, load_settings(), Progress(), models=[FunctionModel(script)]
    ) as job:
        return run_scan(replace(job, nightly=nightly)).id


@pytest.fixture
def shown(page, home, tmp_path):
    def show():
        write_report(home, tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        return page.locator("main")

    return show


def test_a_night_is_compared_with_the_night_before_and_says_why(shown, page, cli):
    fallen = assets(**{f"a{n}": {"ret_30d": -0.6} for n in range(5)})
    scan(assets(), nightly=True)
    scan(fallen)
    scan(fallen[:-1], nightly=True)
    expect(main := shown()).to_contain_text("5 changed, 0 new, 1 gone")
    expect(main).to_contain_text("No longer in the records: a7.")
    expect(main).to_contain_text("Price in 30 days: up 10% → down 60% (Hype agent)")
    page.get_by_role("link", name="Asset 1").first.click()
    page.get_by_role("button", name="Price in 30 days").click()
    expect(page.locator(".revealed")).to_have_text("Price in 30 daysdown 60%")
    said = cli("show", "a1").stdout
    assert ("up 10% → down 60% (read by Hype agent)" in said, "History" in said) == (True, True)


def test_another_action_is_a_change_and_a_new_name_compares_with_nothing(shown, tmp_path):
    for p in (0.4, 0.9):
        scan(assets(), lambda request, p=p: {"verdict": "fading", "p": p}, fresh=True)
    expect(shown().locator("tbody").first.locator("tr")).to_contain_text(["watch → avoid"] * 8)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/pack.yaml").write_text("name: mine\nextends: crypto")
    scan(assets(), pack=tmp_path / "mine")
    expect(shown()).to_contain_text("Earlier scans judged these subjects with crypto.")


def test_a_failed_night_comes_first_until_a_good_one(page, home):
    own = scan(assets())
    for _ in range(2):  # With no report yet, and then with one.
        mark_failure(home, "The pool <b>is</b> down. </div>")
        page.goto((home / "reports/latest.html").as_uri())
        expect(page.locator("body > :first-child")).to_contain_text(
            "The pool <b>is</b> down. </div>"
        )
        page.goto(keep_report(home, own).as_uri())
        expect(page.locator("#failure")).to_be_empty()


def test_a_stopped_scan_says_what_is_left_and_how_to_resume(shown, starter):
    def script(request):
        if "Plan-200-" in request.text:
            raise PoolDownError("The pool is down.")

    with pytest.raises(PoolDownError):
        scan(proposals(250), script, pack=starter)
    ((judged,),) = rows("SELECT count(*) FROM verdicts")
    expect(shown().locator(".alert")).to_contain_text(
        [f"{250 - judged} of 250 subjects are unjudged"]
    )
    expect(shown()).to_contain_text("--resume")


def test_posts_are_whole_and_every_view_has_an_address_also_on_a_phone(shown, page):
    posts = [
        {"text": f"Post {n} 🙂 " + "goes on and on " * 40 + f"till ending{n}x."} for n in range(3)
    ]
    scan(
        posts,
        lambda request: {"verdict": "no_decision"} if "ending1x" in request.text else None,
        pack="moderation",
    )
    page.set_viewport_size({"width": 390, "height": 800})
    listed = shown().locator("tbody tr")
    expect(listed.first.get_by_role("link")).to_contain_text("…")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert listed.first.get_by_role("link").bounding_box()["width"] > 300
    page.get_by_label("Search").fill("no decision")
    expect(listed).to_contain_text(["Post 1"])
    page.get_by_label("Search").fill("ending2x")
    expect(listed).to_contain_text(["till ending2x."])
    page.get_by_label("Search").fill("")
    page.get_by_label("Show").select_option("Action: allow")
    expect(listed).to_have_count(2)
    page.get_by_label("Show").select_option("Abstained")
    listed.get_by_role("link").click()
    page.reload()
    expect(page.locator("dialog .data")).to_contain_text(posts[1]["text"])
    assert page.evaluate("document.querySelector('dialog').scrollWidth") == 390
    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    expect(listed).to_contain_text(["Post 1"])


def test_show_tells_which_persona_a_verdict_hinges_on(serve, starter, cli):
    def script(request):
        bad = re.search(r"Champion: .*\(10\)", request.body["messages"][-1]["content"])
        return {"verdict": "flawed" if bad else "worthwhile"}

    server = serve(script)
    council.evaluate(proposals(2), starter, endpoint=server.url)
    done = cli("show", "p1", "--hinges", "--endpoint", server.url, "--format", "json")
    assert [
        (one["persona"], one["otherwise"]) for one in json.loads(done.stdout) if one["hinges"]
    ] == [("Champion", "flawed")]
