"""Loading and checking a scan's subjects in parts, so that judging need not wait for the last row."""

import contextvars
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from typing import Self

from council.errors import InputError
from council.panel.reading import ReadingCost, cost_in_words, reading_cost
from council.scanning.checkpoint import Checkpoint
from council.scanning.job import ScanJob
from council.subjects.dataset import Dataset
from council.subjects.subject import Subject

# Checking a part takes most of a second however small it is, so the later ones are larger.
_FIRST_PART, _LATER_PARTS = 1000, 5000


class Intake:
    """Takes an input's rows into the checkpoint. No subject is handed out before it is checked."""

    def __init__(self, job: ScanJob, dataset: Dataset, checkpoint: Checkpoint) -> None:
        self._job = job
        self._checkpoint = checkpoint
        self._name, self._count = dataset.name, dataset.count
        self._unloaded = dataset.subjects(checkpoint.state.started_at)
        self._later: dict[range, Future[None]] = {}

    def load(self, part: range) -> None:
        self._checkpoint.add_subjects((position, self._next_subject()) for position in part)

    def check(self, part: range) -> int:
        """Mark the rows that fail the pack's data checks, and return how many do."""
        from council.subjects.checks import find_rejections  # It takes seconds to import.

        pack, runtime, costs = self._job.pack, self._job.runtime, dict[int, ReadingCost]()

        def costed(position: int) -> Subject:
            if cost := reading_cost(pack, subject := self._checkpoint.subject(position)):
                costs[position] = cost
            return subject

        found = find_rejections(map(costed, part), pack, runtime.settings.max_subject_characters)
        causes = {part[row]: cause for row, cause in found.items()}
        self._checkpoint.reject(causes)
        if read := [cost for position, cost in costs.items() if position not in causes]:
            runtime.progress.note(cost_in_words(read))
        if self._count in part:
            self._checkpoint.state.checked = True
            self._checkpoint.save()
        return len(causes)

    @contextmanager
    def running(self, *steps: Callable[[Self, range], object]) -> Iterator[None]:
        """The first part goes through the steps now, and the others while the block runs."""
        starts = (1, *range(1 + _FIRST_PART, self._count + 1, _LATER_PARTS), self._count + 1)
        first, *others = (range(*ends) for ends in pairwise(starts))

        def take(part: range, before: Future[None] | None = None) -> None:
            if before:
                before.result()  # After a failure, the input's next rows are not this part's.
            for step in () if self._checkpoint.state.checked else steps:
                step(self, part)

        take(first)
        thread, last = ThreadPoolExecutor(1, "council-intake"), None
        try:
            for part in others:
                context = contextvars.copy_context()  # Prefect finds the flow run through it.
                last = self._later[part] = thread.submit(context.run, take, part, last)
            yield
            if last:
                last.result()
        finally:
            thread.shutdown(cancel_futures=True)
            self._unloaded.close()

    def subject(self, position: int) -> Subject:
        for part, taken in self._later.items():
            if position in part:
                taken.result()
        return self._checkpoint.subject(position)

    def _next_subject(self) -> Subject:
        if subject := next(self._unloaded, None):
            return subject
        raise InputError(f"{self._name} got shorter while it was read. Scan it again.")
