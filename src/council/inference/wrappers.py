"""The layers around every model: offsets on the outside, then retries, then the cache."""

import asyncio
import json
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from council.errors import CallError, NoValidReplyError
from council.hashing import digest
from council.inference import faults
from council.inference.cache import CacheScope, ResponseCache
from council.inference.fingerprints import Fingerprint, alike
from council.inference.model import Generated, Model, ServerLease, WrapperModel
from council.inference.offsets import ANY_QUESTION, FINGERPRINT, Offsets, label_of, without_offset
from council.inference.replies import validated
from council.inference.requests import ModelRequest, ModelResponse

# The most attempts that a request may lose to each kind of failure. An outage uses up few: the
# pool ejects a server that fails for everyone, and requests then wait for it.
_MOST_FAILURES = {
    faults.TimedOutError: 2,
    faults.InvalidReplyError: 3,
    faults.ServerFaultError: 5,
    faults.BusyError: 8,
    faults.UnavailableError: 20,
}
# A seed is block * _BLOCK + the sample's index, which is how servers number the choices of one
# request. So two samples never share a seed, and each retry takes a block that is new.
_BLOCK = 128
_FIRST_BLOCKS = 2**23
_RETRY_TEMPERATURE = 0.3

_Failures = Counter[type]


class OffsetModel(WrapperModel):
    """Reads each option's probability without the model's standing preference, on a common scale."""

    def __init__(self, wrapped: Model, measured: Offsets, fingerprint: Fingerprint) -> None:
        super().__init__(wrapped)
        self.fingerprint = fingerprint
        self._by_form = {}
        for plain in (True, False):
            own = measured.get(label_of(self.name, plain), {})
            same_weights = alike(own.get(FINGERPRINT, fingerprint), fingerprint)
            self._by_form[plain] = dict(own) if same_weights else {}

    @property
    def label(self) -> str:
        return label_of(self.name, self.profile.plain)

    @property
    def offsets(self) -> dict[str, dict[str, float]]:
        """By question, for the form that it answers in now."""
        return self._by_form[self.profile.plain]

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        generated = await self.wrapped.generate(requests, lease)
        for request, response in zip(requests, generated, strict=True):
            own = self._by_form[request.plain]
            offset = request.question_key and (
                own.get(request.question_key) or own.get(ANY_QUESTION)
            )
            if offset and isinstance(response, ModelResponse):
                response.probabilities = without_offset(response.probabilities, offset)
        return generated


class RetryingModel(WrapperModel):
    """Gives each request its seed, and tries it again until it is answered or out of attempts."""

    def __init__(self, wrapped: Model, seed: int) -> None:
        super().__init__(wrapped)
        self._seed = int(digest(seed), 16)
        self._spoilt: set[tuple[str, int]] = set()
        """Samples whose first seed has failed. It is not used again, even by a task's retry."""
        self._retry_blocks = count(_FIRST_BLOCKS + random.randrange(2**22))

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        if lease is None or self.profile.batches or len(requests) == 1:
            return await self._until_answered(requests, lease)
        # One after another, so that each is cached as it arrives, and none follows a failure.
        generated: list[Generated] = []
        for group in self.profile.calls(requests):
            generated += await self._until_answered(group, lease)
            if failure := next((one for one in generated if isinstance(one, CallError)), None):
                return generated + [failure] * (len(requests) - len(generated))
        return generated

    async def _until_answered(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None
    ) -> list[Generated]:
        settled: dict[int, Generated] = {}
        failures: dict[int, _Failures] = defaultdict(Counter)
        while pending := [at for at in range(len(requests)) if at not in settled]:
            block, pause = next(self._retry_blocks) if self._spoilt else 0, 0.0
            attempts = [self._attempt(requests[at], failures.get(at), block) for at in pending]
            for at, one in zip(pending, await self.wrapped.generate(attempts, lease), strict=True):
                sample = requests[at].key, requests[at].sample
                if not isinstance(one, faults.AttemptError):
                    settled[at] = one
                    self._spoilt.discard(sample)
                    continue
                own = failures[at]
                own.update(type(one).__mro__)
                # One hiccup of a server keeps the seed, so that it does not change the answer.
                if isinstance(one, faults.InvalidReplyError) or own[CallError] > 1:
                    self._spoilt.add(sample)
                if any(own[kind] >= most for kind, most in _MOST_FAILURES.items()):
                    is_invalid = own[faults.InvalidReplyError] == own[CallError]
                    settled[at] = (NoValidReplyError if is_invalid else CallError)(
                        f"{one}, on the last of {own[CallError]} attempts"
                    )
                else:
                    pause = max(pause, one.pause(own[CallError]))
            if pause:
                await asyncio.sleep(pause)
        return [settled[at] for at in range(len(requests))]

    def _attempt(
        self, request: ModelRequest, failures: _Failures | None, block: int
    ) -> ModelRequest:
        if (request.key, request.sample) not in self._spoilt:
            block = (int(request.key, 16) + self._seed) % _FIRST_BLOCKS
        attempt = request.varied(seed=block * _BLOCK + request.sample)
        if not failures:
            return attempt
        warm = max(request.temperature, _RETRY_TEMPERATURE)
        return attempt.varied(
            temperature=warm if failures[faults.InvalidReplyError] else request.temperature,
            max_tokens=request.max_tokens * 2 ** failures[faults.TruncatedReplyError],
            cut_off=failures[faults.TruncatedReplyError] > 0,
            time_outs=failures[faults.TimedOutError],
        )


class CachedModel(WrapperModel):
    """Answers from the cache where it can, and has each new response on disk before it returns it."""

    def __init__(
        self, wrapped: Model, cache: ResponseCache, scope: CacheScope, weights: str, seed: int
    ) -> None:
        super().__init__(wrapped)
        self._cache = cache
        self._scope = scope
        self._prefix = digest(weights, seed)[:12]
        self._asking: dict[str, asyncio.Event] = {}

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        keys = list(map(self._key, requests))
        # Subjects often share a slice, and a question that is being asked is not asked again.
        # If that fails, all who waited ask at once, so that they do not time out one by one.
        for asking in {self._asking[key] for key in keys if key in self._asking}:
            if lease:
                lease.release()  # That request may be waiting for this very place.
            await asking.wait()
        found: list[Generated | None] = [*self._cache.get(keys, self._scope)]
        if missing := [at for at, response in enumerate(found) if response is None]:
            asked = {keys[at] for at in missing if keys[at] not in self._asking}
            done = asyncio.Event()
            self._asking |= dict.fromkeys(asked, done)
            try:
                generated = await self.wrapped.generate([requests[at] for at in missing], lease)
                for at, one in zip(missing, generated, strict=True):
                    found[at] = one
                    if isinstance(one, ModelResponse):
                        self._cache.put(keys[at], self._scope, one)
                await self._cache.flush()
            finally:
                for key in asked:
                    del self._asking[key]
                done.set()
        return [one for one in found if one is not None]

    def _key(self, request: ModelRequest) -> str:
        return f"{self._prefix}{request.key}/{request.sample}"


class CheckedModel(WrapperModel):
    """Holds a caller's own model to what was asked, so that its mistakes never become scores."""

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        return list(
            map(_checked, requests, await self.wrapped.generate(requests, lease), strict=True)
        )


def _checked(request: ModelRequest, generated: Generated) -> Generated:
    if isinstance(generated, CallError) or request.tools:
        return generated
    shares = generated.probabilities
    try:
        if not request.options:
            validated(json.dumps(generated.reply), request.reply)
        elif not (
            shares.keys() == set(request.options)
            and min(shares.values()) >= 0
            and abs(sum(shares.values()) - 1) < 1e-3
        ):
            raise faults.InvalidReplyError("the options' probabilities must add up to 1")
    except faults.InvalidReplyError as error:
        return error
    return generated
