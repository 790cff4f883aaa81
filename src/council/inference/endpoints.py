"""An endpoint, and what it says that it serves."""

import ssl
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx

from council.errors import ConfigError, suggest
from council.hashing import digest
from council.inference.faults import UnavailableError
from council.inference.replies import error_text
from council.network import is_loopback

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Served:
    name: str
    identity: str
    """Changes when other weights are served under the same name, where the server tells."""
    engine: str | None = None
    context: int | None = None
    slots: int | None = None


@dataclass(frozen=True)
class Endpoint:
    url: str
    api_key: str | None = field(default=None, repr=False)
    key_variable: str = "COUNCIL_API_KEY"

    @property
    def root(self) -> str:
        return self.url.removesuffix("/v1")

    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self.api_key}"} if self.api_key else None,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            # vLLM closes idle connections after 5 s: let go of them first.
            limits=httpx.Limits(keepalive_expiry=3),
            verify=_certificates(),
            trust_env=not is_loopback(urlsplit(self.url).hostname or ""),
        )

    def bad_key(self, response: httpx.Response) -> ConfigError:
        return ConfigError(
            f"{self.url} {'refused the key' if self.api_key else 'needs a key'} "
            f"({error_text(response, self.api_key)}). Set {self.key_variable} to a valid one."
        )

    async def served(self, wanted: str | None) -> Served:
        """The model `wanted`, or the only one. Raises UnavailableError if the server is down."""
        async with self.client() as client:
            response = await self._get(client, f"{self.url}/models")
            if response.status_code in (401, 403):
                raise self.bad_key(response)
            if response.status_code >= 500 or response.status_code == 429:
                raise UnavailableError(error_text(response, self.api_key))
            card = self._choose(self._cards(response, wanted), wanted)
            properties: dict[str, Any] = {}
            if card.get("owned_by") == "llamacpp":
                properties = _json_object(await self._get(client, f"{self.root}/props"))
        slot = properties.get("default_generation_settings", {})
        weights = card.get("meta") or {}
        return Served(
            name=card["id"],
            identity=digest(
                card["id"], card.get("root"), weights.get("n_params"), weights.get("size")
            ),
            engine=card.get("owned_by"),
            context=card.get("max_model_len") or slot.get("n_ctx"),
            slots=properties.get("total_slots"),
        )

    async def _get(self, client: httpx.AsyncClient, url: str) -> httpx.Response:
        try:
            return await client.get(url, timeout=CONNECT_SECONDS)
        except httpx.HTTPError as error:
            raise UnavailableError(transport_text(error)) from None

    def _cards(self, response: httpx.Response, wanted: str | None) -> dict[str, dict[str, Any]]:
        cards = _json_object(response).get("data")
        if isinstance(cards, list) and cards:
            return {card["id"]: card for card in cards if isinstance(card, dict) and "id" in card}
        if wanted and response.status_code in (404, 405):
            return {wanted: {"id": wanted}}  # Some hosted APIs list no models.
        raise ConfigError(
            f"{self.url}/models lists no models (HTTP {response.status_code}). Give the base URL "
            "of an OpenAI-compatible server with a model loaded; it usually ends in /v1."
        )

    def _choose(self, cards: dict[str, dict[str, Any]], wanted: str | None) -> dict[str, Any]:
        if wanted is None and len(cards) == 1:
            return next(iter(cards.values()))
        if wanted is None:
            raise ConfigError(
                f"{self.url} serves several models: pass --model. {suggest('', cards)}"
            )
        for name in (wanted, f"{wanted}:latest", f"models/{wanted}"):
            if name in cards:
                return cards[name]
        raise ConfigError(
            f"{self.url} does not serve the model {wanted!r}. {suggest(wanted, cards)}"
        )


def transport_text(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        return f"cannot connect: {str(error) or 'timed out'}"
    if isinstance(error, httpx.TimeoutException):
        return "no answer in time"
    return f"the connection broke: {type(error).__name__}"


def _json_object(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
