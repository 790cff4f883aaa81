"""Calling one service: within its rate limit, with retries, and giving up on an outage."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from typing import Any

import httpx
from aiolimiter import AsyncLimiter
from pydantic import TypeAdapter, ValidationError
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from council.errors import FeedError
from council.feeds.cache import FeedCache
from council.network import certificates, retry_after
from council.settings import FeedSettings, Settings

_ATTEMPTS = 3
_MOST_LIMITS_HIT = 4
_FAILURES_OF_AN_OUTAGE = 3
_MOST_REDIRECTS = 3
_MOST_BYTES = 64_000_000
_AT_ONCE = 4


class ShapeError(FeedError):
    """A service's reply lacks what its feed relies on."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"its reply has changed shape ({detail})")


class _FailedError(FeedError):
    """A 5xx or no answer, which another attempt may mend."""


def _status_429(response: httpx.Response) -> float | None:
    return retry_after(response.headers, 60) if response.status_code == 429 else None


@dataclass(frozen=True)
class Service:
    """An HTTP API that feeds call. `[feeds.NAME]` in council.toml sets its URL, key and rate."""

    name: str
    url: str
    per_minute: float = 60
    per_minute_with_key: float | None = None
    headers: Callable[[str, str | None], dict[str, str]] = field(default=lambda url, key: {})
    """Given the base URL and the key."""
    wait_asked: Callable[[httpx.Response], float | None] = _status_429
    """The seconds to wait, if this response means that the rate limit was hit."""


class ServiceClient:
    """Calls one service during a pull, within its rate limit and with retries."""

    def __init__(
        self, service: Service, settings: Settings, cache: FeedCache, ids: Sequence[str] = ()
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
        self.cache = cache
        self.ids = ids
        """Of every subject in the pull, for bulk calls."""
        self.now = datetime.now(UTC)
        agent = f"council-verdicts/{version('council-verdicts')} {settings.contact or ''}".strip()
        headers = {"User-Agent": agent} | service.headers(self.url, self._key)
        self._http = httpx.AsyncClient(headers=headers, verify=certificates(), timeout=None)
        self._seconds = min(settings.timeout, 60)
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._rate = AsyncLimiter(1, 60 / self.per_minute)
        self._held_until = 0.0
        self._failures = 0
        self._given_up: str | None = None
        self._shared: dict[object, asyncio.Future[Any]] = {}

    async def close(self) -> None:
        for call in self._shared.values():
            call.cancel()
        await asyncio.gather(*self._shared.values(), return_exceptions=True)
        await self._http.aclose()

    async def once[T](self, load: Callable[["ServiceClient"], Awaitable[T]]) -> T:
        """A bulk call, whose result or failure all subjects share."""
        if load not in self._shared:
            self._shared[load] = asyncio.ensure_future(load(self))
        result: T = await asyncio.shield(self._shared[load])
        return result

    async def get[T](self, shape: type[T], path: str, **query: str | int) -> T:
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
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_FailedError),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_exponential(exp_base=4, max=self.patience / 100),
            reraise=True,
        )
        try:
            response: httpx.Response = await retrying(self._within_the_limit, url)
        except _FailedError as error:
            self._failures += 1
            if self._failures >= _FAILURES_OF_AN_OUTAGE:
                self._given_up = str(error)
            raise
        self._failures = 0
        return response

    async def _within_the_limit(self, url: httpx.URL) -> httpx.Response:
        """A wait that the service asks for holds back every call to it, and is no failure."""
        for limits_hit in range(1, _MOST_LIMITS_HIT + 1):
            await self._wait_for_turn()
            try:
                response = await self._send(url)
            except (httpx.HTTPError, TimeoutError) as error:
                raise _FailedError(f"no answer ({type(error).__name__})") from None
            if (wait := self._service.wait_asked(response)) is None:
                if response.is_server_error:
                    raise _FailedError(self._described(response))
                return response
            self._held_until = max(self._held_until, time.monotonic() + wait)
            if wait > self.patience or limits_hit == _MOST_LIMITS_HIT:
                fix = (
                    "Set its key"
                    if self._service.per_minute_with_key and not self._key
                    else "Try later"
                )
                self._given_up = f"its rate limit is used up. {fix}, or scan fewer subjects"
        raise FeedError(self._given_up)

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
        # The hold is checked after each wait, since a reply may have extended it meanwhile.
        while not self._given_up:
            await asyncio.sleep(max(0, self._held_until - time.monotonic()))
            await self._rate.acquire()
            if self._held_until <= time.monotonic() and not self._given_up:
                return
        raise FeedError(self._given_up)

    def _described(self, response: httpx.Response) -> str:
        text = response.text.replace(self._key, "[key]") if self._key else response.text
        return f"HTTP {response.status_code} {' '.join(text.split())[:200]}".rstrip(". ")


def parse[T](shape: type[T], response: httpx.Response) -> T:
    try:
        parsed: T = _adapter(shape).validate_json(response.content)  # type: ignore[arg-type]
    except ValidationError as error:
        problem = error.errors()[0]
        raise ShapeError(
            f"{'.'.join(map(str, problem['loc'])) or 'body'}: {problem['msg']}"
        ) from None
    return parsed


_adapter = lru_cache(None)(TypeAdapter[Any])
