"""A labelled file through the council and through single prompts, on the same model."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import fmean
from typing import NamedTuple

from pydantic import Field

from council.calibration.baselines import Baselines
from council.calibration.labels import LabelRule
from council.calibration.masking import masked
from council.errors import CallError, InputError
from council.inference.loop import gather
from council.inference.model import Generated, Model, ServerLease, WrapperModel
from council.inference.requests import Call, ModelRequest, ModelResponse, Usage
from council.judging.results import Result
from council.packs.spec import Pack, column_key
from council.pipeline import Batch, decide, each_batch
from council.progress import Counting, Progress
from council.runtime import Council, Runtime, open_runtime
from council.settings import Settings
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.sources import Input
from council.subjects.subject import Subject, undated

COUNCIL, AVERAGE = "council", "persona average"
_LABEL = "eval_label"


class EvalOptions(ReadOptions, frozen=True):
    """How `council eval` reads a labelled file and runs each method on it."""

    explain: bool = True
    mask: bool | None = None
    """By default, if the pack has names to hide: a model may remember how a subject turned out."""
    question: str | None = None
    repeats: int = Field(20, ge=0)
    sampled: bool = True


class Prediction(NamedTuple):
    """What one method said of one subject."""

    score: float | None
    """From 0 to 1, higher for favourable. None if the council had too little data."""
    favourable: bool | None
    """What the method commits to. None if it abstains."""
    answer: str
    """What must stay the same in a repeat."""


@dataclass
class Run:
    """One pass over the subjects: every method's predictions, and what they cost."""

    predictions: dict[str, dict[int, Prediction]] = field(default_factory=dict)
    """By method, then by the subject's index."""
    tokens: dict[str, Counter[str]] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def add(self, method: str, index: int, prediction: Prediction) -> None:
        self.predictions.setdefault(method, {})[index] = prediction


class Evaluation(NamedTuple):
    """The labelled subjects, with the runs of every method on them."""

    subjects: list[Subject]
    identities: list[str]
    """The same for all rows of one subject."""
    truth: list[bool]
    first: Run
    repeat: Run

    @property
    def left_out(self) -> dict[str, str]:
        """Why a method failed on a subject, by its id."""
        failures = sorted((self.repeat.failures | self.first.failures).items())
        return {self.subjects[index].id: cause for index, cause in failures}


def evaluate_labelled(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: EvalOptions,
    settings: Settings,
    progress: Progress,
    models: Sequence[Model] | None = None,
) -> Evaluation:
    subjects, truth = _read_labelled(data, pack, rule, options, settings, progress)
    with open_runtime(settings, progress, models) as runtime:
        first = _Runner(runtime, pack, options, repeat=False).run(subjects)
        repeat = _Runner(runtime, pack, options, repeat=True).run(subjects[: options.repeats])
    identities = [undated(subject.id, subject.as_of) for subject in subjects]
    evaluation = Evaluation(subjects, identities, truth, first, repeat)
    for subject_id, cause in evaluation.left_out.items():
        progress.warn(f"Left out {subject_id}: {cause}")
    return evaluation


def _read_labelled(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: EvalOptions,
    settings: Settings,
    progress: Progress,
) -> tuple[list[Subject], list[bool]]:
    """The label is read as a field of its own, and taken out before any prompt is made."""
    if column_key(rule.column) in map(column_key, options.map.values()):
        raise InputError(
            f"{rule.column} is the label, so no model may see it. Take it out of --map."
        )
    options = options.model_copy(update={"map": options.map | {_LABEL: rule.column}})
    with ExitStack() as stack:
        dataset = Dataset(data, pack, options, stack, {_LABEL: rule.field})
        subjects = list(dataset.subjects(datetime.now(UTC)))
    for note in dataset.notes():
        progress.note(note)
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    labels = [subject.fields.pop(_LABEL, None) for subject in subjects]
    rule = rule.in_unit_of(dataset, _LABEL)
    rule.require_known(labels)
    for index, cause in find_rejections(subjects, pack, settings.max_subject_characters).items():
        subjects[index].rejection = cause
    mask = options.mask
    if mask is None and (mask := any(spec.identifying for spec in pack.fields.values())):
        progress.note("Names and dates are hidden from the model. --no-mask shows them.")
    known = [
        (masked(subject, pack) if mask else subject, favourable)
        for subject, label in zip(subjects, labels, strict=True)
        if (favourable := rule.is_favourable(label)) is not None
    ]
    if len(known) < len(subjects):
        progress.note(f"{len(subjects) - len(known):,} rows have no usable label, and were left.")
    if len({favourable for _, favourable in known}) < 2:
        raise InputError(
            "The rows need both favourable and unfavourable labels. Check --favourable, raise "
            "--limit, or shuffle a file that is sorted by label."
        )
    return [subject for subject, _ in known], [favourable for _, favourable in known]


class _Metered(WrapperModel):
    """Notes the call behind each response that is used, whoever paid for it."""

    def __init__(self, wrapped: Model, calls: dict[object, Call]) -> None:
        super().__init__(wrapped)
        self._calls = calls

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        generated = await self.wrapped.generate(requests, lease)
        for request, one in zip(requests, generated, strict=True):
            # Calls are keyed, so that a step's retry does not count twice.
            if isinstance(one, ModelResponse):
                self._calls[lease and lease.priority, request.key, request.sample] = one.call
        return generated


class _Runner:
    def __init__(self, runtime: Runtime, pack: Pack, options: EvalOptions, repeat: bool) -> None:
        """A repeat takes another seed, and so other draws, persona orders and stored answers."""
        self._council = runtime.council(
            pack, explain=options.explain, seed=runtime.settings.seed + repeat
        )
        self._counting = Counting(runtime.progress, "Repeating" if repeat else "Evaluating")
        self._baselines = Baselines(pack, options.question, self._council.samples, options.sampled)
        self._calls: dict[str, dict[object, Call]] = {
            name: {} for name in (COUNCIL, *self._baselines.methods)
        }
        self._single = self._council.models["judge"].wrapped
        for model in set(self._council.models.values()):
            model.wrapped = _Metered(model.wrapped, self._calls[COUNCIL])
        self._run = Run()

    def run(self, subjects: Sequence[Subject]) -> Run:
        self._counting.total = len(subjects)
        each_batch(
            self._council, range(len(subjects)), subjects.__getitem__, self._measure, self._counting
        )
        for name, calls in self._calls.items():
            counts = {
                kind: sum(getattr(call, kind) for call in calls.values())
                for kind in Usage.model_fields
            }
            self._run.tokens[name] = Counter(counts)
        return self._run

    def _measure(self, council: Council, batch: Batch) -> None:
        for index, result in decide(council, batch).items():
            self._record_council(index, result)
        sound = [index for index in batch.subjects if index not in self._run.failures]
        for name in self._baselines.methods:  # One after another, so that each keeps its prefix.
            council.runtime.run(gather(self._ask_singly(name, batch, index) for index in sound))

    def _record_council(self, index: int, result: Result) -> None:
        if result.status in ("incomplete", "rejected"):
            self._run.failures[index] = result.reason or result.status
            return
        answer = result.verdict or result.status
        self._run.add(
            COUNCIL, index, Prediction(result.p_favourable, result.judge_favourable, answer)
        )
        medians = [one.median for one in result.personas if one.median is not None]
        self._run.add(AVERAGE, index, _plain(fmean(medians) / 100 if medians else None))

    async def _ask_singly(self, name: str, batch: Batch, index: int) -> None:
        model = _Metered(self._single, self._calls[name])
        with ServerLease((batch.number, -2, index), name) as lease:
            try:
                score = await self._baselines.methods[name](model, batch.subjects[index], lease)
            except CallError as error:
                self._run.failures[index] = f"{name} failed: {error}."
                return
        if score is not None:  # Otherwise the report has no row for this method.
            self._run.add(name, index, _plain(score))


def _plain(score: float | None) -> Prediction:
    favourable = None if score is None or score == 0.5 else score > 0.5
    return Prediction(score, favourable, str(favourable))
