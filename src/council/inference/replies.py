"""Reading a chat completion, and telling what an error response means."""

import json
import re
from typing import Any, NamedTuple

import httpx
from pydantic import ValidationError

from council.inference.asks import Ask, Usage
from council.inference.faults import (
    InvalidReplyError,
    NoProbabilitiesError,
    ServerFaultError,
    TruncatedReplyError,
)
from council.inference.grammar import as_json
from council.inference.probabilities import option_probabilities

_THOUGHTS = re.compile(r"\A(?!\s*\{).*?</think>", re.DOTALL)
_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|max_model_len|too many tokens"
    r"|(prompt|input) is too long",
    re.IGNORECASE,
)


class Completion(NamedTuple):
    choices: list[dict[str, Any]]
    usage: Usage
    hidden_thoughts: bool

    @property
    def spent_on_thinking(self) -> bool:
        """The model used up its tokens before it began to answer."""
        message = self.choices[0]["message"]
        content = str(message.get("content") or "").lstrip()
        thought = message.get("reasoning") or message.get("reasoning_content")
        cut = self.choices[0].get("finish_reason") == "length"
        return cut and bool(thought or self.hidden_thoughts or content.startswith("<think>"))


class Parsed(NamedTuple):
    reply: dict[str, Any]
    probabilities: dict[str, float]


def read_completion(content: bytes) -> Completion:
    try:
        body = json.loads(content)
        choices = sorted(body["choices"], key=lambda choice: choice.get("index", 0))
        counts = body.get("usage") or {}
        usage = Usage(
            prompt_tokens=counts.get("prompt_tokens") or 0,
            cached_tokens=(counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            output_tokens=counts.get("completion_tokens") or 0,
        )
        if choices and all(isinstance(choice["message"], dict) for choice in choices):
            thought = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
            return Completion(choices, usage, bool(thought))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise ServerFaultError("the response is not a chat completion")


def parse_choice(choice: dict[str, Any], ask: Ask, body: dict[str, Any]) -> Parsed:
    """Validate one choice of the reply to `body`. Under a grammar, an option's start is enough."""
    bare = "response_format" not in body
    content = _FENCE.sub("", _THOUGHTS.sub("", str(choice["message"].get("content") or "")))
    key = next(iter(ask.reply.model_fields))
    begun = [
        word
        for word in ask.options
        if bare and content and word.lower().startswith(content.lower())
    ]
    if choice.get("finish_reason") == "length" and len(begun) != 1:
        raise TruncatedReplyError("the reply was cut off at its token limit")
    if len(begun) == 1:
        content = json.dumps({key: begun[0]})
    elif bare:
        content = as_json(content, ask)
    try:
        reply = ask.reply.model_validate_json(content).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "reply"
        raise InvalidReplyError(
            f"the reply does not fit its schema ({place}: {problem['msg']})"
        ) from None
    if not ask.options:
        return Parsed(reply, {})
    try:
        tokens = (choice.get("logprobs") or {}).get("content") or []
        if not any(token.get("top_logprobs") for token in tokens):
            raise NoProbabilitiesError("the reply has no token probabilities")
        shares = option_probabilities(tokens, key, ask.options)
    except (LookupError, TypeError, AttributeError):
        raise InvalidReplyError("the reply's token probabilities are malformed") from None
    if not shares[reply[key]]:
        raise InvalidReplyError("the token probabilities give none to the answer that was written")
    names = dict(zip(ask.options, ask.names, strict=True))
    return Parsed({key: names[reply[key]]}, {names[form]: p for form, p in shares.items()})


def error_text(response: httpx.Response, api_key: str | None) -> str:
    """The server's own explanation, without the key that some servers repeat in it."""
    try:
        detail = response.json()
        detail = detail.get("error", detail)
        detail = " ".join(filter(None, (detail["message"], detail.get("param"))))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        detail = response.text
    text = " ".join(detail.replace(api_key, "[key]").split() if api_key else detail.split())
    return f"HTTP {response.status_code}: {text[:400]}".rstrip(": .")
