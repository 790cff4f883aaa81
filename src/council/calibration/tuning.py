"""Measuring a model's offsets on a pack's reference subjects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from council.errors import CallError, PackError, suggest
from council.files import make_folder
from council.inference.offsets import (
    FINGERPRINT,
    Offsets,
    measure_offset,
    offset_files,
    save_offsets,
)
from council.judging.gates import why_unfit
from council.judging.prompts import JudgePrompts
from council.packs.spec import NO_DECISION, Pack
from council.panel.prompts import PersonaPrompts
from council.panel.results import Sample
from council.pipeline import HERE, PANEL_SHARE, Batch, Results, Scores, decide
from council.progress import Counting, Progress
from council.runtime import Council, open_runtime
from council.scanning.preview import checked_subjects
from council.settings import Settings
from council.subjects.subject import Subject
from council.text import read_text


class Expectation(BaseModel, extra="forbid"):
    """The verdict and the personas' sides that a reference subject should get."""

    verdict: str
    in_favour: list[str] = Field([], alias="for")
    against: list[str] = []


class _Line(BaseModel):
    expect: Expectation


class Reference(NamedTuple):
    """A subject with a known answer, on which offsets are measured."""

    subject: Subject
    expected: Expectation


class Separation(NamedTuple):
    """How well one wording tells the reference's subjects apart, with its offset removed."""

    persona: str
    wording: str
    mean_for: int
    mean_against: int
    right: str


def load_reference(pack: Pack) -> list[Reference]:
    file = pack.folder / "reference.jsonl"
    if not file.is_file():
        raise PackError(f"{file} is missing. Write it as the guide to packs describes.")
    subjects = checked_subjects(pack, file, besides="expect.")
    lines = filter(str.strip, read_text(file).split("\n"))
    references = []
    for subject, line in zip(subjects, lines, strict=True):
        where = f"{file}: {subject.place}"
        try:
            expected = _Line.model_validate_json(line).expect
        except ValidationError:
            form = '"expect": {"verdict": "...", "for": [...], "against": [...]}'
            raise PackError(f"{where}: Give it {form}.") from None
        named = [(name, [*pack.personas]) for name in (*expected.in_favour, *expected.against)]
        for name, known in (*named, (expected.verdict, [*pack.verdicts, NO_DECISION])):
            if name not in known:
                raise PackError(f"{where}: Unknown name {name!r}. {suggest(name, known)}")
        if unfit := why_unfit(pack, subject):
            raise PackError(f"{where}: {unfit.reason} Give it more fields.")
        references.append(Reference(subject, expected))
    if missing := pack.verdicts.keys() - {expected.verdict for _, expected in references}:
        raise PackError(f"{file}: No subject expects {', '.join(sorted(missing))}. Add one each.")
    return references


def tune(
    pack: Pack, settings: Settings, progress: Progress, into_pack: bool
) -> tuple[Path, list[Separation]]:
    """Measure each wording's offset, then the judge's on the corrected panels, and save them."""
    references = load_reference(pack)
    samples = max(len(persona.wordings) for persona in pack.personas.values())
    own = settings.model_copy(update={"sampling": "probability", "samples": samples})
    one_run = pack.model_copy(update={"judge": pack.judge.model_copy(update={"runs": 1})})
    with open_runtime(own, progress) as runtime:
        council = runtime.council(one_run, offsets={})
        models, labels = set(council.models.values()), None
        # This repeats if a model fell back to JSON meanwhile, so that no offset mixes two forms.
        while labels != (labels := [model.label for model in models]):
            for model in models:
                model.offsets.clear()
            counting = Counting(progress, "Measuring", (1 + PANEL_SHARE) * len(references))
            separations = _measure(replace(council, advance=counting.advance), references)
    measured: Offsets = {one.label: {FINGERPRINT: one.fingerprint} | one.offsets for one in models}
    file = offset_files(pack, settings.home)[0 if into_pack else 1]
    make_folder(file.parent)
    save_offsets(file, measured)
    return file, separations


def _measure(council: Council, references: list[Reference]) -> list[Separation]:
    pack, batch = council.pack, Batch(1, dict(enumerate(subject for subject, _ in references)))
    for name, scores in zip(pack.personas, HERE.score(council, batch), strict=True):
        _require_none(result.cause for result in scores.values())
        sides = _sides(name, scores, references)
        keys = PersonaPrompts(pack, name, plain=False).question_keys
        for index, question in enumerate(pack.personas[name].wordings):
            readings = {
                question.firmest(in_favour): [samples[index].probabilities for samples in side]
                for in_favour, side in zip((True, False), sides, strict=True)
            }
            council.models[name].offsets[keys[index]] = measure_offset(readings)
    results = decide(council, batch)  # The same answers, now read without their offsets.
    _require_none(None if result.judge_runs else result.reason for result in results.values())
    by_verdict = defaultdict(list)
    for at, (_, expected) in enumerate(references):
        by_verdict[expected.verdict].append(results[at].judge_runs[0].support)
    key = JudgePrompts(pack, plain=False).question_key
    council.models["judge"].offsets[key] = measure_offset(by_verdict)
    return list(_separations(pack, results, references))


def _sides(name: str, scores: Scores, references: list[Reference]) -> list[list[list[Sample]]]:
    """The persona's samples of each subject that it should be for, then of each against."""
    expected = dict(enumerate(one for _, one in references))
    sides = [
        [scores[at].samples for at, one in expected.items() if name in one.in_favour],
        [scores[at].samples for at, one in expected.items() if name in one.against],
    ]
    if not all(side and all(side) for side in sides):
        raise PackError(
            f"reference.jsonl must list {name} under both `for` and `against`, and only on "
            "subjects that fill its slice. Add such subjects."
        )
    return sides


def _separations(pack: Pack, results: Results, references: list[Reference]) -> Iterator[Separation]:
    for seat, (name, persona) in enumerate(pack.personas.items()):
        sides = _sides(name, {at: one.personas[seat] for at, one in results.items()}, references)
        for index, wording in enumerate(persona.wordings):
            high, low = ([one[index].score for one in side] for side in sides)
            right = sum(score > 50 for score in high) + sum(score < 50 for score in low)
            share = f"{right} of {len(high + low)}"
            yield Separation(name, wording.ask, round(fmean(high)), round(fmean(low)), share)


def _require_none(causes: Iterable[str | None]) -> None:
    if cause := next(filter(None, causes), None):
        raise CallError(f"A reference subject was not judged: {cause} Nothing was saved.")
