"""A council at work on numbered subjects, batch by batch. Its steps can be Prefect's tasks."""

import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, TypeVar

from council.errors import CouncilError
from council.inference.answers import AnswerStore
from council.inference.client import Client
from council.inference.loop import IoLoop, until
from council.inference.offsets import Offsets
from council.inference.probing import identify
from council.inference.seating import open_models
from council.interpreter import tuned_for_scanning
from council.judging.judge import Judgement
from council.judging.results import Outcome, Result
from council.packs.spec import Pack
from council.progress import Counting, Progress
from council.scanning.batches import run_in_batches
from council.scanning.method import Method
from council.scanning.offset_notices import tell_of_offsets
from council.scanning.sitting import Case, Council, why_unfit
from council.settings import Settings
from council.subjects.subject import Subject

T = TypeVar("T")

UNREACHED = Outcome(status="incomplete", reason="The finish-by time came before it was judged.")


class Heard(NamedTuple):
    position: int
    subject: Subject
    result: Result


class Docket(Protocol):
    """Where a hearing's subjects come from and its results go: a scan, or one shard of it."""

    id: str
    fresh: bool
    spent: Counter[str]
    deadline: datetime | None

    def subject(self, position: int) -> Subject: ...
    def settle(self, method: Method) -> None: ...
    def record(self, heard: list[Heard]) -> None: ...


def is_late(docket: Docket) -> bool:
    return docket.deadline is not None and docket.deadline <= datetime.now(UTC)


class Hearing:
    def __init__(
        self,
        pack: Pack,
        offsets: Offsets,
        explain: bool,
        settings: Settings,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        stack.enter_context(tuned_for_scanning())
        self.pack = pack
        self.loop = IoLoop()
        self.models = open_models(settings, progress, self.loop, stack)
        self.seated = self.models.seat_pack(pack, offsets, progress)
        self.method: Method | None = None
        self._explain = explain
        self._progress = progress
        self.counting = Counting(progress, "Judging")
        self._settings = settings
        self._stack = stack
        self._turn = threading.Lock()
        self._batches: dict[int, list[Case]] = {}
        self._judging: dict[int, Callable[[], list[str] | None]] = {}

    def take_up(self, docket: Docket) -> None:
        settings = self._settings
        answers = AnswerStore(settings.home, docket.id, docket.fresh, settings.answer_store_mb)
        self._stack.callback(answers.close)
        self._stack.callback(self.loop.stop)
        answers.trim()
        client = Client(answers, settings.seed, settings.sampling, docket.spent)
        self._docket = docket
        self._council = Council(
            self.pack,
            self.seated,
            client,
            settings.samples or self.pack.samples,
            self._explain,
            self.counting.advance,
        )

    def identify(self) -> None:
        """Probe the models, and tell the docket how they judge."""
        self._start(lambda: identify(self._council.client, self.models.pools.values()))()
        self._settle()

    def _settle(self) -> None:
        """Again before each batch is stored, since a model may fall back to another form."""
        council = self._council
        if any(model.fingerprint is None for model in self.seated.values()):
            return
        with self._turn:
            method = Method.of(
                self.pack, self.seated, council.client, council.samples, council.explain
            )
            if method != self.method:
                self.method = method
                self._docket.settle(method)
                tell_of_offsets(self.pack, self.seated, council.client, self._progress)

    def each_batch(self, positions: Sequence[int], work: Callable[[int], object]) -> None:
        """Call `work` with the number of each batch, several at once."""
        self.counting.total = len(positions)
        self.counting.advance(0)
        if not all(why_unfit(self._docket.subject(at), self.pack) for at in positions):
            self.identify()

        def run(number: int, own: Sequence[int]) -> None:
            self._batches[number] = [Case(at, self._docket.subject(at)) for at in own]
            (self.store if is_late(self._docket) else work)(number)

        try:
            run_in_batches(positions, set(self.seated.values()), run, self.loop.stop)
        except BaseException:
            cut_off = [case for cases in self._batches.values() for case in cases]
            with suppress(CouncilError):  # A full disk must not hide the first error.
                if judged := [case for case in cut_off if case.judgement and case.judgement.runs]:
                    self._record(judged)
            raise

    def consult(self, persona_id: str, batch: int) -> list[str]:
        return self._start(lambda: self._council.consult(persona_id, self._batches[batch]))() or []

    def gate(self, batch: int) -> int:
        """Returns how many subjects may go to the judge.

        The judge begins at once, since a busy Prefect server can take seconds to open its subflow.
        """
        if passed := self._council.gate(self._batches[batch]):
            self._judging[batch] = self._start_judge(batch)
        return len(passed)

    def judge(self, batch: int) -> list[str]:
        """Wait for the judge's first round or, called again, hold another."""
        return (self._judging.pop(batch, None) or self._start_judge(batch))() or []

    def hear(self, batch: int) -> None:
        """Every step, for callers that have no Prefect."""
        self._start(lambda: self._council.hear(self._batches[batch]))()
        self.store(batch)

    def store(self, batch: int) -> None:
        cases = self._batches.pop(batch)
        for case in cases:
            if len(case.panel) < len(self.pack.personas):  # The gate saw a panel that was cut off.
                case.judgement = None
        self._record(cases)

    def _record(self, cases: list[Case]) -> None:
        self._settle()
        self._docket.record([heard(self._docket.id, self.pack, case, UNREACHED) for case in cases])

    def _start_judge(self, batch: int) -> Callable[[], list[str] | None]:
        return self._start(lambda: self._council.judge(self._batches[batch]))

    def _start(self, step: Callable[[], Awaitable[T]]) -> Callable[[], T | None]:
        """Returns a wait for the step's result, which is None if the finish-by time cut it off."""

        async def bounded() -> T | None:
            with suppress(TimeoutError):
                async with until(self._docket.deadline):
                    return await step()
            return None

        return self.loop.start(bounded())


def heard(scan_id: str, pack: Pack, case: Case, if_unjudged: Outcome) -> Heard:
    outcome, runs, _ = case.judgement or Judgement(why_unfit(case.subject, pack) or if_unjudged)
    result = Result(
        **dict(outcome),
        scan_id=scan_id,
        subject_id=case.subject.id,
        as_of=case.subject.as_of,
        snapshot=case.subject.snapshot,
        personas=list(case.panel.values()),
        tensions=case.tensions,
        judge_runs=list(runs),
    )
    return Heard(case.position, case.subject, result)
