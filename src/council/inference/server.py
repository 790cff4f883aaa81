"""One server: its connections, its health, and how much it is given at once."""

import asyncio
import re
import time
from collections import deque
from typing import Any

from council.errors import ConfigError, RefusedError, TooLongError
from council.inference.clients import Client
from council.inference.encoder import ChatEncoder
from council.inference.endpoints import Endpoint
from council.inference.faults import (
    AdaptedError,
    BusyError,
    ServerFaultError,
    StatusError,
    TimedOutError,
    TruncatedReplyError,
    UnavailableError,
)
from council.inference.replies import Completion

# Few servers give an overflow a code of its own, and each words it differently.
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|max_model_len|too many tokens"
    r"|(prompt|input) is too long",
    re.IGNORECASE,
)
_NO_ROOM = re.compile("output limit was reached")
_FIRST_LIMIT = 8
_LAGGING = 2
_LAGGARDS_LIMIT = 32
_ALWAYS_QUICK = 0.5


class Server:
    """One server of a pool. `limit` is how many places it has now, and `leases` how many are taken."""

    def __init__(self, endpoint: Endpoint, client: Client, ceiling: int, timeout: float) -> None:
        self.endpoint = endpoint
        self._client = client
        self.ceiling = ceiling
        self.limit = 1.0
        """One request at a time until one succeeds, so that a refusal is learnt only once."""
        self.leases = 0
        self.waiting: deque[Any] = deque()
        """Requests that wait for this server because it holds their prefix."""
        self.trouble: str | None = None
        """Why it is out of service."""
        self.failures_in_a_row = 0
        self.last_success: float | None = None
        self.latency: float | None = None
        """Of its recent replies, smoothed."""
        self._timeout = timeout
        self._growth = 1.0
        self._deadlines: set[asyncio.Timeout] = set()

    @property
    def has_room(self) -> bool:
        return self.trouble is None and self.leases < int(self.limit)

    @property
    def backlog(self) -> float:
        """Its leases, counted more heavily the slower it has been."""
        return (self.leases + 1) * max(1, (self.latency or 0) / _ALWAYS_QUICK)

    def note_success(self, latency: float, quickest: float) -> None:
        """Grow while the server keeps up. A long queue only brings time-outs closer.

        `quickest` is the usual latency of the pool's best server. One that lags far behind it would
        hold up every batch, and the end of the scan, with work that others could have done.
        """
        self.latency = latency if self.latency is None else 0.98 * self.latency + 0.02 * latency
        if self.last_success is None:
            self.limit = _FIRST_LIMIT
        elif latency > self._timeout / 4:
            self.limit -= 1
        elif self.latency > max(_LAGGING * quickest, _ALWAYS_QUICK):
            self.limit -= 0.25 * (self.limit > _LAGGARDS_LIMIT)
        elif latency < self._timeout / 8 and self.leases >= int(self.limit):
            self.limit += self._growth
        self.limit = max(1.0, min(self.limit, self.ceiling))
        self.failures_in_a_row = 0
        self.last_success = time.monotonic()

    def note_overload(self) -> None:
        self.limit = max(1.0, min(self.limit, self.leases) - 1)
        self._growth = 0.1

    def abandon_requests(self) -> None:
        """End every request in flight now, so that a hang costs one time-out and not one each."""
        abandoned, self._deadlines = self._deadlines, set()
        for deadline in abandoned:
            if not deadline.expired():
                deadline.reschedule(0)

    async def complete(
        self, body: dict[str, Any], encoder: ChatEncoder, seconds: float
    ) -> Completion:
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                return await self._client.complete(body)
        except StatusError as error:
            raise self._meaning_of(error, body, encoder) from None
        except TimeoutError:
            if deadline not in self._deadlines:
                raise UnavailableError("it hangs") from None
            raise TimedOutError(f"no answer in {seconds:.0f} s") from None
        finally:
            self._deadlines.discard(deadline)

    async def close(self) -> None:
        await self._client.close()

    def _meaning_of(
        self, error: StatusError, body: dict[str, Any], encoder: ChatEncoder
    ) -> Exception:
        status, url, text = error.status, self.endpoint.url, str(error)
        if status == 402:
            return ConfigError(f"The account at {url} has run out ({text}). Add credit to it.")
        if status in (429, 503, 529):
            return BusyError(text, error.retry_after)
        if status >= 500 or status in (408, 409):
            return ServerFaultError(text)
        if status == 413 or _TOO_LONG.search(text):
            return TooLongError(f"the prompt is longer than the model's context ({text})")
        if "--reasoning-parser" in text:
            return ConfigError(
                f"{body['model']} is to think before it answers, and {url} cannot tell its thoughts "
                "from its reply. Start vLLM with the model's --reasoning-parser, as in "
                "`council pool up --model NAME -- --reasoning-parser qwen3`."
            )
        if _NO_ROOM.search(text):
            return AdaptedError(text) if encoder.allow_thinking(body) else TruncatedReplyError(text)
        if status in (400, 403, 404, 405, 422) and encoder.adapt(body, text):
            return AdaptedError(text)
        # Once the key has worked, a 403 is about one prompt, as from a provider's moderation.
        if status == 401 or (status == 403 and self.last_success is None):
            return self.endpoint.bad_key(text)
        if status == 404 and self.last_success is not None:
            return UnavailableError(text)  # It was restarted with another model.
        if status in (404, 405) or 300 <= status < 400:
            return ConfigError(
                f"{url} does not answer for the model {body['model']!r} ({text}). "
                "Check --endpoint, which usually ends in /v1, and --model."
            )
        if not encoder.accepted and re.search("response_format|json_schema|chat template", text):
            return ConfigError(
                f"{url} cannot take chat requests with a JSON schema ({text}). "
                "Use a chat model on a server with structured output."
            )
        return RefusedError(f"the server refused the request ({text})")
