"""A request as the body of an OpenAI-style chat completion, less what the servers have refused."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from council.inference.endpoints import NO_THINKING, ModelInfo
from council.inference.grammar import grammar_for
from council.inference.model import ModelProfile
from council.inference.requests import ChatMessage, Messages, ModelRequest, schema_of
from council.settings import ModelSettings

TOKEN_IDS = "logprob_token_ids"
_VLLM_WITH_TOKEN_IDS = (0, 32)
_THINKING_TOKENS = 4096
# Templates differ in what they call the switch, and ignore the name that is not theirs.
_THINKING = {"chat_template_kwargs": {"enable_thinking": True, "thinking": True}}
# The parameters that a request can do without. A refusal has no code for which one it means, so
# these are the names that servers call each by.
_DISPENSABLE = {
    "max_tokens": r"max_completion_tokens",
    "chat_template_kwargs": r"chat_template_kwargs|chat_template is not supported",
    "reasoning_effort": r"reasoning[_. ]effort",
    TOKEN_IDS: r"log_?prob",
    "logprobs": r"log_?prob|handle the requested parameters",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "n": r"(?<![\w\\])n\b|n_cmpl|multiple (choices|completions)",
}
_BOUNDS = re.compile(r"\bm(in|ax)Items\b|'m(in|ax)imum'|\bmaximum, minimum\b")
_NO_SYSTEM = re.compile("system (role|message)s? (is |are )?not supported", re.IGNORECASE)
_GRAMMAR = {"grammar", "structured_outputs"}
_NO_GRAMMAR = re.compile("grammar|structured.output", re.IGNORECASE)


class ChatEncoder:
    """Writes the bodies for one model, and narrows its profile by what its servers refuse."""

    def __init__(
        self,
        own: ModelSettings,
        info: ModelInfo,
        profile: ModelProfile,
        warn: Callable[[str], None],
    ) -> None:
        self._name = info.name
        self._embedded = info.engine == "embedded"
        self._vllm = info.engine == "vllm"
        self._profile = profile
        self._warn = warn
        self._room_to_think = min(_THINKING_TOKENS, (profile.context or 2 * _THINKING_TOKENS) // 2)
        self._thinking_tokens = own.thinking_tokens or self._room_to_think * info.must_think
        self._extra = dict(own.extra_body)
        if info.engine in ("embedded", "llamacpp", "sglang", "vllm"):
            self._extra = (_THINKING if self._thinking_tokens else NO_THINKING) | self._extra
        if self._vllm and self._thinking_tokens:
            # It closes a thought that runs over. Where no thought could come first, it is refused.
            self._extra.setdefault("thinking_token_budget", self._thinking_tokens)
        self._top_logprobs = 20
        self._replies_without_logprobs = 0
        self.accepted: set[str] = set()
        self._refused: set[str] = set() if info.version >= _VLLM_WITH_TOKEN_IDS else {TOKEN_IDS}

    def wants_tokens(self, request: ModelRequest) -> bool:
        """Whether to name its options' tokens, which takes the place of a grammar."""
        return request.is_one_word and TOKEN_IDS not in self._refused

    def body(self, requests: Sequence[ModelRequest], tokens: Sequence[int] = ()) -> dict[str, Any]:
        """For one call: the samples of a request, or a batch of prompts."""
        request, are_several = requests[0], requests[0].key != requests[-1].key
        body: dict[str, Any] = {
            "model": self._name,
            "messages": list(map(self._turns, requests)) if are_several else self._turns(request),
            "temperature": request.temperature,
            "seed": request.seed,
            **({TOKEN_IDS: tokens} if tokens else self._shape(request)),
        }
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body[limit] = (1 if request.is_one_word else request.max_tokens) + self._thinking_tokens
        if len(requests) > 1 and not are_several:
            body["n"] = len(requests)
        if request.options:
            body |= {"logprobs": True, "top_logprobs": self._top_logprobs}
        return {
            name: one for name, one in (body | self._extra).items() if name not in self._refused
        }

    def _turns(self, request: ModelRequest) -> list[dict[str, Any]]:
        messages = _folded(request.messages) if "system" in self._refused else request.messages
        return [*_opening(messages[:-1]), _message(messages[-1])]

    def _shape(self, request: ModelRequest) -> dict[str, Any]:
        bounds = "bounds" not in self._refused
        if request.tools:
            functions = (
                {"name": name, "description": description, "parameters": schema_of(shape, bounds)}
                for name, description, shape in request.tools
            )
            tools = [{"type": "function", "function": function} for function in functions]
            return {"tools": tools, "tool_choice": "required"}
        # Given a schema, llama.cpp lets the model indent its JSON. vLLM's is compact as it is.
        if request.plain or (self._profile.plain and not self._vllm and not request.options):
            grammar = {"grammar": grammar_for(request)}
            return {"structured_outputs": grammar} if self._vllm else grammar
        schema = {"name": request.name, "strict": True, "schema": schema_of(request.reply, bounds)}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}

    def adapt(self, body: dict[str, Any], refusal: str) -> bool:
        """Do without the parameter that a refusal names. False if it names none."""
        if is_batch(body):
            # A proxy may pass on only the usual address. And a refusal belongs to one prompt.
            self._profile.prompts = False
            return True
        if _BOUNDS.search(refusal) and _BOUNDS.search(str(body.get("response_format"))):
            self.refuse("bounds")  # Replies are still held to them here.
            return True
        if _NO_SYSTEM.search(refusal) and body["messages"][0]["role"] == "system":
            self.refuse("system")
            return True
        if _GRAMMAR & body.keys() and not _GRAMMAR & self.accepted and _NO_GRAMMAR.search(refusal):
            self._profile.plain = self._embedded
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
        if name == "temperature" and name not in self._refused:
            self._warn(
                f"{self._name} takes no temperature, so personas sample at the server's own."
            )
        self._refused.add(name)
        self._profile.probabilities &= name != "logprobs"
        self._profile.samples &= name != "n"

    def note_success(self, body: dict[str, Any]) -> None:
        # A server may take one temperature and refuse the next, and n=2 and refuse n=9.
        self.accepted |= body.keys() - {"temperature", "n"}

    def doubts_logprobs(self) -> bool:
        """Note a reply without them. A few show that there are none; one may be an accident."""
        self._replies_without_logprobs += 1
        if (doubted := "logprobs" not in self.accepted) and self._replies_without_logprobs >= 3:
            self.refuse("logprobs")
        return doubted

    def doubts_tokens(self, body: dict[str, Any]) -> bool:
        """Note an invalid reply. A model that never opens with its answer needs the grammar."""
        if doubted := TOKEN_IDS in body and TOKEN_IDS not in self.accepted:
            self.refuse(TOKEN_IDS)
        return doubted

    def allow_thinking(self, body: dict[str, Any]) -> bool:
        """Ask a model that thinks not to, and leave it room in case it must. A grammar leaves none."""
        limit = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
        if self._embedded or body[limit] > self._room_to_think:
            return False
        if not self._thinking_tokens:
            self._extra = NO_THINKING | {"reasoning_effort": "none"} | self._extra
        self._thinking_tokens = max(self._thinking_tokens, self._room_to_think)
        self._profile.plain = False
        return True


def is_batch(body: dict[str, Any]) -> bool:
    return isinstance(body["messages"][0], list)


def _folded(messages: Messages) -> Messages:
    """With the system message at the start of the first question, for a template that has none."""
    system, first, *rest = messages
    return (first._replace(content=f"{system.content}\n\n{first.content}"), *rest)


@lru_cache(maxsize=256)
def _opening(messages: Messages) -> list[dict[str, Any]]:
    return list(map(_message, messages))


def _message(message: ChatMessage) -> dict[str, Any]:
    encoded: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.tool_call_id:
        encoded["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        encoded["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in message.tool_calls
        ]
    return encoded
