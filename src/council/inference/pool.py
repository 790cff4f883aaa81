"""The servers of one model: ejecting those that fail, probing them, and taking them back."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from pydantic import Field

from council.errors import CouncilError, PoolDownError
from council.inference.asks import Ask, Reply
from council.inference.dialect import Dialect
from council.inference.endpoints import Endpoint, Served
from council.inference.faults import (
    AdaptedError,
    AttemptError,
    BusyError,
    InvalidReplyError,
    TimedOutError,
    UnavailableError,
)
from council.inference.fingerprints import Fingerprint, alike
from council.inference.offsets import FINGERPRINT, Offsets
from council.inference.replies import parse_choice
from council.inference.routing import Priority, Router
from council.inference.server import Server
from council.inference.truncation import TruncationGuard
from council.settings import ModelSettings, Settings

LONG_PAUSE = 5
"""A Retry-After of so many seconds holds back the whole server, and not just one call."""
_SUSPECT_AFTER = 5
_SHORTEST_DEADLINE = 30
_WAIT_FOR_FIRST_ANSWER = 30


class Ready(Reply):
    score: int = Field(ge=0, le=100)


PROBE = Ask("probe", "Reply in JSON.", 'Reply {"score": 50}.', Ready, 0.0, 64)


class ModelPool:
    def __init__(
        self,
        served: Served,
        endpoints: list[Endpoint],
        own: ModelSettings,
        settings: Settings,
        warn: Callable[[str], None],
    ) -> None:
        self.name = served.name
        self.served = served
        self.own = own
        self.measured: Offsets = {}
        self.fingerprint: Fingerprint | None = None
        self.weights = served.identity
        """What its answers are stored under. Probing makes it follow the weights themselves."""
        self.context = own.context or served.context
        self.dialect = Dialect(own, served, lambda what: warn(f"{self.name} {what}."))
        self.guard = TruncationGuard(trusted=served.context is not None)
        self.timeout = settings.timeout
        ceiling = own.max_concurrency or min(served.slots or 10**6, settings.max_concurrency)
        if own.requests_per_minute:  # More at once than this would only queue for their turn.
            ceiling = min(ceiling, max(4, int(own.requests_per_minute / 4)))
        self.router = Router([Server(at, ceiling, self.timeout) for at in endpoints])
        self._outage_wait = settings.outage_wait
        # A model that has never answered is more likely misconfigured than restarting.
        self._patience = min(settings.outage_wait, _WAIT_FOR_FIRST_ANSWER)
        self._warn = warn
        self._known_good: Ask | None = None
        self._slowest = self.timeout
        self._next_start = 0.0
        self._troubled_since: float | None = None
        self._down: PoolDownError | None = None
        self._watchers: set[asyncio.Task[None]] = set()

    @property
    def label(self) -> str:
        """What its offsets are kept under: a model leans differently when it answers in JSON."""
        return self.name if self.dialect.is_plain else f"{self.name} (JSON)"

    @property
    def offsets(self) -> dict[str, dict[str, float]]:
        """Those for the form that it answers in now, unless they were measured on other weights."""
        own = self.measured.setdefault(self.label, {})
        return (
            own
            if alike(own.get(FINGERPRINT, self.fingerprint or {}), self.fingerprint or {})
            else {}
        )

    @property
    def capacity(self) -> int:
        return sum(server.ceiling for server in self.router.servers)

    def deadline(self, time_outs: int) -> float:
        """Tighter than the time-out while replies are quick, so that a lost one is soon resent."""
        return min(self.timeout, max(_SHORTEST_DEADLINE, 10 * self._slowest) * 3.0**time_outs)

    async def acquire(
        self, priority: Priority, prefix: int, weight: int, avoid: Server | None
    ) -> Server:
        if self._down:
            raise self._down
        return await self.router.acquire(priority, prefix, weight, avoid)

    async def keep_to_rate(self) -> None:
        if self.own.requests_per_minute:
            start = max(time.monotonic(), self._next_start)
            self._next_start = start + 60 / self.own.requests_per_minute
            await asyncio.sleep(start - time.monotonic())

    def note_success(self, server: Server, ask: Ask, latency: float) -> None:
        self._known_good = self._known_good or ask
        self._slowest = max(latency, self._slowest * 0.98)
        self._troubled_since, self._patience = None, self._outage_wait
        usual = (one.latency for one in self.router.servers if one.latency and one.leases)
        server.note_success(latency, min(usual, default=latency))
        self.router.dispatch()

    def note_failure(self, server: Server, error: AttemptError, seconds: float) -> None:
        """One failure may be the prompt's fault. Only a probe tells whether it is the server's."""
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
        """Take a server out of service until it passes a probe."""
        self._take_out(server, cause, lambda: self._readmit(server, pause, announced))

    async def close(self) -> None:
        for watcher in self._watchers:
            watcher.cancel()
        await asyncio.gather(*self._watchers, return_exceptions=True)
        for server in self.router.servers:
            await server.close()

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
        """Without a probe, which would use up what a rate limit has just granted."""
        await asyncio.sleep(pause)
        server.trouble = None
        server.failures_in_a_row = min(server.failures_in_a_row, _SUSPECT_AFTER - 1)
        self.router.dispatch()

    async def _readmit(self, server: Server, pause: float, announced: bool) -> None:
        failed = 0
        while True:
            await asyncio.sleep(pause)
            try:
                await self._probe(server)
                break
            except (AttemptError, CouncilError) as error:
                failed += not isinstance(error, AdaptedError)
                server.trouble = str(error)
                wanted = error.retry_after if isinstance(error, BusyError) else 0
                pause = max(wanted, min(0.1 * 2 ** min(failed, 10), 10))
            if failed >= 3 and not announced:
                announced = True
                self._warn(f"{server.endpoint.url} is out of service: {server.trouble}.")
        if announced:
            self._warn(f"{server.endpoint.url} is back in service.")
        server.trouble, server.failures_in_a_row = None, 0
        self.router.dispatch()

    async def _probe(self, server: Server) -> None:
        """A real completion: vLLM's /health stays green when its engine hangs."""
        await server.endpoint.served(self.name)  # llama.cpp would answer for any model's name.
        ask = self._known_good or PROBE
        await self.keep_to_rate()
        body = self.dialect.body(self.name, ask, time.time_ns() % 2**31, 1, ask.temperature, 2)
        completion = await server.complete(body, self.dialect, self.deadline(0))
        if self._known_good:
            parse_choice(completion.choices[0], ask, body)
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
