"""Sending a chat request to one server."""

from typing import Any, Protocol

import aiohttp
from pydantic_core import to_json

from council.inference.encoder import is_batch
from council.inference.endpoints import Endpoint
from council.inference.faults import ServerFaultError, StatusError
from council.inference.replies import Completion, read_completion
from council.network import retry_after


class Client(Protocol):
    """Makes one attempt at an OpenAI-style body. An error status raises `StatusError`."""

    async def complete(self, body: dict[str, Any]) -> Completion: ...

    async def close(self) -> None: ...


class ChatClient:
    """For a server that takes the body as it is, such as vLLM."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._session: aiohttp.ClientSession | None = None

    async def complete(self, body: dict[str, Any]) -> Completion:
        endpoint = self._endpoint
        self._session = self._session or endpoint.session()
        url = f"{endpoint.url}/chat/completions{'/batch' * is_batch(body)}"
        reply = await endpoint.send(self._session, url, to_json(body))
        status = reply.status
        if 200 <= status < 300:
            if completion := read_completion(reply.content):
                return completion
            # A gateway may have sent its status before the model behind it failed.
            code = str(reply.error.get("code"))
            if not code.isdecimal() or int(code) < 400:
                raise ServerFaultError("the response is not a chat completion")
            status = int(code)
        out_of_credit = "insufficient_quota" in (reply.error.get("code"), reply.error.get("type"))
        text = endpoint.explain(reply._replace(status=status))
        raise StatusError(402 if out_of_credit else status, text, retry_after(reply.headers))

    async def close(self) -> None:
        if self._session:
            await self._session.close()
