"""Reading a chat completion."""

import json
import re
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from council.errors import RefusedError
from council.inference.faults import (
    InvalidReplyError,
    NoProbabilitiesError,
    TruncatedReplyError,
)
from council.inference.grammar import as_json
from council.inference.probabilities import option_probabilities
from council.inference.requests import ModelRequest, Reply, ToolCall, wire_forms

_THOUGHTS = re.compile(r"\A(?!\s*\{).*?</think>", re.DOTALL)
_FENCE = re.compile(r"\A\s*```(?:json)?|```\s*\Z")


class Completion(NamedTuple):
    """A chat completion, whose choices are yet to be validated."""

    choices: list[dict[str, Any]]
    usage: dict[str, int]
    """By the fields of `Usage`."""
    hidden_thoughts: bool

    def part(self, start: int, end: int) -> Completion:
        """Those choices. A server counts the tokens of all together, so each gets an equal share."""
        count = len(self.choices)
        usage = {name: n * end // count - n * start // count for name, n in self.usage.items()}
        return Completion(self.choices[start:end], usage, self.hidden_thoughts)

    @property
    def spent_on_thinking(self) -> bool:
        """The model used up its tokens before it began to answer."""
        message = self.choices[0]["message"]
        content, thought = _text(message).lstrip(), _thought(message)
        cut = self.choices[0].get("finish_reason") == "length"
        return cut and bool(thought or self.hidden_thoughts or content.startswith("<think>"))


def read_completion(content: bytes) -> Completion | None:
    try:
        body = json.loads(content)
        choices = sorted(body["choices"], key=lambda choice: choice.get("index", 0))
        counts = body.get("usage") or {}
        usage = {
            "prompt_tokens": int(counts.get("prompt_tokens") or 0),
            "cached_tokens": int(
                (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            ),
            "output_tokens": int(counts.get("completion_tokens") or 0),
        }
        if choices and all(isinstance(choice["message"], dict) for choice in choices):
            thought = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
            # Some count thoughts only in the total.
            unlisted = counts.get("total_tokens") or 0
            unlisted -= usage["prompt_tokens"] + usage["output_tokens"]
            return Completion(choices, usage, bool(thought) or unlisted > 0)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        pass
    return None


def parse_choice(
    choice: dict[str, Any], request: ModelRequest, constrained: bool = True
) -> dict[str, Any]:
    """The fields of a response, from one choice. Under a grammar, an option's start is enough."""
    message, ending = choice["message"], choice.get("finish_reason")
    if message.get("refusal") or ending == "content_filter":
        reason = " ".join(str(message.get("refusal") or "its content filter stopped it").split())
        raise RefusedError(f"the provider refused the request ({reason[:400].rstrip('.')})")
    if not constrained:  # Whatever it wrote, the likeliest option is its answer.
        shares = _probabilities(choice, request)
        reply = {_key_of(request.reply): max(shares, key=shares.__getitem__)}
        return {"reply": reply, "probabilities": shares}
    # A server that waits for a thought's end, where a schema allows none, files the reply as one.
    written = _text(message) or (_thought(message) if ending == "stop" else "")
    content = _FENCE.sub("", _THOUGHTS.sub("", written))
    names = {form: name for name, form in wire_forms(request.options).items()}
    start = content.lower() if request.plain else ""
    begun = [form for form in names if start and form.lower().startswith(start)]
    if ending == "length" and len(begun) != 1:
        raise TruncatedReplyError("the reply was cut off at its token limit")
    if request.tools:
        return {"tool_calls": _tool_calls(message, request)}
    if not names:
        return {"reply": validated(as_json(content, request), request.reply).model_dump()}
    key = _key_of(request.reply)
    answer = names[begun[0] if len(begun) == 1 else getattr(validated(content, request.reply), key)]
    if not (shares := _probabilities(choice, request))[answer]:
        raise InvalidReplyError("the token probabilities give none to the answer that was written")
    return {"reply": {key: answer}, "probabilities": shares}


def _probabilities(choice: dict[str, Any], request: ModelRequest) -> dict[str, float]:
    forms = wire_forms(request.options)
    try:
        tokens = (choice.get("logprobs") or {}).get("content") or []
        if not any(token.get("top_logprobs") for token in tokens):
            raise NoProbabilitiesError("the reply has no token probabilities")
        shares = option_probabilities(tokens, _key_of(request.reply), tuple(forms.values()))
    except LookupError, TypeError, AttributeError:
        raise InvalidReplyError("the reply's token probabilities are malformed") from None
    return {name: shares[form] for name, form in forms.items()}


@cache
def _key_of(reply: type[Reply]) -> str:
    return next(iter(reply.model_fields))


def _text(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, list):
        return str(content)
    return "".join(str(one.get("text", "")) for one in content if isinstance(one, dict))


def _thought(message: dict[str, Any]) -> str:
    return str(message.get("reasoning") or message.get("reasoning_content") or "")


def _tool_calls(message: dict[str, Any], request: ModelRequest) -> list[ToolCall]:
    shapes = {tool.name: tool.parameters for tool in request.tools}
    try:
        calls = [(str(one["id"]), one["function"]) for one in message["tool_calls"]]
        checked = [
            ToolCall(
                id,
                own["name"],
                validated(own["arguments"], shapes[own["name"]]).model_dump_json(by_alias=True),
            )
            for id, own in calls
        ]
    except LookupError, TypeError:
        checked = []
    if not checked:
        raise InvalidReplyError("the reply is not a call of the tools that were offered")
    return checked


def validated(content: str, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "reply"
        raise InvalidReplyError(
            f"the reply does not fit its schema ({place}: {problem['msg']})"
        ) from None
