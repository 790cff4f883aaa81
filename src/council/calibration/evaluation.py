"""A labelled file through the council and through single prompts, on the same model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import NamedTuple, Self

from pydantic import Field

from council.calibration.baselines import Baselines
from council.calibration.labelled import Labelled, read_labelled, with_labels
from council.calibration.labels import LabelRule
from council.calibration.masking import masked
from council.errors import CallError
from council.inference.loop import gather
from council.inference.model import Generated, Model, ServerLease, WrapperModel
from council.inference.requests import Call, ModelRequest, ModelResponse, Usage
from council.judging.results import Decision
from council.learning.statement import Statement
from council.packs.spec import Pack
from council.pipeline import decide
from council.progress import Counting, Progress
from council.runtime import Council, Runtime, open_runtime
from council.scanning.batches import Batch, each_batch
from council.settings import Settings
from council.subjects.dataset import ReadOptions
from council.subjects.sources import Input
from council.subjects.subject import Subject

COUNCIL, AVERAGE = "council", "persona average"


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
    verdict: str | None = None

    @classmethod
    def of(cls, pack: Pack, decision: Decision) -> Self:
        side = pack.verdicts[decision.verdict].favourable if decision.verdict else None
        return cls(
            decision.p_favourable, side, decision.verdict or decision.status, decision.verdict
        )

    @classmethod
    def plain(cls, score: float | None) -> Self:
        favourable = None if score is None or score == 0.5 else score > 0.5
        return cls(score, favourable, str(favourable))


@dataclass
class Run:
    """One pass over the subjects: every method's predictions, and what they cost."""

    predictions: dict[str, dict[int, Prediction]] = field(default_factory=dict)
    """By method, then by the subject's index."""
    tokens: dict[str, Counter[str]] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    statements: dict[int, Statement] = field(default_factory=dict)

    def add(self, method: str, index: int, prediction: Prediction) -> None:
        self.predictions.setdefault(method, {})[index] = prediction

    def add_statement(self, pack: Pack, index: int, statement: Statement) -> None:
        self.statements[index] = statement
        self.add(COUNCIL, index, Prediction.of(pack, statement.unfitted(pack)))
        medians = list(map(median, statement.scores.values()))
        self.add(AVERAGE, index, Prediction.plain(fmean(medians) / 100 if medians else None))

    def rename(self, old: str, new: str) -> None:
        self.predictions = {
            new if name == old else name: own for name, own in self.predictions.items()
        }
        self.tokens = {new if name == old else name: own for name, own in self.tokens.items()}


class Evaluation(NamedTuple):
    """The labelled subjects, with the runs of every method on them."""

    rows: list[Labelled]
    first: Run
    repeat: Run

    @property
    def left_out(self) -> dict[str, str]:
        """Why a method failed on a subject, by its id."""
        failures = sorted((self.repeat.failures | self.first.failures).items())
        return {self.rows[index].subject.id: cause for index, cause in failures}


def evaluate_labelled(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: EvalOptions,
    settings: Settings,
    progress: Progress,
    models: Sequence[Model] | None = None,
) -> Evaluation:
    rows = with_labels(read_labelled(data, pack, rule, options, settings, progress), progress)
    with open_runtime(settings, progress, models) as runtime:
        return run_methods(runtime, pack, options, rows, progress)


def run_methods(
    runtime: Runtime | None,
    pack: Pack,
    options: EvalOptions,
    rows: list[Labelled],
    progress: Progress,
    singly: bool = True,
    fitted: bool = False,
) -> Evaluation:
    """Each row that lacks a statement is judged, and gets one. That needs a `runtime`."""
    evaluation = Evaluation(rows, Run(), Run())
    for index, row in enumerate(rows):
        if row.statement:
            evaluation.first.add_statement(pack, index, row.statement)
    if not runtime:
        return evaluation
    mask = options.mask
    if mask is None and (mask := any(spec.identifying for spec in pack.fields.values())):
        progress.note("Names and dates are hidden from the model. --no-mask shows them.")
    subjects = [masked(row.subject, pack) if mask else row.subject for row in rows]
    for turn, count in enumerate((len(rows), options.repeats)):
        # A repeat takes another seed, and so other draws, persona orders and stored answers.
        seed = runtime.settings.seed + turn
        council = runtime.council(pack, explain=options.explain, seed=seed, fitted=fitted)
        run = evaluation.repeat if turn else evaluation.first
        _Runner(council, options, run, singly).run(
            subjects[:count], "Repeating" if turn else "Evaluating"
        )
    for index, statement in evaluation.first.statements.items():
        rows[index].statement = statement
    for subject_id, cause in evaluation.left_out.items():
        progress.warn(f"Left out {subject_id}: {cause}")
    return evaluation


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
    def __init__(self, council: Council, options: EvalOptions, run: Run, singly: bool) -> None:
        self._council, self._run = council, run
        self._baselines = Baselines(
            council.pack, options.question, council.samples, options.sampled
        )
        if not singly:
            self._baselines.methods.clear()
        self._calls: dict[str, dict[object, Call]] = {
            name: {} for name in (COUNCIL, *self._baselines.methods)
        }
        self._single = self._council.models["judge"].wrapped
        for model in set(self._council.models.values()):
            model.wrapped = _Metered(model.wrapped, self._calls[COUNCIL])

    def run(self, subjects: Sequence[Subject], activity: str) -> None:
        counting = Counting(self._council.runtime.progress, activity, len(subjects))
        each_batch(
            self._council, range(len(subjects)), subjects.__getitem__, self._measure, counting
        )
        for name, calls in self._calls.items():
            counts = {
                kind: sum(getattr(call, kind) for call in calls.values())
                for kind in Usage.model_fields
            }
            self._run.tokens[name] = Counter(counts)

    def _measure(self, council: Council, batch: Batch) -> None:
        new = {at: one for at, one in batch.subjects.items() if at not in self._run.statements}
        council.advance(len(batch.subjects) - len(new))
        for index, result in decide(council, Batch(batch.number, new)).items():
            if result.status in ("incomplete", "rejected"):
                self._run.failures[index] = result.reason or result.status
            else:
                self._run.add_statement(council.pack, index, Statement.of(result))
        sound = [index for index in batch.subjects if index not in self._run.failures]
        for name in self._baselines.methods:  # One after another, so that each keeps its prefix.
            council.runtime.run(gather(self._ask_singly(name, batch, index) for index in sound))

    async def _ask_singly(self, name: str, batch: Batch, index: int) -> None:
        model = _Metered(self._single, self._calls[name])
        with ServerLease((batch.number, -2, index), name) as lease:
            try:
                score = await self._baselines.methods[name](model, batch.subjects[index], lease)
            except CallError as error:
                self._run.failures[index] = f"{name} failed: {error}."
                return
        if score is not None:  # Otherwise the report has no row for this method.
            self._run.add(name, index, Prediction.plain(score))
