"""A large input is loaded and checked in parts, while the first are judged."""

import json
import threading

import pytest

import council
from council.errors import InputError
from council.scanning import intake
from function_model import FunctionModel
from helpers import proposals, statuses


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(intake, "_FIRST_PART", 64)
    monkeypatch.setattr(intake, "_LATER_PARTS", 30)


def before_later_parts(monkeypatch, act):
    add = intake.Intake._next_subject

    def next_subject(self):
        if threading.current_thread() is not threading.main_thread():
            act()
        return add(self)

    monkeypatch.setattr(intake.Intake, "_next_subject", next_subject)


def test_the_first_part_is_judged_meanwhile_and_no_row_goes_unchecked(starter, monkeypatch):
    asked, prompts = threading.Event(), []

    def note(request):
        prompts.append(request.text)
        if request.name == "judge":
            asked.set()

    before_later_parts(monkeypatch, lambda: asked.wait(60) or pytest.fail("Nothing was judged."))
    subjects = proposals(130)
    for at in (63, 64, 129):
        subjects[at] |= {"budget": "plenty", "summary": "Never to be read."}
    subjects[100]["id"] = subjects[0]["id"]
    results = council.evaluate(subjects, starter, model=FunctionModel(note))
    rejected = [at for at, status in enumerate(statuses(results)) if status != "decided"]
    assert rejected == [63, 64, 100, 129]
    assert not any("Never to be read" in prompt for prompt in prompts)


def test_a_file_that_is_cut_meanwhile_stops_the_scan_which_then_resumes(
    starter, tmp_path, monkeypatch
):
    file = tmp_path / "in.jsonl"
    text = "".join(json.dumps(one | {"pad": "x" * 9000}) + "\n" for one in proposals(130))
    file.write_text(text)
    with monkeypatch.context() as cutting:
        before_later_parts(cutting, lambda: file.write_text(""))
        with pytest.raises(InputError, match="got shorter"):
            council.evaluate(file, starter, model=FunctionModel())
    file.write_text(text)
    results = council.evaluate(file, starter, model=FunctionModel(), resume=True)
    assert statuses(results) == ["decided"] * 130
