"""An endpoint, and what it says that it serves."""

import asyncio
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

from council.errors import ConfigError, suggest
from council.hashing import digest
from council.inference.faults import ServerFaultError, UnavailableError
from council.inference.providers import UNLISTED
from council.inference.requests import ChatMessage, Messages
from council.network import certificates, is_loopback
from council.settings import Provider

CONNECT_SECONDS = 10
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_VLLM_WITH_GRAMMARS = (0, 12)
_CONTEXT_KEYS = ("max_model_len", "context_length", "max_context_length")


class HttpReply(NamedTuple):
    """A server's whole response."""

    status: int
    headers: Mapping[str, str]
    content: bytes

    @property
    def json(self) -> dict[str, Any]:
        """Empty unless it is an object."""
        try:
            body = json.loads(self.content)
        except ValueError, RecursionError:
            return {}
        return body if isinstance(body, dict) else {}

    @property
    def error(self) -> dict[str, Any]:
        own = self.json.get("error", self.json)
        return own if isinstance(own, dict) else {}


@dataclass(frozen=True)
class ModelInfo:
    """What a server says of the model that it serves."""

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
    version: tuple[int, ...] = ()
    """Of vLLM."""
    must_think: bool = False
    """Its template opens a thought, so the first token that it writes is never an answer."""


@dataclass(frozen=True)
class Endpoint:
    """The base URL of an OpenAI-compatible server, and its key."""

    url: str
    api_key: str | None = field(default=None, repr=False)
    key_variable: str = "COUNCIL_API_KEY"
    provider: Provider | None = None

    @property
    def root(self) -> str:
        return self.url.removesuffix("/v1")

    def session(self) -> aiohttp.ClientSession:
        """It is aiohttp, since httpx alone took more time than all the rest of a scan."""
        # vLLM closes idle connections after 5 s: let go of them first.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3, ssl=certificates())
        signed = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        return aiohttp.ClientSession(
            connector=connector,
            headers=signed | {"Content-Type": "application/json"},
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=self.proxy,
        )

    async def send(
        self, session: aiohttp.ClientSession, url: str, body: bytes | None = None
    ) -> HttpReply:
        """A redirect is not followed, so that the key goes nowhere else."""
        try:
            method = "POST" if body else "GET"
            async with session.request(method, url, data=body, allow_redirects=False) as response:
                return HttpReply(response.status, response.headers, await response.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            untrusted = getattr(error, "certificate_error", None)
            cause = untrusted or getattr(error, "strerror", None) or "timed out"
            raise UnavailableError(f"cannot connect: {cause}") from None
        except aiohttp.ClientError as error:
            raise ServerFaultError(f"the connection broke: {type(error).__name__}") from None

    async def get(self, url: str, body: bytes | None = None) -> HttpReply:
        try:
            async with self.session() as session, asyncio.timeout(CONNECT_SECONDS):
                return await self.send(session, url, body)
        except (ServerFaultError, TimeoutError) as error:
            raise UnavailableError(str(error) or "no answer in time") from None

    @property
    def proxy(self) -> str | None:
        """aiohttp's own lookup would run for every request, and send loopback through the proxy."""
        url, proxies = urlsplit(self.url), getproxies()
        direct = is_loopback(url.hostname or "") or proxy_bypass(url.netloc)
        proxy = None if direct else proxies.get(url.scheme) or proxies.get("all")
        return proxy if not proxy or "://" in proxy else f"http://{proxy}"

    def explain(self, reply: HttpReply) -> str:
        parts = [reply.error.get(name) for name in ("message", "param")]
        detail = " ".join(map(str, filter(None, parts))) or reply.content.decode(errors="replace")
        return f"HTTP {reply.status}: {self.quoted(detail)}".rstrip(": ")

    def quoted(self, said: str) -> str:
        """The server's own words, without the key that some servers repeat in them."""
        text = " ".join((said.replace(self.api_key, "[key]") if self.api_key else said).split())
        return text[:400].rstrip(": .")

    def bad_key(self, explanation: str) -> ConfigError:
        return ConfigError(
            f"{self.url} {'refused the key' if self.api_key else 'needs a key'} "
            f"({explanation}). Set {self.key_variable} to a valid one."
        )

    async def describe(self, wanted: str | None) -> ModelInfo:
        """The model `wanted`, or the only one. Raises UnavailableError if the server is down."""
        if self.provider in UNLISTED:
            return self._unlisted(wanted)
        reply = await self.get(f"{self.url}/models")
        if reply.status in (401, 403):
            raise self.bad_key(self.explain(reply))
        if reply.status >= 500 or reply.status == 429:
            raise UnavailableError(self.explain(reply))
        card = self._choose(self._cards(reply, wanted), wanted)
        llama = card.get("owned_by") == "llamacpp"
        properties = (await self.get(f"{self.root}/props")).json if llama else {}
        version: tuple[int, ...] = ()
        if card.get("owned_by") == "vllm":
            stated = (await self.get(f"{self.root}/version")).json.get("version")
            version = tuple(map(int, re.findall(r"\d+", str(stated))[:2]))
        slot = properties.get("default_generation_settings", {})
        weights = card.get("meta") or {}
        return ModelInfo(
            name=card["id"],
            identity=digest(
                card["id"], card.get("root"), weights.get("n_params"), weights.get("size")
            ),
            engine=self.provider or card.get("owned_by"),
            context=next(filter(None, map(card.get, _CONTEXT_KEYS)), slot.get("n_ctx")),
            slots=properties.get("total_slots"),
            # An older vLLM would accept a grammar and not follow it.
            grammars="total_slots" in properties or version >= _VLLM_WITH_GRAMMARS,
            version=version,
            must_think=card.get("owned_by") == "vllm" and await self._opens_a_thought(card["id"]),
            billions=count / 1e9 if isinstance(count := weights.get("n_params"), int) else None,
        )

    async def tokens(self, name: str, messages: Messages) -> list[str]:
        """A prompt as vLLM spells it, template and all. Other servers give nothing."""
        turns = [{"role": one.role, "content": one.content} for one in messages]
        question = {"model": name, "messages": turns, "return_token_strs": True}
        for switch in (NO_THINKING, {}):  # Mistral's tokenizers refuse it.
            reply = await self.get(f"{self.root}/tokenize", json.dumps(question | switch).encode())
            if reply.status != 400:
                break
        return list(map(str, reply.json.get("token_strs") or ()))

    async def token_ids(self, name: str, text: str) -> list[tuple[int, str]]:
        """A bare text's tokens, each with its spelling. Servers other than vLLM give nothing."""
        question = {"model": name, "prompt": text, "return_token_strs": True}
        reply = (await self.get(f"{self.root}/tokenize", json.dumps(question).encode())).json
        return list(zip(reply.get("tokens") or (), reply.get("token_strs") or (), strict=False))

    async def _opens_a_thought(self, name: str) -> bool:
        prompt = "".join(await self.tokens(name, (ChatMessage("user", "Hello"),)))
        return prompt.rstrip("\nĊ").endswith("<think>")

    def _unlisted(self, wanted: str | None) -> ModelInfo:
        """Its first request shows whether the name and the key are right."""
        deployment = re.search("/deployments/([^/?]+)", self.url)
        if not (name := deployment[1] if deployment else wanted):
            raise ConfigError(f"{self.url} serves several models: pass --model.")
        return ModelInfo(name, digest(name), self.provider)

    def _cards(self, reply: HttpReply, wanted: str | None) -> dict[str, dict[str, Any]]:
        cards = reply.json.get("data")
        if isinstance(cards, list) and cards:
            return {card["id"]: card for card in cards if isinstance(card, dict) and "id" in card}
        if wanted and reply.status in (404, 405):
            return {wanted: {"id": wanted}}  # Some hosted APIs list no models.
        raise ConfigError(
            f"{self.url}/models lists no models (HTTP {reply.status}). Give the base URL "
            "of an OpenAI-compatible server with a model loaded; it usually ends in /v1."
        )

    def _choose(self, cards: dict[str, dict[str, Any]], wanted: str | None) -> dict[str, Any]:
        if wanted is None and len(cards) == 1:
            return next(iter(cards.values()))
        if wanted is None:
            raise ConfigError(
                f"{self.url} serves several models: pass --model. {suggest('', cards)}"
            )
        for name in (wanted, f"{wanted}:latest"):
            if name in cards:
                return cards[name]
        raise ConfigError(
            f"{self.url} does not serve the model {wanted!r}. {suggest(wanted, cards)}"
        )
