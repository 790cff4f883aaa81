"""Catching a server that cuts a long prompt without saying so, as Ollama does."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from council.errors import TooLongError
from council.inference.faults import CutPromptError
from council.inference.replies import Completion

# No server's context is so small that it would cut a prompt of this many bytes.
_ALWAYS_FITS = 3000


class TruncationGuard:
    """Sends a prompt again with padding: if the server's count does not rise, it cuts.

    That is paid once for each new longest prompt, and only where the context is unknown.
    """

    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted
        self._fits = _ALWAYS_FITS
        self._cut_counts: set[int] = set()
        self._checking = asyncio.Lock()

    async def check(
        self,
        body: dict[str, Any],
        completion: Completion,
        send: Callable[[dict[str, Any]], Awaitable[Completion]],
    ) -> None:
        """Raise unless the completion's prompt tokens are the whole of the body's prompt."""
        counted = completion.usage["prompt_tokens"]
        if self._trusted or not counted:
            return
        size = sum(weight(message["content"]) for message in body["messages"])
        if size > self._fits and counted not in self._cut_counts:
            async with self._checking:
                if size > self._fits and counted not in self._cut_counts:
                    await self._measure(body, counted, size, send)
        if counted in self._cut_counts and size > _ALWAYS_FITS:
            raise CutPromptError(
                f"the server cut the prompt to {counted:,} tokens without saying so. "
                "Raise its context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
            )

    async def _measure(
        self,
        body: dict[str, Any],
        counted: int,
        size: int,
        send: Callable[[dict[str, Any]], Awaitable[Completion]],
    ) -> None:
        # Ollama drops whole messages, the earliest first, and keeps the system's and the last.
        messages = list(body["messages"])
        first = next(at for at, one in enumerate(messages) if one["role"] != "system")

        async def count(*messages: dict[str, str]) -> int:
            single = {name: value for name, value in body.items() if name != "n"}
            return (await send(single | {"messages": list(messages)})).usage["prompt_tokens"]

        padding = " and" * (size // 80)
        messages[first] = messages[first] | {"content": messages[first]["content"] + padding}
        try:
            rises = await count(*messages) > counted
        except TooLongError:
            rises = True  # It refuses what does not fit, so it does not cut.
        if rises:
            self._fits = size
        elif await count({"role": "user", "content": "Reply in JSON."}) < counted:
            self._cut_counts.add(counted)
        else:
            self._trusted = True  # Its counts never change, so they can tell nothing.


def weight(text: str) -> int:
    """Bytes, with digits counted as the whole token that each often is."""
    return len(text.encode()) + 3 * sum(map(text.count, "0123456789"))
