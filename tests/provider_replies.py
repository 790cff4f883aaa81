"""Each hosted provider's API on loopback, with replies in the shapes that its reference gives."""

import json
import math

from scripted import Raw, example

KEY = "sk-provider"


def odds(schema):
    """The first option at 0.9, and the rest of the probability shared."""
    ((key, shape),) = schema["properties"].items()
    first, *others = shape["enum"]
    shares = {first: 0.9} | dict.fromkeys(others, 0.1 / len(others))
    return f'{{"{key}": "', [(word, math.log(p)) for word, p in shares.items()]


def chat(body, message, finish_reason="stop", **more):
    choice = {"index": 0, "message": {"role": "assistant", **message}, **more}
    usage = {"prompt_tokens": len(str(body["messages"])) // 4, "completion_tokens": 7}
    return Raw(
        200,
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1798761600,
            "model": body["model"],
            "provider": "Host",
            "choices": [choice | {"finish_reason": finish_reason}],
            "usage": usage | {"total_tokens": sum(usage.values())},
        },
    )


def chat_answer(body, wrapped=lambda text: text):
    if tools := body.get("tools"):
        own = tools[0]["function"]
        function = {"name": own["name"], "arguments": json.dumps(example(own["parameters"]))}
        call = {"id": "call12345", "type": "function", "function": function}
        return chat(body, {"content": None, "tool_calls": [call]}, "tool_calls")
    schema, logprobs = body["response_format"]["json_schema"]["schema"], None
    if body.get("logprobs"):
        opening, options = odds(schema)
        top = [{"token": word, "logprob": level, "bytes": None} for word, level in options]
        certain = {"token": opening, "logprob": 0, "bytes": None, "top_logprobs": []}
        logprobs = {"content": [certain, top[0] | {"top_logprobs": top}]}
    return chat(body, {"content": wrapped(json.dumps(example(schema)))}, logprobs=logprobs)


class OpenAI:
    name, model, base = "openai", "gpt-4.1", "/v1"
    path = "/v1/chat/completions"
    key_header = "authorization"
    sampling = "probability"
    reason = "I cannot help with that"
    bad_key = Raw(401, {"error": {"message": f"Incorrect key: {KEY}", "code": "invalid_api_key"}})

    def answer(self, body):
        return chat_answer(body)

    def refusal(self, body):
        return chat(body, {"content": None, "refusal": f"{self.reason}."})


class OpenAIReasoning(OpenAI):
    """It takes no probabilities, and gives an error where its thoughts use up the limit."""

    model, sampling = "o3", "classic"

    def answer(self, body):
        assert not {"temperature", "logprobs", "max_tokens"} & body.keys()
        if body["max_completion_tokens"] > 1000:
            return chat_answer(body)
        message = (
            "Could not finish the message because max_tokens or model output limit was reached."
        )
        return Raw(400, {"error": {"message": message, "type": "invalid_request_error"}})


class Azure(OpenAI):
    name, model = "azure", "our-deployment"
    path = "/openai/deployments/our-deployment/chat/completions"
    base = f"{path}?api-version=2024-10-21"
    key_header = "api-key"
    reason = "content filter"

    def refusal(self, body):
        return Raw(400, {"error": {"message": "Filtered.", "code": "content_filter"}})


class AzureV1(Azure):
    base, path, key_header = "/openai/v1", "/openai/v1/chat/completions", "authorization"

    def refusal(self, body):
        return chat(body, {"content": None}, "content_filter")


class OpenRouter(OpenAI):
    name, model, base = "openrouter", "openai/gpt-4.1", "/api/v1"
    path = "/api/v1/chat/completions"
    reason = "Your input was flagged"

    def answer(self, body):
        assert body["provider"] == {"require_parameters": True}
        return chat_answer(body)

    def refusal(self, body):
        metadata = {
            "reasons": ["harassment"],
            "flagged_input": "FORBIDDEN",
            "provider_name": "Host",
        }
        return Raw(403, {"error": {"code": 403, "message": self.reason, "metadata": metadata}})


class Ollama(OpenAI):
    name, model = "ollama", "qwen3:8b"
    reason = "invalid input"

    def refusal(self, body):
        return Raw(400, {"error": {"message": self.reason, "type": "invalid_request_error"}})


class Mistral(OpenAI):
    name, model, sampling = "mistral", "magistral-medium-latest", "classic"
    reason = "Blocked by a guardrail"
    bad_key = Raw(401, {"detail": "Unauthorized"})

    def answer(self, body):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see."}]}
        return chat_answer(body, lambda text: [thought, {"type": "text", "text": text}])

    def refusal(self, body):
        return Raw(403, {"object": "error", "message": self.reason})


class Anthropic:
    name, model, base = "anthropic", "claude-sonnet-5-5", "/v1"
    path = "/v1/messages"
    key_header = "authorization"
    sampling = "classic"
    reason = "content filter"
    bad_key = Raw(
        401, {"type": "error", "error": {"type": "authentication_error", "message": "invalid key"}}
    )

    def answer(self, body):
        if tools := body.get("tools"):
            call = {"name": tools[0]["name"], "input": example(tools[0]["input_schema"])}
            return self.message([{"type": "tool_use", "id": "toolu_1", **call}], "tool_use")
        schema = body["output_config"]["format"]["schema"]
        assert "'maximum'" not in str(schema)
        return self.message([{"type": "text", "text": json.dumps(example(schema))}], "end_turn")

    def refusal(self, body):
        return self.message([], "refusal")

    def message(self, content, stop_reason):
        own = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model}
        usage = {"input_tokens": 50, "output_tokens": 7}
        return Raw(200, own | {"content": content, "stop_reason": stop_reason, "usage": usage})


class Gemini:
    """It thinks whatever it is told, and so writes nothing unless it has room."""

    name, model, base = "gemini", "gemini-3.8-flash", "/v1beta/openai"
    path = "/v1beta/models/gemini-3.8-flash:generateContent"
    key_header = "x-goog-api-key"
    sampling = "probability"
    reason = "content filter"
    bad_key = Raw(
        400,
        {
            "error": {
                "code": 400,
                "message": "API key not valid. Please pass a valid API key.",
                "status": "INVALID_ARGUMENT",
                "details": [
                    {
                        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                        "reason": "API_KEY_INVALID",
                    }
                ],
            }
        },
    )

    def answer(self, body):
        config = body["generationConfig"]
        if config["maxOutputTokens"] < 1000:
            return self.candidate([], "MAX_TOKENS")
        if tools := body.get("tools"):
            own = tools[0]["functionDeclarations"][0]
            schema = own.get("parametersJsonSchema") or own["parameters_json_schema"]
            return self.candidate(
                [{"functionCall": {"name": own["name"], "args": example(schema)}}]
            )
        schema, more = config["responseJsonSchema"], {}
        if config.get("responseLogprobs"):
            opening, options = odds(schema)
            steps = [[{"token": opening}], [{"token": w, "logProbability": p} for w, p in options]]
            more["logprobsResult"] = {
                "chosenCandidates": [step[0] for step in steps],
                "topCandidates": [{"candidates": step} for step in steps],
            }
        return self.candidate([{"text": json.dumps(example(schema))}], **more)

    def refusal(self, body):
        return Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}, "modelVersion": self.model})

    def candidate(self, parts, ending="STOP", **more):
        own = {"content": {"role": "model", "parts": parts}, "finishReason": ending, **more}
        usage = {"promptTokenCount": 50, "thoughtsTokenCount": 30, "totalTokenCount": 80}
        return Raw(200, {"candidates": [own], "usageMetadata": usage, "modelVersion": self.model})
