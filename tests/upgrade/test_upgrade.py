"""A home that an earlier release wrote opens whole. `write_home.py` made each archive."""

import json
import tarfile
from contextlib import nullcontext
from pathlib import Path

import pytest

import council
from council.packs.loading import load_pack
from council.scanning.method import prompts_digest
from helpers import analyst, rows, statuses
from upgrade.write_home import reader

LATER = ["UP-STRONG", "UP-WEAK"]


@pytest.fixture(autouse=True)
def views(tmp_path):
    """Unpacks the home and the user's pack, and returns the rows that the release showed."""
    with tarfile.open(Path(__file__).with_name("format1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads(Path("views.json").read_text())


@pytest.mark.parametrize("held", [False, True], ids=["migrated", "open in a notebook"])
def test_every_view_holds_the_same_rows(views, cli, home, held):
    assert all(views.values())
    with analyst(home, read_only=True) if held else nullcontext():
        for view, expected in views.items():
            columns = ", ".join(f'"{column}"' for column in expected[0])
            found = json.loads(
                cli("sql", f"SELECT {columns} FROM {view}", "--format", "json").stdout
            )
            assert sorted(map(json.dumps, found)) == sorted(map(json.dumps, expected)), view
    assert rows("SELECT DISTINCT snapshot FROM verdicts JOIN samples USING (snapshot)") == [[1]]


@pytest.mark.parametrize(("pack", "field"), [("plans", "summary"), ("moderation", "text")])
def test_its_fits_and_offsets_still_hold(serve, cli, pack, field):
    records = [{field: text} for text in LATER]
    strong, weak = council.evaluate(records, pack, endpoint=serve(reader).url, explain=False)
    assert (bool(strong.action), "calibrated threshold" in weak.reason) == (True, True)
    assert rows(f"SELECT count(DISTINCT (method, offsets)) FROM scans WHERE pack = '{pack}'") == [
        [1]
    ]
    assert "Saved as version 2" in cli("calibrate", "--pack", pack).stderr


def test_its_fit_lapses_aloud_and_only_for_its_own_pack(serve, starter):
    url = serve(reader).url
    (changed,) = council.evaluate({"summary": LATER[0]}, "plans", endpoint=url, samples=4)
    assert (changed.action, "--no-fit" in changed.reason) == (None, True)
    assert council.evaluate({"summary": LATER[0]}, starter, endpoint=url)[0].action == "fund"


def test_the_code_still_words_a_pack_as_format_1_did():
    """If not, its fits must lapse: remove `_key_in_format_1`, and say so in the changelog."""
    assert prompts_digest(load_pack("plans")) == "3bb849259509d481"


def test_its_pull_scan_and_discussion_can_be_taken_up(serve, cli, home):
    server = serve(reader)
    (pull,) = home.glob("pulls/*.jsonl")
    assert statuses(council.evaluate(pull, endpoint=server.url)) == ["decided"] * 3
    late = {"id": "late", "summary": LATER[0]}
    (resumed,) = council.evaluate([late], "plans", endpoint=server.url, explain=False, resume=True)
    assert rows("SELECT scan_id FROM verdicts WHERE subject_id = 'late'") == [[resumed.scan_id]]
    assert "Champion" in cli("show", "late").stdout
    assert "Should we open a second shop?" in Path(cli("report").stdout.strip()).read_text()
    cli("packs", "check", "plans")
