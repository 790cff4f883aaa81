"""An endpoint, and what it says that it serves."""

import re
import ssl
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx

from council.errors import ConfigError, suggest
from council.hashing import digest
from council.inference.faults import UnavailableError
from council.inference.replies import error_text
from council.network import is_loopback

CONNECT_SECONDS = 10
_VLLM_WITH_GRAMMARS = (0, 12)


@dataclass(frozen=True)
class Served:
    name: str
    identity: str
    """Changes when other weights are served under the same name, where the server tells."""
    engine: str | None = None
    context: int | None = None
    slots: int | None = None
    grammars: bool = False
    """It can hold a reply to a grammar."""
    billions: float | None = None
    """Of parameters, where the server tells."""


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
            headers=self._headers, verify=_certificates(), proxy=self._proxy, trust_env=False
        )

    def session(self) -> aiohttp.ClientSession:
        """For completions. With httpx, the client alone took more time than all the rest of a scan."""
        # vLLM closes idle connections after 5 s: let go of them first.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3, ssl=_certificates())
        return aiohttp.ClientSession(
            connector=connector,
            headers=self._headers | {"Content-Type": "application/json"},
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self._proxy,
        )

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}

    @property
    def _proxy(self) -> str | None:
        url, proxies = urlsplit(self.url), getproxies()
        direct = is_loopback(url.hostname or "") or proxy_bypass(url.netloc)
        proxy = None if direct else proxies.get(url.scheme) or proxies.get("all")
        return proxy if not proxy or "://" in proxy else f"http://{proxy}"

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
            grammars = "total_slots" in properties
            if card.get("owned_by") == "vllm":
                # An older one would take a grammar and not follow it.
                version = _json_object(await self._get(client, f"{self.root}/version"))
                numbers = re.findall(r"\d+", str(version.get("version")))
                grammars = tuple(map(int, numbers[:2])) >= _VLLM_WITH_GRAMMARS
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
            grammars=grammars,
            billions=billions_in(card),
        )

    async def _get(self, client: httpx.AsyncClient, url: str) -> httpx.Response:
        try:
            return await client.get(url, timeout=CONNECT_SECONDS)
        except httpx.HTTPError as error:
            raise UnavailableError(_transport_text(error)) from None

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


def billions_in(card: dict[str, Any]) -> float | None:
    count = (card.get("meta") or {}).get("n_params")
    return count / 1e9 if isinstance(count, int) and count > 0 else None


def _transport_text(error: httpx.HTTPError) -> str:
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
