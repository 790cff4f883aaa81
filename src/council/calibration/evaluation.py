"""A labelled file through the council and through single prompts, on the same model."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from statistics import fmean
from typing import NamedTuple

from council.calibration.baselines import Baselines
from council.calibration.labels import LabelRule
from council.calibration.masking import masked
from council.errors import CallError, InputError
from council.inference.client import Conversation, ProbabilitiesUnavailableError
from council.inference.loop import side_by_side
from council.packs.spec import Pack, column_key
from council.progress import Counting, Progress
from council.scanning.batches import run_in_batches
from council.scanning.sitting import Case, Council
from council.scanning.trial import Trial, open_trial
from council.settings import Settings
from council.subjects.source import Input, ReadOptions, Source
from council.subjects.subject import Subject, undated

COUNCIL, AVERAGE = "council", "persona average"
_LABEL = "eval_label"


class EvalOptions(ReadOptions, frozen=True):
    explain: bool = False
    mask: bool | None = None
    """By default, if the pack has names to hide: a model may remember how a subject turned out."""
    question: str | None = None
    repeats: int = 0
    sampled: bool = True


class Reading(NamedTuple):
    score: float | None
    """From 0 to 1, higher for favourable. None if the council had too little data."""
    favourable: bool | None
    """What the method commits to. None if it abstains."""
    answer: str
    """What must stay the same in a repeat."""


@dataclass
class Run:
    readings: dict[str, dict[int, Reading]] = field(default_factory=dict)
    """By method, then by the subject's index."""
    tokens: dict[str, Counter[str] | None] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def add(self, method: str, index: int, reading: Reading) -> None:
        self.readings.setdefault(method, {})[index] = reading


class Evaluation(NamedTuple):
    subjects: list[Subject]
    identities: list[str]
    """The same for all rows of one subject."""
    truth: list[bool]
    first: Run
    repeat: Run


def evaluate_labelled(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: EvalOptions,
    settings: Settings,
    progress: Progress,
) -> Evaluation:
    subjects, truth = _read_labelled(data, pack, rule, options, settings, progress)
    with open_trial(pack, settings, progress) as trial:
        first = _Runner(trial, pack, options, progress, repeat=False).run(subjects)
        repeat = _Runner(trial, pack, options, progress, repeat=True).run(
            subjects[: options.repeats]
        )
    identities = [undated(subject.id, subject.as_of) for subject in subjects]
    return Evaluation(subjects, identities, truth, first, repeat)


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
        source = Source(data, pack, options, stack, {_LABEL: rule.field})
        subjects = list(source.subjects(datetime.now(UTC)))
    for note in source.notes():
        progress.note(note)
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    labels = [subject.fields.pop(_LABEL, None) for subject in subjects]
    rule = rule.in_unit_of(source, _LABEL)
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


class _Runner:
    def __init__(
        self, trial: Trial, pack: Pack, options: EvalOptions, progress: Progress, repeat: bool
    ) -> None:
        """A repeat takes another seed, and so other draws, persona orders and stored answers."""
        samples = trial.settings.samples or pack.samples
        self._trial = trial
        self._counting = Counting(progress, "Repeating" if repeat else "Evaluating")
        self._baselines = Baselines(pack, options.question, samples, options.sampled)
        self._clients = {name: trial.client(repeat) for name in (COUNCIL, *self._baselines.methods)}
        for name, client in self._clients.items():
            client.sampling = client.sampling if name == COUNCIL else None
        self._council = Council(
            pack,
            trial.models,
            self._clients[COUNCIL],
            samples,
            options.explain,
            self._counting.advance,
        )
        self._run = Run(tokens={name: client.needed for name, client in self._clients.items()})

    def run(self, subjects: Sequence[Subject]) -> Run:
        self._counting.total = len(subjects)

        def batch(_: int, indexes: Sequence[int]) -> None:
            self._trial.loop.run(self._hear([Case(index, subjects[index]) for index in indexes]))

        pools = set(self._trial.models.values())
        run_in_batches(range(len(subjects)), pools, batch, self._trial.loop.stop)
        return self._run

    async def _hear(self, cases: list[Case]) -> None:
        await self._council.hear(cases)
        for case in cases:
            self._record_council(case)
        sound = [case for case in cases if case.position not in self._run.failures]
        for name in self._baselines.methods:  # One after another, so that each keeps its prefix.
            await side_by_side(self._ask_singly(name, case, cases[0].position) for case in sound)

    def _record_council(self, case: Case) -> None:
        assert case.judgement is not None
        outcome = case.judgement.outcome
        if outcome.status in ("incomplete", "rejected"):
            self._run.failures[case.position] = outcome.reason or outcome.status
            return
        answer = outcome.verdict or outcome.status
        self._run.add(
            COUNCIL, case.position, Reading(outcome.p_favourable, outcome.judge_favourable, answer)
        )
        medians = [result.median for result in case.panel.values() if result.median is not None]
        self._run.add(AVERAGE, case.position, _plain(fmean(medians) / 100 if medians else None))

    async def _ask_singly(self, name: str, case: Case, batch: int) -> None:
        client, model = self._clients[name], self._trial.models["judge"]
        with Conversation(client, model, (batch, -2, case.position), name) as talk:
            try:
                score = await self._baselines.methods[name](talk, case.subject)
                self._run.add(name, case.position, _plain(score))
            except ProbabilitiesUnavailableError:
                return  # The report then has no row for this method.
            except CallError as error:
                self._run.failures[case.position] = f"{name} failed: {error}."


def _plain(score: float | None) -> Reading:
    favourable = None if score is None or score == 0.5 else score > 0.5
    return Reading(score, favourable, str(favourable))
