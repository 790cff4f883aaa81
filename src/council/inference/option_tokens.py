"""The tokens that begin a question's options, for a server that gives their exact probabilities."""

import asyncio
from contextlib import suppress

from council.inference.endpoints import Endpoint
from council.inference.faults import UnavailableError
from council.inference.grammar import spellings
from council.inference.probabilities import options_begun_by
from council.inference.requests import wire_forms

_MOST_TOKENS = 128  # vLLM refuses a longer list.


class OptionTokens:
    """Asks a vLLM server's tokenizer once for each list of options."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._known: dict[tuple[str, ...], list[int]] = {}
        self._turn = asyncio.Lock()

    async def of(self, options: tuple[str, ...], endpoint: Endpoint) -> list[int]:
        """Empty unless every option has a first token that begins no other."""
        if options not in self._known:
            # A server that is down fails the request too, and the pool deals with that.
            async with self._turn:
                with suppress(UnavailableError):
                    if options not in self._known:
                        self._known[options] = await self._find(options, endpoint)
        return self._known.get(options, [])

    async def _find(self, options: tuple[str, ...], endpoint: Endpoint) -> list[int]:
        forms = tuple(wire_forms(options).values())
        # Some tokenizers put a space before a text's first word, and none after a line break.
        text = "".join(f"\n{word}\n {word}" for word in spellings(forms))
        begun = {
            token: fitting[0]
            for token, spelling in await endpoint.token_ids(self._model, text)
            if len(fitting := options_begun_by(spelling, forms)) == 1
        }
        is_usable = set(begun.values()) == set(forms) and len(begun) <= _MOST_TOKENS
        return sorted(begun) if is_usable else []
