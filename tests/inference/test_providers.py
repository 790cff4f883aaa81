"""Hosted providers, each through its own API."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

import council
from council.errors import ConfigError
from council.inference.discovery import connect, plan_models
from council.inference.providers import provider_at
from council.inference.requests import ChatMessage, ModelRequest, Score, ToolCall, ToolSpec, chat
from council.progress import Progress
from council.settings import load_settings
from helpers import proposals, rows, statuses
from provider_replies import (
    KEY,
    Anthropic,
    Azure,
    AzureV1,
    Gemini,
    Mistral,
    Ollama,
    OpenAI,
    OpenAIReasoning,
    OpenRouter,
)
from scripted import Raw, error

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated by its provider")
PROVIDERS = (
    OpenAI,
    OpenAIReasoning,
    Azure,
    AzureV1,
    Anthropic,
    Gemini,
    Mistral,
    OpenRouter,
    Ollama,
)
each_provider = pytest.mark.parametrize(
    "provider", [kind() for kind in PROVIDERS], ids=[kind.__name__ for kind in PROVIDERS]
)


@pytest.fixture
def host(serve, monkeypatch):
    def start(provider, trouble=lambda: None):
        bodies = []

        def routes(path, headers, body):
            if path.endswith("/models"):
                return Raw(200, {"data": [{"id": provider.model}]})
            assert (path, headers[provider.key_header].split()[-1]) == (provider.path, KEY)
            bodies.append(body)
            own = provider.refusal if "FORBIDDEN" in str(body) else provider.answer
            reply = trouble() or own(body)
            return replace(reply, headers=reply.headers | {"content-type": "application/json"})

        url = f"http://127.0.0.1:{serve(routes=routes).port}{provider.base}"
        Path("council.toml").write_text(
            f'[models.hosted]\nprovider = "{provider.name}"\nmodel = "{provider.model}"\n'
            f'endpoints = ["{url}"]\napi_key_env = "HOSTED_KEY"\n'
        )
        monkeypatch.setenv("HOSTED_KEY", KEY)
        return bodies

    return start


@each_provider
def test_one_refused_subject_is_incomplete_and_the_rest_go_on(host, starter, provider):
    host(provider)
    first, last = proposals(2)
    results = council.evaluate([first, {"summary": "FORBIDDEN"}, last], starter)
    assert statuses(results) == ["decided", "incomplete", "decided"]
    assert provider.reason in results[1].reason
    assert rows("SELECT sampling FROM scans") == [[provider.sampling]]
    champion = results[0].personas[0]
    assert champion.median == pytest.approx(90 if provider.sampling == "probability" else 70)
    assert champion.samples[0].call.prompt_tokens > 0


@each_provider
def test_a_bad_key_stops_the_scan_unprinted(host, starter, provider):
    bodies = host(provider, lambda: provider.bad_key)
    with pytest.raises(ConfigError, match=r"refused the key.*HOSTED_KEY") as refusal:
        council.evaluate(proposals(2), starter)
    assert KEY not in str(refusal.value)
    assert len(bodies) <= 3


@pytest.mark.parametrize("provider", [OpenAI(), Anthropic(), Gemini()], ids=lambda one: one.name)
def test_passing_trouble_is_retried(host, starter, provider):
    troubles = [None, error(429, "slow down"), None, error(500, "oops"), Raw(200, "<html>"), None]
    host(provider, lambda: troubles.pop() if troubles else None)
    assert statuses(council.evaluate(proposals(1), starter)) == ["decided"]
    assert not troubles


@each_provider
def test_a_tool_is_called_after_an_earlier_call_and_its_result(host, provider):
    bodies = host(provider)
    earlier = ToolCall("call12345", "rate", '{"score": 1}')
    messages = (
        *chat("Investigate.", "Look."),
        ChatMessage("assistant", "", (earlier,)),
        ChatMessage("tool", "Nothing on file.", tool_call_id=earlier.id),
    )
    request = ModelRequest(
        "step", messages, Score, 0, 64, tools=(ToolSpec("rate", "Rates.", Score),)
    )

    async def ask():
        settings = load_settings()
        (model,) = (await connect(*plan_models(settings), settings, Progress())).values()
        try:
            return await model.answer(request)
        finally:
            await model.close()

    (call,) = asyncio.run(ask()).tool_calls
    assert (call.name, call.arguments) == ("rate", '{"score":70}')
    assert "Nothing on file." in str(bodies[-1])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("url", "provider"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://ours.openai.azure.com/openai/v1", "azure"),
        ("https://proxy.example/openai/deployments/ours?api-version=2024-10-21", "azure"),
        ("https://generativelanguage.googleapis.com/v1beta/openai", "gemini"),
        ("http://127.0.0.1:11434/v1", "ollama"),
        ("https://notopenrouter.ai/v1", None),
        ("http://127.0.0.1:8000/v1", None),
    ],
)
def test_an_address_names_its_provider(url, provider):
    assert provider_at(url) == provider
