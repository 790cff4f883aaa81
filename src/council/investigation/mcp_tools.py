"""The tools of the user's MCP servers, through the official SDK."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from council.errors import ToolError
from council.investigation.tool import Connection, Tool
from council.settings import ToolServerSettings
from council.subjects.subject import Subject

_ABOUT_THE_SUBJECT = ("subject_id", "as_of")


async def tools_of_server(connection: Connection[Client], allowed: Collection[str]) -> list[Tool]:
    """Those that it marks as read-only, and those that the user allows by name."""
    client, listed, cursor = await connection.get(), [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        listed += page.tools
        if not (cursor := page.next_cursor):
            break
    return [
        _tool(connection, one.name, one.description or one.name, one.input_schema)
        for one in listed
        if one.name in allowed or (one.annotations and one.annotations.read_only_hint)
    ]


@asynccontextmanager
async def connected(server: ToolServerSettings) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        transport: Any
        if server.url:
            headers = (
                {"Authorization": f"Bearer {server.key.get_secret_value()}"} if server.key else {}
            )
            http = await stack.enter_async_context(
                httpx2.AsyncClient(headers=headers, timeout=None)
            )
            transport = streamable_http_client(server.url, http_client=http)
        else:
            variables = {name: value.get_secret_value() for name, value in server.env.items()}
            transport = StdioServerParameters(
                command=server.command[0], args=server.command[1:], env=variables
            )
        yield await stack.enter_async_context(Client(transport))


def _tool(
    connection: Connection[Client], name: str, description: str, schema: dict[str, Any]
) -> Tool:
    """The code fills in `subject_id` and `as_of`, and the persona the other required parameters."""
    shapes = schema.get("properties", {})
    asked = [key for key in schema.get("required", ()) if key not in _ABOUT_THE_SUBJECT]

    async def call(subject: Subject, /, **written: str) -> str:
        about = zip(_ABOUT_THE_SUBJECT, (subject.identity, subject.as_of.isoformat()), strict=True)
        arguments = {key: value for key, value in about if key in shapes}
        arguments |= {key: _typed(key, text, shapes.get(key, {})) for key, text in written.items()}
        result = await (await connection.get()).call_tool(name, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        if result.is_error:
            raise ToolError(text or "the server reported an error")
        return text or json.dumps(result.structured_content or "")

    parameters = {key: _described(shapes.get(key, {})) for key in asked}
    return Tool(name, description, call, parameters, dated="as_of" in shapes)


def _described(shape: dict[str, Any]) -> str:
    kind = shape.get("enum") or shape.get("type", "text")
    return f"{shape.get('description', '')} ({kind})".strip()


def _typed(key: str, text: str, shape: dict[str, Any]) -> Any:
    try:
        return text if shape.get("type", "string") == "string" else json.loads(text)
    except ValueError:
        raise ToolError(f"the persona gave no {shape['type']} for {key}") from None
