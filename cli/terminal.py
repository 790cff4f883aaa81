"""Writing to the terminal. Text from subjects, models and servers is never markup or escapes."""

import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from council.progress import Progress, duration, is_finished, logger

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress as Bars
    from rich.progress import TaskID

# Control characters, and those that reverse the direction of the text around them.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_EVERY_SECONDS = 15


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda active: active[0].encode("unicode_escape").decode(), text)


def console(stderr: bool = False, width_if_piped: int = 120) -> "Console":
    from rich.console import Console

    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr,
        markup=False,
        emoji=False,
        highlight=False,
        width=width_if_piped if piped else None,
    )


@cache
def _messages() -> "Console":
    messages = console(stderr=True)
    # Rich would raise SystemExit in whichever thread writes, and leave the others waiting for it.
    messages.on_broken_pipe = lambda: setattr(messages, "quiet", True)  # type: ignore[method-assign]
    return messages


def say(message: str, style: str | None = None) -> None:
    """To stderr, and not wrapped, so that a log keeps one message on one line."""
    _messages().print(inert(message), style=style, soft_wrap=True)


class TerminalProgress(Progress):
    """Bars on a terminal, and a line now and then in a log."""

    def __init__(self, bars: "Bars") -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}
        self._started: dict[str, tuple[float, float]] = {}
        self._logged = time.monotonic()

    def note(self, message: str) -> None:
        say(message, "dim")

    def warn(self, message: str) -> None:
        say(f"Warning: {message}", "yellow")

    def step(self, activity: str, done: float, total: float) -> None:
        now = time.monotonic()
        if activity not in self._tasks:
            self._tasks[activity] = self._bars.add_task(activity, left="")
            self._started[activity] = now, done
        since, done_then = self._started[activity]
        left = "estimating the time"
        if done > done_then:
            left = f"{duration((now - since) * (total - done) / (done - done_then))} left"
        unfinished = not is_finished(done, total)
        self._bars.update(
            self._tasks[activity], completed=done, total=total, left=left, visible=unfinished
        )
        if self._bars.disable and unfinished and now - self._logged > _LOG_EVERY_SECONDS:
            self._logged = now
            say(f"{activity}: {done / total:.0%}, {left}")


@contextmanager
def terminal_progress() -> Iterator[TerminalProgress]:
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[left]}"),
        console=_messages(),
        transient=True,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    with bars:
        yield TerminalProgress(bars)


def say_what_is_logged() -> None:
    """The storage layer has no `Progress` to tell of a damaged file, and logs it."""

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(f"Warning: {record.getMessage()}", "yellow")

    logger.addHandler(Saying(logging.WARNING))


def silence_prefect() -> None:
    """Prefect's logs still go to its server. Here they would bury the one message that matters."""
    for name in (None, "prefect._internal"):
        logging.getLogger(name).handlers = [logging.NullHandler()]
