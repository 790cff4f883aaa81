"""Reporting to Prefect's server from a thread of its own, so that no model call waits for it."""

import contextvars
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx


@contextmanager
def ticking(
    report: Callable[[], object], seconds: float, last_wait: float | None
) -> Iterator[None]:
    """Call `report` every so many seconds, and once more at the end, which waits `last_wait` for it."""
    over = threading.Event()

    def keep_up() -> None:
        last = False
        while not last:
            last = over.wait(seconds)
            with suppress(httpx.HTTPError):  # The tasks report a server that is gone.
                report()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(keep_up,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(last_wait)
