"""Sending many subjects' prompts to vLLM in one HTTP request."""

import asyncio
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from pydantic_core import to_json

from council.errors import CallError
from council.inference.clients import Client
from council.inference.encoder import is_batch
from council.inference.faults import StatusError
from council.inference.model import ModelProfile
from council.inference.replies import Completion

# A batch is answered when its last prompt is. Several must be under way, or the server would idle.
_MOST_CALLS = 24


class _Call(NamedTuple):
    prompts: list[list[dict[str, Any]]]
    reply: asyncio.Future[Completion | None]
    """None if it must be sent by itself."""


class BatchingClient:
    """Joins the calls of one turn of the loop that differ only in their prompts.

    If that fails, each is sent by itself, so that a failure belongs to the call that caused it.
    """

    def __init__(self, client: Client, profile: ModelProfile) -> None:
        self._client = client
        self._profile = profile
        self._gathering: dict[bytes, list[_Call]] = {}

    async def complete(self, body: dict[str, Any]) -> Completion:
        # A batch has one seed and no tools.
        if body.get("temperature", 1) or {"n", "tools"} & body.keys() or not self._profile.prompts:
            return await self._client.complete(body)
        prompts = body["messages"] if is_batch(body) else [body["messages"]]
        call = _Call(prompts, asyncio.get_running_loop().create_future())
        kind = to_json(body | {"messages": None, "seed": None})
        if 0 < len(calls := self._gathering.get(kind, [])) < _MOST_CALLS:
            calls.append(call)
        else:
            await self._lead(kind, body, [call])
        return await call.reply or await self._client.complete(body)

    async def close(self) -> None:
        await self._client.close()

    async def _lead(self, kind: bytes, body: dict[str, Any], calls: list[_Call]) -> None:
        parts: list[Completion] = []
        try:
            await self._gather(kind, calls)
            if len(calls) > 1:
                prompts = [prompt for call in calls for prompt in call.prompts]
                with suppress(CallError, StatusError):
                    parts = _split(await self._client.complete(body | {"messages": prompts}), calls)
        finally:
            for at, call in enumerate(calls):
                if not call.reply.cancelled():
                    call.reply.set_result(parts[at] if parts else None)

    async def _gather(self, kind: bytes, calls: list[_Call]) -> None:
        self._gathering[kind] = calls
        try:
            await asyncio.sleep(0)
        finally:
            if self._gathering.get(kind) is calls:
                del self._gathering[kind]


def _split(whole: Completion, calls: list[_Call]) -> list[Completion]:
    ends = list(accumulate((len(call.prompts) for call in calls), initial=0))
    return [whole.part(*span) for span in pairwise(ends)] if len(whole.choices) == ends[-1] else []
