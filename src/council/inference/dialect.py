"""What a model's servers accept, learnt from what they refuse."""

import re
from collections.abc import Callable
from typing import Any

from council.inference.asks import Ask, Exchange, schema_of
from council.inference.endpoints import Served
from council.inference.grammar import grammar_for
from council.settings import ModelSettings

_THINKING_TOKENS = 4096
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
# The parameters that a request can do without, and how a refusal names each.
_DISPENSABLE = {
    "max_tokens": r"max_completion_tokens",
    "chat_template_kwargs": r"chat_template_kwargs",
    "reasoning_effort": r"reasoning[_. ]effort",
    "logprobs": r"log_?prob",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "n": r"(?<![\w\\])n\b|n_cmpl|candidate|multiple (choices|completions)",
}
_BOUNDS = re.compile(r"\bm(in|ax)Items\b|'m(in|ax)imum'|\bmaximum, minimum\b")
_GRAMMAR = {"grammar", "structured_outputs"}
_NO_GRAMMAR = re.compile("grammar|structured.output", re.IGNORECASE)


class Dialect:
    def __init__(
        self, settings: ModelSettings, served: Served, warn: Callable[[str], None]
    ) -> None:
        self._embedded = served.engine == "embedded"
        self._vllm = served.engine == "vllm"
        self._grammars = served.grammars
        self._warn = warn
        self._thinking_tokens = settings.thinking_tokens
        context = settings.context or served.context or 2 * _THINKING_TOKENS
        self._room_to_think = min(_THINKING_TOKENS, context // 2)
        self._extra = dict(settings.extra_body)
        if served.engine in ("embedded", "llamacpp", "vllm") and not settings.thinking_tokens:
            self._extra.setdefault("chat_template_kwargs", _NO_THINKING["chat_template_kwargs"])
        self._top_logprobs = 20
        self._replies_without_logprobs = 0
        self.accepted: set[str] = set()
        self.refused: set[str] = {"n"} if self._embedded else set()

    @property
    def is_plain(self) -> bool:
        """Words and sentences come without JSON around them. A grammar leaves no room to think."""
        return self._embedded or (self._grammars and not self._thinking_tokens)

    def body(
        self, model: str, ask: Ask, seed: int, count: int, temperature: float, room: int
    ) -> dict[str, Any]:
        """`room` multiplies the ask's token limit, after a reply was cut off."""
        max_tokens = ask.max_tokens * room
        examples, user = ask.as_plain[:2] if self.is_plain else (ask.examples, ask.user)
        body: dict[str, Any] = {
            "model": model,
            "messages": [
                {"role": "system", "content": ask.system},
                *(message for example in examples for message in self._shown(example)),
                {"role": "user", "content": user},
            ],
            "temperature": temperature,
            "seed": seed,
        }
        # vLLM's JSON is compact as it is.
        if self.is_plain and (ask.options or ask.plain or not self._vllm):
            grammar = {"grammar": grammar_for(ask)}
            body |= {"structured_outputs": grammar} if self._vllm else grammar
            if room == 1 and ask.options:
                max_tokens = 1  # No decoding step at all, not even for the end of the reply.
        else:
            schema = schema_of(ask.reply, bounds="bounds" not in self.refused)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": ask.name, "strict": True, "schema": schema},
            }
        limit = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
        body[limit] = max_tokens + self._thinking_tokens
        if count > 1:
            body["n"] = count
        if ask.options:
            body |= {"logprobs": True, "top_logprobs": self._top_logprobs}
        return {
            name: value for name, value in (body | self._extra).items() if name not in self.refused
        }

    def _shown(self, example: Exchange) -> list[dict[str, str]]:
        """With the answer in the form that this server makes the model write."""
        if not (example.key or self.is_plain):
            return []
        answer = example.word if self.is_plain else f'{{"{example.key}": "{example.word}"}}'
        return [{"role": "user", "content": example.user}, {"role": "assistant", "content": answer}]

    def adapt(self, body: dict[str, Any], refusal: str) -> bool:
        """Do without the parameter that a refusal names. False if it names none."""
        if _BOUNDS.search(refusal) and _BOUNDS.search(str(body.get("response_format"))):
            self.refuse("bounds")  # Replies are still held to them here.
            return True
        if _GRAMMAR & body.keys() and not _GRAMMAR & self.accepted and _NO_GRAMMAR.search(refusal):
            self._grammars = False
            return not self._embedded
        for name, pattern in _DISPENSABLE.items():
            if name in body and name not in self.accepted and re.search(pattern, refusal, re.I):
                if name == "logprobs" and body["top_logprobs"] > 5:
                    self._top_logprobs = 5
                else:
                    self.refuse(name)
                return True
        return False

    def refuse(self, name: str) -> None:
        if name == "temperature" and name not in self.refused:
            self._warn("takes no temperature, so every persona samples at the server's own")
        self.refused.add(name)

    def note_success(self, body: dict[str, Any]) -> None:
        # A server may take one temperature and refuse the next, and n=2 and refuse n=9.
        self.accepted |= body.keys() - {"temperature", "n"}

    def note_missing_logprobs(self) -> None:
        """A few replies without them show that there are none; one may be an accident."""
        self._replies_without_logprobs += 1
        if self._replies_without_logprobs >= 3 and "logprobs" not in self.accepted:
            self.refuse("logprobs")

    def allow_thinking(self, body: dict[str, Any]) -> bool:
        """Ask a model that thinks not to, and leave it room in case it must."""
        limit = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
        if self._embedded or body[limit] > self._room_to_think:
            return False
        if not self._thinking_tokens:
            self._extra = _NO_THINKING | self._extra
        self._thinking_tokens = max(self._thinking_tokens, self._room_to_think)
        return True
