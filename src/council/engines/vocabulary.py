"""Between a checkpoint's tokens and text: its chat template, and replies held to a grammar."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llguidance import LLMatcher, LLTokenizer, grammar_from
from numpy.typing import NDArray
from tokenizers import Tokenizer

from council.engines.checkpoint import Checkpoint
from council.errors import ConfigError, EngineError


class Vocabulary:
    """A checkpoint's tokenizer and chat template."""

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self._name = name
        self._checkpoint = checkpoint
        self._tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
        self._tokenizer.no_truncation()
        end = self._tokenizer.token_to_id(checkpoint.special_tokens.get("eos_token", ""))
        stops = dict.fromkeys(one for one in (end, *checkpoint.stop_tokens) if one is not None)
        self._bytes = LLTokenizer(checkpoint.tokenizer, eos_token=list(stops))
        self.spellings = [self._bytes.decode_str([one]) for one in range(self._bytes.vocab_size)]
        # A template comes with the checkpoint, so it runs in a sandbox. It gets no clock, which
        # would make the same subject another prompt each day.
        sandbox = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._compiled = lru_cache(sandbox.from_string)

    def prompt(self, messages: Sequence[Mapping[str, str]]) -> list[int]:
        try:
            text = self._compiled(self._checkpoint.template).render(
                messages=messages,
                add_generation_prompt=True,
                enable_thinking=False,
                raise_exception=_refuse,
                **self._checkpoint.special_tokens,
            )
        except TemplateError as error:
            raise ConfigError(
                f"The chat template of {self._name} failed: {error}. Serve it with vLLM or "
                "llama.cpp, and pass --endpoint."
            ) from None
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def writer(self, grammar: str, temperature: float, seed: int) -> "Writer":
        return Writer(self._bytes, grammar, temperature, seed)


class Writer:
    """Draws one reply, token by token, from among those that its GBNF grammar allows."""

    def __init__(self, tokenizer: LLTokenizer, grammar: str, temperature: float, seed: int) -> None:
        self._tokenizer = tokenizer
        self._matcher = LLMatcher(tokenizer, _translated(grammar), log_level=0)
        self._temperature = temperature
        self._random = np.random.default_rng(seed)
        self.tokens: list[int] = []
        self._take([])

    @property
    def is_done(self) -> bool:
        return self._matcher.is_stopped()

    @property
    def text(self) -> str:
        stops = self._tokenizer.eos_tokens
        return self._tokenizer.decode_str([one for one in self.tokens if one not in stops])

    def draw(self, logits: NDArray[np.float32]) -> None:
        allowed = np.flatnonzero(np.frombuffer(self._matcher.compute_logit_bias(), np.uint8))
        noise = self._temperature and self._temperature * self._random.gumbel(size=len(allowed))
        self._take([int(allowed[np.argmax(logits[allowed] + noise)])])

    def _take(self, drawn: list[int]) -> None:
        """And all that the grammar then forces, which needs no step of the model."""
        self._matcher.consume_tokens(drawn)
        self._matcher.consume_tokens(forced := self._matcher.compute_ff_tokens())
        self.tokens += drawn + forced
        if self._matcher.is_error():
            raise EngineError(f"A reply's grammar failed: {self._matcher.get_error()}")


@lru_cache(maxsize=256)
def _translated(grammar: str) -> str:
    return grammar_from("gbnf", grammar)


def _refuse(message: str) -> None:
    raise TemplateError(message)
