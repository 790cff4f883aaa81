"""Working through subjects in batches that overlap, so that the pool never waits for one."""

import contextvars
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from council.inference.pool import ModelPool

_LARGEST = 64
_FEWEST_AT_ONCE = 2
_MOST_AT_ONCE = 48
_LOOK_EVERY_SECONDS = 0.25


def run_in_batches(
    positions: Sequence[int],
    pools: Collection[ModelPool],
    work: Callable[[int, Sequence[int]], None],
    stop: Callable[[], None],
) -> None:
    """Call `work` with each batch's number and positions. On an error, `stop` ends the others.

    A further batch begins whenever a server has room and nothing is waiting for it, as when the
    batches under way are down to their last, slow replies.
    """
    # Small batches for a slow engine, so that its results are stored every few minutes.
    size = min(_LARGEST, 4 * sum(pool.capacity for pool in pools))
    waiting = deque(
        enumerate((positions[at : at + size] for at in range(0, len(positions), size)), 1)
    )
    running: set[Future[None]] = set()
    with ThreadPoolExecutor(_MOST_AT_ONCE, "council-batch") as threads:
        try:
            while waiting or running:
                starved = all(pool.router.is_starved for pool in pools)
                if waiting and len(running) < (_MOST_AT_ONCE if starved else _FEWEST_AT_ONCE):
                    number, own = waiting.popleft()
                    context = contextvars.copy_context()  # Prefect finds the flow run through it.
                    running.add(threads.submit(context.run, work, number, own))
                done, running = wait(running, _LOOK_EVERY_SECONDS, FIRST_COMPLETED)
                for batch in done:
                    batch.result()
        except BaseException:
            stop()
            raise
