"""Which hosted provider an address belongs to."""

from urllib.parse import urlsplit

from council.settings import Provider

_DOMAINS: dict[str, Provider] = {
    "api.openai.com": "openai",
    "openai.azure.com": "azure",
    "cognitiveservices.azure.com": "azure",
    "services.ai.azure.com": "azure",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gemini",
    "api.mistral.ai": "mistral",
    "openrouter.ai": "openrouter",
}
_OLLAMA_PORT = 11434

UNLISTED: frozenset[Provider] = frozenset({"azure", "anthropic", "gemini"})
"""Those with no OpenAI-style list of the models that a key may use."""


def provider_at(url: str) -> Provider | None:
    parts = urlsplit(url)
    if parts.query:  # Settings allow no query but Azure's version.
        return "azure"
    named = (one for domain, one in _DOMAINS.items() if f".{parts.hostname}".endswith(f".{domain}"))
    return next(named, "ollama" if parts.port == _OLLAMA_PORT else None)
