"""The tools that a pack gives each persona, and calling them safely."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from pydantic_core import to_json

from council import entry_points
from council.errors import ConfigError, CouncilError, PackError, ScanStoppedError, listed, suggest
from council.feeds.feed import built_in_feeds
from council.hashing import digest
from council.inference.cache import CacheScope
from council.inference.loop import gather
from council.inference.requests import Call, ModelResponse
from council.investigation.document_tools import document_tools
from council.investigation.feed_tools import FeedTools
from council.investigation.history_tools import HistoryTools
from council.investigation.tool import Connection, Reach, Tool, called
from council.judging.results import Result
from council.packs.spec import Pack
from council.runtime import Runtime
from council.subjects.subject import Step, Subject

LONGEST_RESULT = 1500
_LONGEST_ERROR = 200


class Toolbox:
    """Making one finds every tool that the pack names, so that a mistake shows before the scan."""

    def __init__(self, pack: Pack, runtime: Runtime, reach: Reach) -> None:
        self._pack, self._reach = pack, reach
        self._runtime, self._settings = runtime, runtime.settings
        history = HistoryTools(pack, self._settings.home)
        self._built_in = {tool.name: tool for tool in (*document_tools(pack), *history.tools)}
        self._feeds = FeedTools(pack, self._settings)
        self._connections: list[Connection[Any]] = [self._feeds.session]
        self._of_server = cache(self._connect)
        self._granted: dict[str, list[Tool]] = {}
        for persona_id, persona in pack.personas.items():
            own = self._granted[persona_id] = [
                one for name in persona.tools for one in self._named(name)
            ]
            if len({tool.name for tool in own}) < len(own):
                raise PackError(
                    f"Two tools of {persona_id} have one name: {listed(tool.name for tool in own)}. "
                    "Give it only one of them."
                )
        if not self.personas:
            raise PackError(
                f"No persona of the {pack.name} pack has `tools` to investigate with. Add some."
            )

    def close(self) -> None:
        with suppress(ScanStoppedError):  # Stopping has ended them already.
            self._runtime.run(gather(one.close() for one in self._connections))

    def is_due(self, result: Result) -> bool:
        """After the first pass. A failure is nothing to investigate, and no fact can clear hostile text."""
        if result.status in ("incomplete", "rejected") or result.hostile:
            return False
        is_steady = all(self._pack.is_steady(one.spread) for one in result.personas)
        return self._reach == "all" or result.status != "decided" or not is_steady

    @property
    def personas(self) -> list[str]:
        """Those that have any tool."""
        return [name for name, tools in self._granted.items() if tools]

    async def offered(self, persona_id: str, subject: Subject) -> list[Tool]:
        age = datetime.now(UTC) - subject.as_of
        is_current = age < timedelta(hours=self._settings.stale_after_hours)
        own = [tool for tool in self._granted[persona_id] if tool.dated or is_current]
        return [tool for tool in own if await self._applies(tool, subject)]

    async def use(
        self,
        tool: Tool,
        arguments: Mapping[str, str],
        subject: Subject,
        persona_id: str,
        scan_id: str,
    ) -> Step:
        """A result is kept for its scan alone, so that a resumed one sees what it saw before."""
        step = Step(persona_id=persona_id, tool=tool.name, arguments=dict(arguments))
        key = digest(
            "tool", tool.name, tool.description, subject.id, subject.snapshot, step.arguments
        )
        scope, responses = CacheScope(scan_id, fresh=True), self._runtime.cache
        if not (kept := responses.get([key], scope)[0]):
            began, seconds = time.monotonic(), tool.timeout or self._settings.tool_timeout
            try:
                async with asyncio.timeout(seconds):
                    given = await called(tool.call, subject, **arguments)
                reply = {"result": _as_text(given)}
            except Exception as error:
                return step.model_copy(update={"error": _cause(error, seconds)})
            call = Call(model=tool.name, seed=0, latency_ms=1000 * (time.monotonic() - began))
            responses.put(key, scope, kept := ModelResponse(reply=reply, call=call))
            await responses.flush()
        return step.model_copy(update={**kept.reply, "latency_ms": kept.call.latency_ms})

    async def _applies(self, tool: Tool, subject: Subject) -> bool:
        try:
            async with asyncio.timeout(self._settings.tool_timeout):
                return bool(await called(tool.applies, subject))
        except Exception:  # It is offered, so that its failure stands in the trail.
            return True

    def _named(self, name: str) -> list[Tool]:
        server, _, one = name.partition(".")
        installed, feeds = (
            entry_points.installed("tools"),
            [*built_in_feeds(), *entry_points.installed("feeds")],
        )
        if server in self._settings.tools:
            tools = [tool for tool in self._of_server(server) if one in ("", tool.name)]
            if not tools:
                raise ConfigError(
                    f"The MCP server {server} has no read-only tool{f' {one}' * bool(one)}. If one "
                    f"changes nothing, list it under `allow` in [tools.{server}]."
                )
            return tools
        if name in installed:
            if not isinstance(tool := entry_points.load("tools", name), Tool):
                raise ConfigError(f"The entry point {name} of council.tools must be a Tool.")
            return [tool]
        if name in self._built_in or name in feeds:
            return [self._built_in.get(name) or self._feeds.tool(name)]
        known = [*self._built_in, *installed, *self._settings.tools, *feeds]
        raise PackError(
            f"The pack names an unknown tool {name!r}. {suggest(name, known)} "
            f"An MCP server needs [tools.{server}] in council.toml."
        )

    def _connect(self, server: str) -> list[Tool]:
        from council.investigation import mcp_tools  # It takes a second to import.

        own, seconds = self._settings.tools[server], self._settings.tool_timeout
        self._connections.append(connection := Connection(lambda: mcp_tools.connected(own)))
        try:
            return self._runtime.run(
                asyncio.wait_for(mcp_tools.tools_of_server(connection, own.allow), seconds)
            )
        except Exception as error:
            raise ConfigError(
                f"Cannot reach the MCP server {server}: {_cause(error, seconds)}. Start it, or "
                f"correct [tools.{server}] in council.toml."
            ) from None


def _as_text(given: object) -> str:
    text = given if isinstance(given, str) else "" if given is None else to_json(given).decode()
    rest = f" … (cut here: only a part of {len(text):,} characters)" * (len(text) > LONGEST_RESULT)
    return text[:LONGEST_RESULT].encode(errors="replace").decode().strip() + rest or "Nothing."


def _cause(error: BaseException, seconds: float) -> str:
    """The text of an error that is not ours is left out, since it may hold a key."""
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0], seconds)
    if isinstance(error, TimeoutError):
        return f"it gave no answer within {seconds:g} s"
    if isinstance(error, CouncilError):
        return " ".join(str(error).split())[:_LONGEST_ERROR].rstrip(".")
    return f"it raised {type(error).__name__}"
