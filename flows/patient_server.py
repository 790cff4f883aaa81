"""Prefect's server, made to wait when its SQLite database is busy.

Prefect begins most transactions as readers. SQLite refuses at once, with no wait, when one of them
then writes while a scan does, and the server answers 503. Its Python client tries again; its UI does not.
"""

import asyncio
import random
import sqlite3
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

from prefect.server.api.server import create_app
from sqlalchemy import Engine, event
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ATTEMPTS, _LONGEST_PAUSE = 60, 0.5
_begins_as_writer = ContextVar("begins_as_writer", default=False)


def create() -> ASGIApp:
    event.listen(Engine, "do_connect", close_failed_cursors)
    event.listen(Engine, "before_cursor_execute", begin_as_writer, retval=True)
    return patient(create_app(final=True))


def close_failed_cursors(dialect: Any, record: Any, args: Any, options: dict[str, Any]) -> None:
    """SQLAlchemy leaves a failed cursor to the collector, which can stop the server for a minute.

    Freeing it blocks the event loop for as long as its connection waits for the write lock, and the
    holder of that lock needs the loop in order to commit.
    """
    if dialect.name == "sqlite":
        options["factory"] = _Connection


def begin_as_writer(
    connection: Any, cursor: Any, statement: str, parameters: Any, *_: object
) -> tuple[str, Any]:
    """A writer waits for the lock. Only a request's first transaction is one, as others may nest."""
    if statement == "BEGIN DEFERRED" and _begins_as_writer.get():
        _begins_as_writer.set(False)
        statement = "BEGIN IMMEDIATE"
    return statement, parameters


class _Cursor(sqlite3.Cursor):
    def execute(self, *statement: Any) -> Self:
        return self._closing_on_error(super().execute, statement)

    def executemany(self, *statement: Any) -> Self:
        return self._closing_on_error(super().executemany, statement)

    def _closing_on_error(self, run: Callable[..., object], statement: tuple[Any, ...]) -> Self:
        try:
            run(*statement)
        except sqlite3.Error:
            self.close()
            raise
        return self


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)


def patient(app: ASGIApp) -> ASGIApp:
    """A request that got a 503 was rolled back, so it is safe to make again.

    It then takes the write lock first. As readers, requests would keep spoiling each other's attempts.
    """
    turn = asyncio.Lock()  # Each that waits for the lock holds one of the server's few connections.

    async def retrying(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body: list[Message] = []
        if await _is_answered(app, scope, _replaying(body, receive), send):
            return None
        for attempt in range(2, _ATTEMPTS):
            async with turn:
                with _begins_as_writer.set(True):
                    if await _is_answered(app, scope, _replaying(body, receive), send):
                        return None
            await asyncio.sleep(random.uniform(0, min(0.02 * attempt, _LONGEST_PAUSE)))
        return await app(scope, _replaying(body, receive), send)

    return retrying


def _replaying(body: list[Message], receive: Receive) -> Receive:
    """Gives what earlier attempts have read, and then reads on."""
    left = list(body)

    async def read() -> Message:
        if left:
            return left.pop(0)
        body.append(message := await receive())
        return message

    return read


async def _is_answered(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> bool:
    is_busy = False

    async def unless_busy(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or message.get("status") == 503
        if not is_busy:
            await send(message)

    try:
        await app(dict(scope), receive, unless_busy)
    except Exception:  # The server raises the database's error after it has answered.
        if not is_busy:
            raise
    return not is_busy
