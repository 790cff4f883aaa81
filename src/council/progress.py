"""How the library tells its caller what is going on."""

import logging
import math
import threading
import time

logger = logging.getLogger("council")
_SHOW_EVERY_SECONDS = 0.05


class Progress:
    """Reports through `logging`. The command line overrides it to draw bars."""

    def note(self, message: str) -> None:
        logger.info(message)

    def warn(self, message: str) -> None:
        logger.warning(message)

    def step(self, activity: str, done: float, total: float) -> None:
        """`done` of `total` units of a long activity are finished."""


class Counting:
    """The progress of one activity, to which several threads may add."""

    def __init__(self, progress: Progress, activity: str, total: float = 0) -> None:
        self.done = 0.0
        self.total = total
        self._progress = progress
        self._activity = activity
        self._shown_at = -math.inf
        self._turn = threading.Lock()

    def advance(self, units: float = 1) -> None:
        with self._turn:
            self.done += units
            # Showing each of thousands of small steps a second would slow the work down.
            is_due = (now := time.monotonic()) - self._shown_at > _SHOW_EVERY_SECONDS
            if is_due or is_finished(self.done, self.total):
                self._shown_at = now
                self._progress.step(self._activity, self.done, self.total)


def is_finished(done: float, total: float) -> bool:
    """Shares of a unit do not add up to it exactly."""
    return done >= total * (1 - 1e-9)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 0):.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
