"""The report, in a real browser."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import council
from helpers import proposals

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


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, chromium_sandbox=os.geteuid() != 0
        )
        yield browser.new_page(offline=True)
        browser.close()


def test_changes_come_first_and_markup_stays_text(report, page):
    troubles = []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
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
    page.locator("main .plots").scroll_into_view_if_needed()
    expect(page.locator("main .js-plotly-plot")).to_have_count(2, timeout=30_000)
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("button", name=HOSTILE).click()
    expect(page.locator("dialog h2").first).to_contain_text(HOSTILE)
    expect(page.locator("dialog .js-plotly-plot .point").first).to_be_visible()
    expect(page.locator("dialog")).to_contain_text("Scripted words.")
    assert (page.locator("img").count(), troubles) == (0, [])


def test_with_no_scan_it_says_so(cli):
    assert "no scan yet" in cli("report", status=2).stderr
