"""Ejecting the servers of a pool that fail, trying them out, and taking them back."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from council.errors import CouncilError, PoolDownError
from council.inference.faults import (
    LONG_PAUSE,
    AdaptedError,
    AttemptError,
    BusyError,
    InvalidReplyError,
    TimedOutError,
    UnavailableError,
)
from council.inference.requests import ModelRequest, Score, chat
from council.inference.routing import Router
from council.inference.server import Server
from council.settings import Settings

_SUSPECT_AFTER = 5
_SHORTEST_DEADLINE = 30
_WAIT_FOR_FIRST_ANSWER = 30


_SIMPLEST = ModelRequest("health", chat("Reply in JSON.", 'Reply {"score": 50}.'), Score, 0.0, 64)


class Health:
    """Which servers of a pool are in service. `try_out` sends one a request, and raises if it fails."""

    def __init__(
        self,
        name: str,
        router: Router,
        settings: Settings,
        try_out: Callable[[Server, ModelRequest, float], Awaitable[None]],
        warn: Callable[[str], None],
    ) -> None:
        self.name = name
        self.router = router
        self.timeout = settings.timeout
        self._try_out = try_out
        self._outage_wait = settings.outage_wait
        # A model that has never answered is more likely misconfigured than restarting.
        self._patience = min(settings.outage_wait, _WAIT_FOR_FIRST_ANSWER)
        self._warn = warn
        self._known_good: ModelRequest | None = None
        self._slowest = self.timeout
        self._troubled_since: float | None = None
        self._down: PoolDownError | None = None
        self._watchers: set[asyncio.Task[None]] = set()

    def deadline(self, time_outs: int) -> float:
        """Tighter than the time-out while replies are quick, so that a lost one is soon resent."""
        return min(self.timeout, max(_SHORTEST_DEADLINE, 10 * self._slowest) * 3.0**time_outs)

    def require_up(self) -> None:
        if self._down:
            raise self._down

    def note_success(self, server: Server, request: ModelRequest, latency: float) -> None:
        # A request for JSON is preferred, since it still works after a fallback from plain replies.
        if not self._known_good or self._known_good.plain > request.plain:
            self._known_good = request
        self._slowest = max(latency, self._slowest * 0.98)
        self._troubled_since, self._patience = None, self._outage_wait
        usual = (one.latency for one in self.router.servers if one.latency and one.leases)
        server.note_success(latency, min(usual, default=latency))
        self.router.dispatch()

    def note_failure(self, server: Server, error: AttemptError, seconds: float) -> None:
        """One failure may be the prompt's fault. Only a check tells whether it is the server's."""
        server.failures_in_a_row += 1
        if isinstance(error, BusyError):
            server.note_overload()
            if error.retry_after:
                self._patience = self._outage_wait
            pause = max(error.retry_after, 0.5)
            if server.failures_in_a_row >= _SUSPECT_AFTER:
                self.suspend(server, str(error), pause)
            elif (
                server.failures_in_a_row >= 3 or server.last_success is None or pause >= LONG_PAUSE
            ):
                self._take_out(server, str(error), lambda: self._rest(server, pause))
        elif isinstance(error, UnavailableError):
            self.suspend(server, str(error))
        elif isinstance(error, TimedOutError):
            if time.monotonic() - (server.last_success or 0) > seconds / 2:
                server.limit = max(1.0, server.limit / 2)
                self.suspend(server, str(error))
                server.abandon_requests()
        elif server.failures_in_a_row >= _SUSPECT_AFTER and (
            self._known_good or not isinstance(error, InvalidReplyError)
        ):
            self.suspend(server, str(error))

    def suspend(
        self, server: Server, cause: str, pause: float = 0, announced: bool = False
    ) -> None:
        """Take a server out of service until it passes a check."""
        self._take_out(server, cause, lambda: self._readmit(server, pause, announced))

    async def close(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)

    def _take_out(
        self, server: Server, cause: str, way_back: Callable[[], Coroutine[Any, Any, None]]
    ) -> None:
        if server.trouble is None:
            server.trouble = cause
            self.router.dispatch()
            for watcher in map(asyncio.create_task, (way_back(), self._await_recovery())):
                self._watchers.add(watcher)
                watcher.add_done_callback(self._watchers.discard)

    async def _rest(self, server: Server, pause: float) -> None:
        """Without a check, which would use up what a rate limit has just granted."""
        await asyncio.sleep(pause)
        server.trouble = None
        server.failures_in_a_row = min(server.failures_in_a_row, _SUSPECT_AFTER - 1)
        self.router.dispatch()

    async def _readmit(self, server: Server, pause: float, announced: bool) -> None:
        failed = 0
        while True:
            await asyncio.sleep(pause)
            try:
                await self._check(server)
                break
            except CouncilError as error:
                failed += not isinstance(error, AdaptedError)
                server.trouble = str(error)
                wanted = error.retry_after if isinstance(error, AttemptError) else 0
                pause = max(wanted, min(0.1 * 2 ** min(failed, 10), 10))
            if failed >= 3 and not announced:
                announced = True
                self._warn(f"{server.endpoint.url} is out of service: {server.trouble}.")
        if announced:
            self._warn(f"{server.endpoint.url} is back in service.")
        server.trouble, server.failures_in_a_row = None, 0
        self.router.dispatch()

    async def _check(self, server: Server) -> None:
        """With a request that is known to work. Until there is one, any completion will do."""
        request = self._known_good or _SIMPLEST
        roomy = request.varied(
            seed=time.time_ns() % 2**31, max_tokens=2 * request.max_tokens, cut_off=True
        )
        try:
            await self._try_out(server, roomy, self.deadline(0))
        except InvalidReplyError:
            if self._known_good:
                raise
        if self._known_good:
            self._troubled_since = None

    async def _await_recovery(self) -> None:
        servers = self.router.servers
        while all(server.trouble for server in servers) and not self._down:
            self._troubled_since = self._troubled_since or time.monotonic()
            if (waited := time.monotonic() - self._troubled_since) > self._patience:
                causes = "; ".join(f"{one.endpoint.url} ({one.trouble})" for one in servers)
                self._down = PoolDownError(
                    f"No server of {self.name} can answer, after waiting {waited:.0f} s: {causes}. "
                    "Bring one back; `council doctor` can help."
                )
                self.router.fail_waiting(self._down)
            await asyncio.sleep(0.1)
