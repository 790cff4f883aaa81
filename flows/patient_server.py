"""Prefect's server, made to wait when its SQLite database is busy.

Prefect begins most transactions as readers. SQLite refuses at once, with no wait, when one of them
then writes while a scan does, and the server answers 503. Its Python client tries again; its UI does not.
"""

import asyncio
import random

from prefect.server.api.server import create_app
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ATTEMPTS, _LONGEST_PAUSE = 60, 0.5


def create() -> ASGIApp:
    return patient(create_app(final=True))


def patient(app: ASGIApp) -> ASGIApp:
    """A request that got a 503 was rolled back, so it is safe to make again."""

    async def retrying(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body: list[Message] = []
        for attempt in range(1, _ATTEMPTS):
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
