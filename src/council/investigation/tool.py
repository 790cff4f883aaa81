"""What a tool is."""

import asyncio
import inspect
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from council.subjects.subject import Subject

_SECONDS_TO_CLOSE = 10
Reach = Literal["unsettled", "all"]
"""Which subjects of a scan are investigated."""


@dataclass(frozen=True)
class Tool:
    """Something that a persona can look up about a subject.

    ```python
    REGISTER = Tool("register", "The company's entry in the register.", lambda subject: ...)
    ```
    """

    name: str
    description: str
    """What it gives, in one sentence for a model."""
    call: Callable[..., Any]
    """Takes the subject, and each parameter as text by keyword. It may be a coroutine function.

    It returns text, or anything that JSON can hold. If it cannot tell, it raises a `ToolError`.
    """
    parameters: Mapping[str, str] = field(default_factory=dict)
    """What the persona fills in, each with its description."""
    dated: bool = False
    """It gives nothing later than the subject's `as_of`. Others serve only today's subjects."""
    applies: Callable[[Subject], bool] = lambda subject: True
    """It is offered only where this holds."""
    timeout: float | None = None
    """In seconds, in place of the setting `tool_timeout`."""


async def called(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    """A plain function runs on a thread that nothing waits for, so that one which hangs is left behind."""
    if inspect.iscoroutinefunction(function):
        return await function(*arguments, **named)
    outcome, work = Future[Any](), partial(function, *arguments, **named)

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=run, name="council-tool", daemon=True).start()
    return await asyncio.wrap_future(outcome)


class Connection[T]:
    """Stays open between calls until it is closed or its loop stops, and opens again after it broke."""

    def __init__(self, connect: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self._connect = connect
        self._closing = asyncio.Event()
        self._held: tuple[asyncio.Task[None], asyncio.Future[T]] | None = None

    async def get(self) -> T:
        if not self._held or self._held[0].done():
            opened: asyncio.Future[T] = asyncio.get_running_loop().create_future()
            self._held = asyncio.create_task(self._hold(opened)), opened
        return await asyncio.shield(self._held[1])

    async def close(self) -> None:
        self._closing.set()
        if self._held:
            await asyncio.wait([self._held[0]], timeout=_SECONDS_TO_CLOSE)

    async def _hold(self, opened: asyncio.Future[T]) -> None:
        """One task enters and leaves the context, as its cancel scopes require."""
        try:
            async with self._connect() as value:
                opened.set_result(value)
                await self._closing.wait()
        except Exception as error:
            with suppress(asyncio.InvalidStateError):
                opened.set_exception(error)
