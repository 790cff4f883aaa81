"""Calling one service: within its rate limit, with retries, and giving up on an outage."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError

from council.errors import FeedError
from council.feeds.memory import Memory
from council.network import retry_after
from council.settings import FeedSettings, Settings

T = TypeVar("T")

_ATTEMPTS = 3
_MOST_LIMITS_HIT = 4
_FAILURES_OF_AN_OUTAGE = 3
_MOST_REDIRECTS = 3
_MOST_BYTES = 64_000_000
_AT_ONCE = 4


class ShapeError(FeedError):
    def __init__(self, detail: str) -> None:
        super().__init__(f"its reply has changed shape ({detail})")


def _status_429(response: httpx.Response) -> float | None:
    return retry_after(response, 60) if response.status_code == 429 else None


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    per_minute: float
    per_minute_with_key: float | None = None
    headers: Callable[[str, str | None], dict[str, str]] = field(default=lambda url, key: {})
    """Given the base URL and the key."""
    wait_asked: Callable[[httpx.Response], float | None] = _status_429
    """The seconds to wait, if this response means that the rate limit was hit."""


class Caller:
    def __init__(
        self, service: Service, settings: Settings, memory: Memory, ids: Sequence[str] = ()
    ) -> None:
        own = settings.feeds.get(service.name, FeedSettings())
        self._key = own.key.get_secret_value() if own.key else None
        self._service = service
        self.patience = settings.feed_patience
        self.url = (own.url or service.url).rstrip("/")
        self.per_minute = (
            own.requests_per_minute
            or (service.per_minute_with_key if self._key else None)
            or service.per_minute
        )
        self.memory = memory
        self.ids = ids
        """Of every asset in the pull, for bulk calls."""
        self.now = datetime.now(UTC)
        agent = f"council-verdicts/{version('council-verdicts')} {settings.contact or ''}".strip()
        headers = {"User-Agent": agent} | service.headers(self.url, self._key)
        self._http = httpx.AsyncClient(headers=headers, verify=_certificates(), timeout=None)
        self._seconds = min(settings.timeout, 60)
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._turn = asyncio.Lock()
        self._next_start = 0.0
        self._failures = 0
        self._given_up: str | None = None
        self._shared: dict[object, asyncio.Future[Any]] = {}

    async def close(self) -> None:
        for call in self._shared.values():
            call.cancel()
        await asyncio.gather(*self._shared.values(), return_exceptions=True)
        await self._http.aclose()

    async def once(self, load: Callable[["Caller"], Awaitable[T]]) -> T:
        """A bulk call, whose result or failure all assets share."""
        if load not in self._shared:
            self._shared[load] = asyncio.ensure_future(load(self))
        result: T = await asyncio.shield(self._shared[load])
        return result

    async def get(self, shape: type[T], path: str, **query: str | int) -> T:
        return parse(shape, await self.request(path, query))

    async def request(
        self, path: str, query: dict[str, Any] | None = None, expected: Collection[int] = ()
    ) -> httpx.Response:
        """A response that is a success, or has one of the `expected` statuses."""
        url = httpx.URL(self.url + path, params=query)
        for _ in range(_MOST_REDIRECTS + 1):
            async with self._room:
                response = await self._with_retries(url)
            if not response.has_redirect_location:
                break
            # Only the path is followed, so that a key never goes to another host, or over HTTP.
            url = url.copy_with(raw_path=url.join(response.headers["location"]).raw_path)
        if response.is_success or response.status_code in expected:
            return response
        fix = ". Check its key" if response.status_code in (401, 403) else ""
        raise FeedError(self._described(response) + fix)

    async def _with_retries(self, url: httpx.URL) -> httpx.Response:
        failed = limited = 0
        while True:
            await self._wait_for_turn()
            try:
                response = await self._send(url)
                if (wait := self._service.wait_asked(response)) is not None:
                    limited += 1
                    self._hold_back(wait, for_good=limited >= _MOST_LIMITS_HIT)
                    continue
                if not response.is_server_error:
                    self._failures = 0
                    return response
                cause = self._described(response)
            except (httpx.HTTPError, TimeoutError) as error:
                cause = f"no answer ({type(error).__name__})"
            if (failed := failed + 1) == _ATTEMPTS:
                self._failures += 1
                if self._failures >= _FAILURES_OF_AN_OUTAGE:
                    self._given_up = cause
                raise FeedError(cause)
            await asyncio.sleep(min(4.0 ** (failed - 1), self.patience / 100))

    async def _send(self, url: httpx.URL) -> httpx.Response:
        async with asyncio.timeout(self._seconds), self._http.stream("GET", url) as streamed:
            body = bytearray()
            async for piece in streamed.aiter_bytes():
                body += piece
                if len(body) > _MOST_BYTES:
                    raise FeedError(f"its reply is over the limit of {_MOST_BYTES:,} bytes")
        streamed.headers.pop("content-encoding", None)
        return httpx.Response(streamed.status_code, headers=streamed.headers, content=bytes(body))

    async def _wait_for_turn(self) -> None:
        async with self._turn:
            # Again after each sleep, since a reply may have pushed the start back meanwhile.
            while not self._given_up:
                if (wait := self._next_start - time.monotonic()) <= 0:
                    break
                await asyncio.sleep(wait)
            if self._given_up:
                raise FeedError(self._given_up)
            self._next_start = time.monotonic() + 60 / self.per_minute

    def _hold_back(self, wait: float, for_good: bool) -> None:
        if for_good or wait > self.patience:
            fix = (
                "Set its key"
                if self._service.per_minute_with_key and not self._key
                else "Try later"
            )
            self._given_up = f"its rate limit is used up. {fix}, or scan fewer assets"
        self._next_start = max(self._next_start, time.monotonic() + wait)

    def _described(self, response: httpx.Response) -> str:
        text = response.text.replace(self._key, "[key]") if self._key else response.text
        return f"HTTP {response.status_code} {' '.join(text.split())[:200]}".rstrip(". ")


def parse(shape: type[T], response: httpx.Response) -> T:
    try:
        parsed: T = _adapter(shape).validate_json(response.content)  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        raise ShapeError(
            f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
        ) from None
    return parsed


_adapter = cache(TypeAdapter[Any])
_certificates = cache(httpx.create_ssl_context)
