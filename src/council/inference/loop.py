"""One event loop for all model calls.

Prefect gives each task a thread, and notebooks already run a loop. Connections and the pool's
state belong to one loop, so every caller hands its work to this one.
"""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine, Iterable
from concurrent.futures import CancelledError
from datetime import UTC, datetime
from typing import Any

from council.errors import ScanStoppedError

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop


class EventLoopThread:
    """An event loop on a thread of its own."""

    def __init__(self) -> None:
        self._loop = new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="council-io", daemon=True
        )
        self._thread.start()
        self._lock = threading.Lock()
        self._stopped = False

    def run[T](self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` on the loop and wait for it, from any other thread."""
        with self._lock:
            if self._stopped:
                work.close()
                raise ScanStoppedError("The scan was stopped.")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except CancelledError:
            raise ScanStoppedError("The scan was stopped.") from None

    def stop(self) -> None:
        """Cancel all work and refuse more. Those who wait get ScanStoppedError."""
        with self._lock:
            if not self._stopped:
                self._stopped = True
                asyncio.run_coroutine_threadsafe(_cancel_others(), self._loop).result()

    def close(self, *last_work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        if self._loop.is_closed():
            return
        self.stop()
        for finish in (
            *last_work,
            self._loop.shutdown_asyncgens,
            self._loop.shutdown_default_executor,
        ):
            asyncio.run_coroutine_threadsafe(finish(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


def run_aside[T](work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, and also where a loop is running already."""
    loop = EventLoopThread()
    try:
        return loop.run(work)
    finally:
        loop.close()


async def gather[T](work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The first error cancels the rest and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(piece) for piece in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def until(deadline: datetime | None) -> asyncio.Timeout:
    return asyncio.timeout((deadline - datetime.now(UTC)).total_seconds() if deadline else None)


async def _cancel_others() -> None:
    # This repeats until none is left: a task may start others as it ends, and the feeds' client
    # (httpx, through anyio) can swallow a cancellation.
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in others:
            task.cancel()
        await asyncio.wait(others, timeout=0.2)


def is_past(deadline: datetime | None) -> bool:
    return deadline is not None and deadline <= datetime.now(UTC)
