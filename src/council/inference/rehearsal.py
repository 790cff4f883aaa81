"""Counting what a model would be asked, without asking it."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from council.inference.cache import CacheScope, ResponseCache
from council.inference.model import Generated, Model, ServerLease
from council.inference.requests import (
    Call,
    Messages,
    ModelRequest,
    ModelResponse,
    schema_of,
)
from council.inference.truncation import weight
from council.inference.wrappers import CachedModel

Guess = Callable[[ModelRequest, float], dict[str, Any]]
"""Members of a likely reply, given a number from 0 to 1 that one subject's requests share."""

_WEIGHT_A_TOKEN = 4.4
_TOKENS_A_MESSAGE = 5
_TOKENISED = 60
# Tokens of a reply's member: a label or a number, a quotation, a few words, and JSON's own.
_LABEL, _QUOTE, _WORDS, _JSON = 2, 13, 8, 5
_SURE = 1 - 1e-9


class RehearsedModel(CachedModel):
    """Gives the stored response where there is one, and else a guess, which is never stored."""

    def __init__(
        self,
        wrapped: Model,
        cache: ResponseCache,
        scope: CacheScope,
        weights: str,
        seed: int,
        guess: Guess,
    ) -> None:
        super().__init__(wrapped, cache, scope, weights, seed)
        self._guess = guess
        self._asked: list[Messages] = []
        self._tally: Counter[str] = Counter()

    async def generate(
        self, requests: Sequence[ModelRequest], lease: ServerLease | None = None
    ) -> list[Generated]:
        stored = self._cache.get(list(map(self._key, requests)), self._scope)
        new = [request for request, found in zip(requests, stored, strict=True) if not found]
        reused = [request for request, found in zip(requests, stored, strict=True) if found]
        self._asked += self._prompts_of(new)
        self._tally["reused_requests"] += len(self._prompts_of(reused))
        self._tally["output_tokens"] += sum(map(_output_tokens, new))
        chance = random.Random(str(lease and lease.priority)).random()
        return [
            found or self._guessed(request, chance)
            for request, found in zip(requests, stored, strict=True)
        ]

    async def take_cost(self) -> Counter[str]:
        """The requests and tokens since it was last called. A few prompts set the tokens' scale."""
        asked, cost, self._asked, self._tally = self._asked, self._tally, [], Counter()
        counted = rough = 0.0
        for messages in random.Random(0).sample(asked, min(len(asked), _TOKENISED)):
            if not (tokens := await self.wrapped.count_tokens(messages)):
                break
            counted, rough = counted + tokens, rough + _rough_tokens(messages)
        scale = counted / rough if rough else 1
        cost.update(
            requests=len(asked), prompt_tokens=round(scale * sum(map(_rough_tokens, asked)))
        )
        return cost

    def _prompts_of(self, requests: Sequence[ModelRequest]) -> list[Messages]:
        """Samples that are drawn together share one."""
        calls = ({one.key: one.messages for one in call} for call in self.profile.calls(requests))
        return [messages for call in calls for messages in call.values()]

    def _guessed(self, request: ModelRequest, chance: float) -> ModelResponse:
        shapes = schema_of(request.reply)["properties"]
        usual = {"boolean": False, "integer": 50, "string": "A few plain words"}
        reply = {
            key: shape["enum"][0] if "enum" in shape else usual[shape["type"]]
            for key, shape in shapes.items()
        }
        reply |= dict.fromkeys(reply, request.options[0]) if request.options else {}
        reply |= {key: one for key, one in self._guess(request, chance).items() if key in reply}
        shares = {one: _SURE if one in reply.values() else 1 - _SURE for one in request.options}
        call = Call(model=self.name, seed=0, latency_ms=0)
        return ModelResponse(reply=reply, probabilities=shares, call=call)


def _rough_tokens(messages: Messages) -> float:
    return sum(_TOKENS_A_MESSAGE + weight(one.content) / _WEIGHT_A_TOKEN for one in messages)


def _output_tokens(request: ModelRequest) -> int:
    if request.plain and request.options:
        return 1
    return sum(
        (_QUOTE if key == "quote" else _WORDS if shape == {"type": "string"} else _LABEL)
        + _JSON * (not request.plain)
        for key, shape in schema_of(request.reply)["properties"].items()
    )
