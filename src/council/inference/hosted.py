"""Hosted providers, through Pydantic AI, which knows each one's API and each model's limits."""

import warnings
from collections.abc import Iterator
from typing import Any, cast

import httpx2
import pydantic_ai as ai
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from council.errors import ConfigError
from council.inference.endpoints import CONNECT_SECONDS, Endpoint
from council.inference.faults import ServerFaultError, StatusError, UnavailableError
from council.inference.hosted_models import hosted_model
from council.inference.replies import Completion
from council.network import certificates
from council.settings import ModelSettings

# Providers disagree on the status of these, so each gets the one that `Server` knows it by.
_STATUSES: dict[type[Exception], int] = {
    exceptions.ModelQuotaExceededError: 402,
    exceptions.ModelContextWindowExceededError: 413,
    exceptions.ModelNotFoundError: 404,
    exceptions.ModelOverloadedError: 503,
}
_EFFORTS = {0: False, 1: "minimal", 4096: "low", 16384: "medium"}
"""By the least `thinking_tokens` that leave room for each."""


class HostedClient:
    """Puts a body into one provider's own form, and its reply into that of a chat completion."""

    def __init__(self, endpoint: Endpoint, name: str, own: ModelSettings) -> None:
        self._endpoint = endpoint
        self._http = httpx2.AsyncClient(
            verify=certificates(),
            proxy=endpoint.proxy,
            trust_env=False,
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        )
        try:
            self._model = hosted_model(endpoint, name, self._http)
        except exceptions.UserError as error:
            raise ConfigError(f"Cannot use {endpoint.url}: {error}") from None
        self._settings: dict[str, Any] = {
            "thinking": _EFFORTS[max(least for least in _EFFORTS if least <= own.thinking_tokens)],
            # By default it may pass a request on to a host that ignores the schema, or shorten it.
            "openrouter_provider": {"require_parameters": True},
            "openrouter_transforms": [],
        }
        if endpoint.provider != "mistral":  # Its client never retries.
            self._settings["max_retries"] = 0
        if own.extra_body:
            self._settings["extra_body"] = own.extra_body
        # A model that must think takes no temperature or probabilities, and scans go on without.
        warnings.filterwarnings("ignore", "Sampling parameters")

    async def complete(self, body: dict[str, Any]) -> Completion:
        settings = self._settings | {key: body[key] for key in {"temperature", "seed"} & {*body}}
        settings["max_tokens"] = body.get("max_tokens") or body["max_completion_tokens"]
        if top := body.get("logprobs") and body["top_logprobs"]:
            for family in ("openai", "google"):
                settings |= {f"{family}_logprobs": True, f"{family}_top_logprobs": top}
        try:
            response = await model_request(
                self._model,
                list(_messages(body["messages"])),
                model_settings=cast("ai.ModelSettings", settings),
                model_request_parameters=self._parameters(body),
                instrument=False,
            )
        except (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior) as error:
            raise self._fault(error) from None
        return _completion(response, calls_tools="tools" in body)

    async def close(self) -> None:
        await self._http.aclose()

    def _parameters(self, body: dict[str, Any]) -> ModelRequestParameters:
        """A model that takes no schema for its reply gives the reply as a tool's arguments."""
        if "tools" in body:
            tools = [
                ai.ToolDefinition(
                    name=own["name"],
                    description=own["description"],
                    parameters_json_schema=own["parameters"],
                )
                for own in (tool["function"] for tool in body["tools"])
            ]
        else:
            own = body["response_format"]["json_schema"]
            if self._model.profile.get("supports_json_schema_output"):
                shape = OutputObjectDefinition(own["schema"], own["name"], strict=True)
                return ModelRequestParameters(output_mode="native", output_object=shape)
            tools = [ai.ToolDefinition(name=own["name"], parameters_json_schema=own["schema"])]
        return ModelRequestParameters(
            output_mode="tool", output_tools=tools, allow_text_output=False
        )

    def _fault(self, error: Exception) -> Exception:
        stated = getattr(error, "status_code", None)
        text = self._endpoint.quoted(_message_of(getattr(error, "body", None)) or str(error))
        if isinstance(error, exceptions.ModelConnectionError):
            return UnavailableError(f"cannot connect: {text}")
        if not stated and not isinstance(error, exceptions.ModelRequestRejectedError):
            return ServerFaultError(text)
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), stated)
        if isinstance(error, exceptions.ModelAuthenticationError) and stated != 403:
            status = 401
        wait = getattr(error, "retry_after", None) or 0
        return StatusError(status or 400, f"HTTP {stated}: {text}" if stated else text, wait)


def _message_of(body: object) -> str | None:
    """The provider's own sentence, without the rest of its error, which may repeat the prompt."""
    if isinstance(body, dict):
        return _message_of(body.get("error")) or _message_of(body.get("message"))
    return body if isinstance(body, str) else None


def _messages(messages: list[dict[str, Any]]) -> Iterator[ai.ModelMessage]:
    called: dict[str, str] = {}
    for message in messages:
        text = message["content"]
        match message["role"]:
            case "system":
                yield ai.ModelRequest([ai.SystemPromptPart(text)])
            case "user":
                yield ai.ModelRequest([ai.UserPromptPart(text)])
            case "tool":
                call = message["tool_call_id"]
                yield ai.ModelRequest([ai.ToolReturnPart(called[call], text, call)])
            case _:
                calls = [
                    ai.ToolCallPart(
                        one["function"]["name"], one["function"]["arguments"], one["id"]
                    )
                    for one in message.get("tool_calls", ())
                ]
                called |= {one.tool_call_id: one.tool_name for one in calls}
                yield ai.ModelResponse(calls) if calls else ai.ModelResponse([ai.TextPart(text)])


def _completion(response: ai.ModelResponse, calls_tools: bool) -> Completion:
    details, calls = response.provider_details or {}, response.tool_calls
    text = calls[0].args_as_json_str() if calls and not calls_tools else response.text
    functions = [{"name": one.tool_name, "arguments": one.args_as_json_str()} for one in calls]
    message = {
        "content": text,
        "refusal": details.get("refusal"),
        "tool_calls": [
            {"id": one.tool_call_id, "function": function}
            for one, function in zip(calls, functions, strict=True)
        ],
    }
    choice = {
        "message": message,
        "finish_reason": response.finish_reason,
        "logprobs": {"content": _tokens(details.get("logprobs") or [])},
    }
    usage = {
        "prompt_tokens": response.usage.input_tokens,
        "cached_tokens": response.usage.cache_read_tokens,
        "output_tokens": response.usage.output_tokens,
    }
    return Completion([choice], usage, hidden_thoughts=not text)


def _tokens(logprobs: Any) -> list[dict[str, Any]]:
    """Gemini lists the chosen tokens and their alternatives apart."""
    if isinstance(logprobs, list):
        return logprobs

    def token(one: dict[str, Any]) -> dict[str, Any]:
        return {"token": one["token"], "logprob": one["log_probability"] or 0}

    chosen, top = logprobs["chosen_candidates"] or (), logprobs["top_candidates"] or ()
    return [
        token(one) | {"top_logprobs": list(map(token, others["candidates"]))}
        for one, others in zip(chosen, top, strict=False)
    ]
