"""Dealing a scan's subjects out in batches, as fast as its models can take them."""

import contextvars
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import count

from council.panel.results import PersonaResult
from council.progress import Counting
from council.runtime import Council
from council.subjects.subject import Subject

_USUAL_BATCH = 64
_SECONDS_A_BATCH = 5
_FEWEST_AT_ONCE = 2
_MOST_SUBJECTS_AT_ONCE = 2048
_LOOK_EVERY_SECONDS = 0.25


@dataclass(frozen=True)
class Batch:
    """Subjects that go through the steps together, by their positions in the input."""

    number: int
    subjects: Mapping[int, Subject]
    panels: Mapping[int, dict[str, PersonaResult]] = field(default_factory=dict)
    """Each subject's complete panel, once the batch has passed the gate."""


def each_batch(
    council: Council,
    positions: Sequence[int],
    subject_at: Callable[[int], Subject],
    work: Callable[[Council, Batch], object],
    counting: Counting,
) -> None:
    """Call `work` with each batch, several at once. The first error stops them all.

    A further batch begins whenever a server has room and nothing is waiting for it, as when the
    batches under way are down to their last, slow replies. So the pool never waits for one.
    """
    council, models = replace(council, advance=counting.advance), set(council.models.values())
    # Small batches for a slow engine, so that its results are stored every few minutes.
    least = min(_USUAL_BATCH, 4 * sum(model.profile.capacity for model in models))
    running: dict[Future[object], int] = {}
    numbers, taken, began = count(1), 0, time.monotonic()

    def run(number: int, own: Sequence[int]) -> object:
        return work(council, Batch(number, {at: subject_at(at) for at in own}))

    def has_room() -> bool:
        starved = all(model.is_starved for model in models)
        is_within_memory = sum(running.values()) < _MOST_SUBJECTS_AT_ONCE
        return len(running) < _FEWEST_AT_ONCE or (starved and is_within_memory)

    def next_size() -> int:
        """Larger for a fast pool, since each batch costs a dozen of Prefect's tasks."""
        pace = counting.done / max(time.monotonic() - began, _SECONDS_A_BATCH)
        return max(least, min(4 * least, int(pace * _SECONDS_A_BATCH)))

    council.tell_of_offsets()
    counting.advance(0)
    with ThreadPoolExecutor(_MOST_SUBJECTS_AT_ONCE // _USUAL_BATCH, "council-batch") as threads:
        try:
            while taken < len(positions) or running:
                if taken < len(positions) and has_room():
                    own = positions[taken : taken + next_size()]
                    taken += len(own)
                    context = contextvars.copy_context()  # Prefect finds the flow run through it.
                    running[threads.submit(context.run, run, next(numbers), own)] = len(own)
                for batch in wait(running, _LOOK_EVERY_SECONDS, FIRST_COMPLETED).done:
                    del running[batch]
                    batch.result()
        except BaseException:
            council.runtime.loop.stop()
            raise
    counting.advance(counting.total - counting.done)
    council.tell_of_offsets()  # A model may have fallen back to another form of reply meanwhile.
