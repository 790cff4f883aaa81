"""A home that an earlier release wrote opens whole. `write_home.py` made each archive."""

import json
import tarfile
from contextlib import nullcontext
from pathlib import Path

import pytest

import council
from council.errors import OtherMethodError
from council.inference.offsets import offsets_for
from council.learning.store import stored_fits
from council.packs.loading import load_pack
from helpers import analyst, rows, statuses
from upgrade.write_home import labelled, reader

pytestmark = pytest.mark.measuring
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


def test_its_fits_offsets_and_pack_are_read_whole(home):
    saved = [json.loads(file.read_text()) for file in sorted(home.glob("calibrations/*.json"))]
    assert [(fit.method, list(fit.weights), fit.threshold) for fit in stored_fits(home)] == [
        (one["method"], one["weights"], one["threshold"]) for one in saved
    ]
    kept = json.loads((home / "offsets/plans.json").read_text())
    assert saved
    assert offsets_for(load_pack("plans"), home) == kept


@pytest.mark.parametrize(("pack", "field"), [("plans", "summary"), ("moderation", "text")])
def test_its_pack_is_calibrated_again_from_the_outcomes_that_it_holds(serve, cli, pack, field):
    url = serve(reader).url
    council.evaluate(list(labelled(field)), pack, endpoint=url, explain=False)
    assert "Saved as version 1" in cli("calibrate", "--pack", pack).stderr
    strong, weak = council.evaluate(
        [{field: text} for text in LATER], pack, endpoint=url, explain=False
    )
    assert (bool(strong.action), "calibrated threshold" in weak.reason) == (True, True)


def test_its_fit_lapses_aloud_and_only_for_its_own_pack(serve, starter):
    url = serve(reader).url
    (changed,) = council.evaluate({"summary": LATER[0]}, "plans", endpoint=url, explain=False)
    assert (changed.action, "--no-fit" in changed.reason) == (None, True)
    assert council.evaluate({"summary": LATER[0]}, starter, endpoint=url)[0].action == "fund"


def test_its_pull_is_scanned_again_and_its_scan_and_discussion_are_shown(serve, cli, home):
    server = serve(reader)
    (pull,) = home.glob("pulls/*.jsonl")
    assert statuses(council.evaluate(pull, endpoint=server.url)) == ["decided"] * 3
    late = {"id": "late", "summary": LATER[0]}
    with pytest.raises(OtherMethodError, match="earlier release"):
        council.evaluate([late], "plans", endpoint=server.url, explain=False, resume=True)
    assert rows("SELECT status FROM verdicts WHERE subject_id = 'late'") == [["decided"]]
    assert "Champion" in cli("show", "late").stdout
    assert "Should we open a second shop?" in Path(cli("report").stdout.strip()).read_text()
    cli("packs", "check", "plans")
