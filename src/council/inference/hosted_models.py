"""Pydantic AI's model for each provider, at the address and with the key that the settings give."""

import re
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx2
from pydantic_ai.models import Model

from council.inference.endpoints import Endpoint


def hosted_model(endpoint: Endpoint, name: str, http: httpx2.AsyncClient) -> Model:
    """Each provider's client takes a second to import, so only the one in use is."""
    # Given no key, a client would send whichever one it finds in the environment.
    access: dict[str, Any] = {"api_key": endpoint.api_key or "none", "http_client": http}
    root = re.sub(r"/v1(beta)?(/openai)?$", "", endpoint.url)
    match endpoint.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(name, provider=AnthropicProvider(base_url=root, **access))
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(name, provider=GoogleProvider(base_url=root, **access))
        case "mistral":
            from pydantic_ai.models.mistral import MistralModel
            from pydantic_ai.providers.mistral import MistralProvider

            return MistralModel(name, provider=MistralProvider(base_url=root, **access))
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            provider = OpenRouterProvider(base_url=endpoint.url, **access)
            return OpenRouterModel(name, provider=provider)
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel
            from pydantic_ai.providers.ollama import OllamaProvider

            return OllamaModel(name, provider=OllamaProvider(base_url=endpoint.url, **access))
        case "azure":
            from pydantic_ai.models.openai import OpenAIChatModel
            from pydantic_ai.providers.azure import AzureProvider

            parts = urlsplit(endpoint.url)
            version = parse_qs(parts.query).get("api-version", [None])[0]
            resource = f"{parts.scheme}://{parts.netloc}" + "/openai/v1" * (not version)
            azure = AzureProvider(azure_endpoint=resource, api_version=version, **access)
            return OpenAIChatModel(name, provider=azure)
        case _:
            from pydantic_ai.models.openai import OpenAIChatModel
            from pydantic_ai.providers.openai import OpenAIProvider

            return OpenAIChatModel(name, provider=OpenAIProvider(base_url=endpoint.url, **access))
