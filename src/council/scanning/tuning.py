"""Measuring a model's offsets on a pack's reference subjects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from council.errors import CallError, PackError, suggest
from council.files import make_folder
from council.inference.client import Client
from council.inference.offsets import (
    FINGERPRINT,
    Offsets,
    measure_offset,
    offset_files,
    save_offsets,
)
from council.inference.pool import ModelPool
from council.judging.prompts import Bench
from council.packs.spec import NO_DECISION, Pack
from council.panel.prompts import PersonaPrompts
from council.panel.results import Sample
from council.progress import Counting, Progress
from council.scanning.preview import checked_subjects
from council.scanning.sitting import PANEL_SHARE, Case, Council, in_rounds, why_unfit
from council.scanning.trial import open_trial
from council.settings import Settings
from council.text import read_text


class Expectation(BaseModel, extra="forbid"):
    verdict: str
    in_favour: list[str] = Field([], alias="for")
    against: list[str] = []


class _Line(BaseModel):
    expect: Expectation


class Reference(NamedTuple):
    case: Case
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
    for position, (subject, line) in enumerate(zip(subjects, lines, strict=True), 1):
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
        if unfit := why_unfit(subject, pack):
            raise PackError(f"{where}: {unfit.reason} Give it more fields.")
        references.append(Reference(Case(position, subject), expected))
    if missing := pack.verdicts.keys() - {expected.verdict for _, expected in references}:
        raise PackError(f"{file}: No subject expects {', '.join(sorted(missing))}. Add one each.")
    return references


def tune(
    pack: Pack, settings: Settings, progress: Progress, into_pack: bool
) -> tuple[Path, list[Separation]]:
    """Measure each wording's offset, then the judge's on the corrected panels, and save them."""
    references = load_reference(pack)
    own = settings.model_copy(update={"sampling": "probability"})
    with open_trial(pack, own, progress, tuning=True) as trial:
        models, labels = set(trial.models.values()), None
        # Again if a model fell back to JSON meanwhile, or its offsets would mix two forms.
        while labels != (labels := [model.label for model in models]):
            for model in models:
                model.measured = {model.label: {FINGERPRINT: model.fingerprint or {}}}
            tuner = _Tuner(pack, trial.models, trial.client(), references, progress)
            separations = trial.loop.run(tuner.run())
    measured: Offsets = {model.label: model.offsets for model in models}
    file = offset_files(pack, settings.home)[0 if into_pack else 1]
    make_folder(file.parent)
    save_offsets(file, measured)
    return file, separations


class _Tuner:
    def __init__(
        self,
        pack: Pack,
        models: dict[str, ModelPool],
        client: Client,
        references: list[Reference],
        progress: Progress,
    ) -> None:
        self._pack = pack.model_copy(update={"judge": pack.judge.model_copy(update={"runs": 1})})
        self._references = references
        counting = Counting(progress, "Measuring", (1 + PANEL_SHARE) * len(references))
        samples = max(len(persona.wordings) for persona in pack.personas.values())
        self._council = Council(self._pack, models, client, samples, False, counting.advance)

    async def run(self) -> list[Separation]:
        cases = await self._consult()
        for name in self._pack.personas:
            self._measure_persona(name, cases)
        cases = await self._consult()  # The same answers, now read without their offsets.
        await self._measure_judge(cases)
        return [one for name in self._pack.personas for one in self._separations(name, cases)]

    async def _consult(self) -> list[Case]:
        cases = [Case(case.position, case.subject) for case, _ in self._references]
        await in_rounds(lambda: self._council.consult_all(cases))
        self._require_none(result.cause for case in cases for result in case.panel.values())
        return cases

    def _sides(self, name: str, cases: list[Case]) -> list[list[list[Sample]]]:
        """The persona's samples of each subject that it should be for, then of each against."""
        pairs = list(zip(cases, (expected for _, expected in self._references), strict=True))
        sides = [
            [case.panel[name].samples for case, expected in pairs if name in expected.in_favour],
            [case.panel[name].samples for case, expected in pairs if name in expected.against],
        ]
        if not all(side and all(side) for side in sides):
            raise PackError(
                f"reference.jsonl must list {name} under both `for` and `against`, and only on "
                "subjects that fill its slice. Add such subjects."
            )
        return sides

    def _separations(self, name: str, cases: list[Case]) -> Iterator[Separation]:
        for index, wording in enumerate(self._pack.personas[name].wordings):
            high, low = ([one[index].score for one in side] for side in self._sides(name, cases))
            right = sum(score > 50 for score in high) + sum(score < 50 for score in low)
            share = f"{right} of {len(high + low)}"
            yield Separation(name, wording.ask, round(fmean(high)), round(fmean(low)), share)

    def _measure_persona(self, name: str, cases: list[Case]) -> None:
        sides = self._sides(name, cases)
        prompts = PersonaPrompts(self._pack, name, [])
        for index in range(len(self._pack.personas[name].wordings)):
            question, ask = prompts.wording(index)
            readings = {
                question.firmest(in_favour): [samples[index].probabilities for samples in side]
                for in_favour, side in zip((True, False), sides, strict=True)
            }
            self._council.models[name].offsets[ask.question_key] = measure_offset(readings)

    async def _measure_judge(self, cases: list[Case]) -> None:
        passed = self._council.gate(cases)
        await in_rounds(lambda: self._council.judge(passed))
        by_verdict = defaultdict(list)
        for case, (_, expected) in zip(cases, self._references, strict=True):
            assert case.judgement is not None
            self._require_none([None if case.judgement.runs else case.judgement.outcome.reason])
            by_verdict[expected.verdict].append(case.judgement.runs[0].support)
        key = Bench(self._pack).question_key
        self._council.models["judge"].offsets[key] = measure_offset(by_verdict)

    def _require_none(self, causes: Iterable[str | None]) -> None:
        if cause := next(filter(None, causes), None):
            raise CallError(f"A reference subject was not judged: {cause} Nothing was saved.")
