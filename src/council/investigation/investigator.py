"""One persona's steps: choosing a tool, reading what it gives, and stopping."""

import json
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from pydantic import Field, create_model

from council.errors import CallError, RefusedError
from council.inference.model import Model, ServerLease
from council.inference.requests import (
    Messages,
    ModelRequest,
    PlainForm,
    Prose,
    Reply,
    ToolSpec,
    chat,
    either,
    one_of,
)
from council.investigation.tool import Tool
from council.packs.spec import Pack
from council.panel.prompts import system_message
from council.subjects.fence import defuse, fence
from council.subjects.subject import Step, Subject
from council.subjects.wording import facts_of, fetched_facts

if TYPE_CHECKING:
    from council.investigation.toolbox import Toolbox

DONE = "done"
_LONGEST_FACT, _LONGEST_DESCRIPTION, _TOKENS = 1200, 300, 160
_Wish = tuple[Tool, dict[str, str]]


class Trail(NamedTuple):
    """What one persona looked up about one subject, or why it could not go on."""

    steps: list[Step]
    cause: str | None = None
    retryable: bool = False


class Investigator:
    """It sees only its persona's slice and its own steps, so the personas stay apart."""

    def __init__(
        self, pack: Pack, persona_id: str, model: Model, toolbox: "Toolbox", scan_id: str
    ) -> None:
        self._pack, self._persona_id, self._persona = pack, persona_id, pack.personas[persona_id]
        self._model, self._toolbox, self._scan_id = model, toolbox, scan_id
        self._system = system_message(pack, pack.instructions[persona_id])
        self._name = f"step_{persona_id}"

    async def investigate(self, subject: Subject, priority: tuple[int, ...]) -> Trail:
        """It ends when it has seen enough, repeats itself, or has used the pack's `most_steps`."""
        tools, steps = await self._toolbox.offered(self._persona_id, subject), list[Step]()
        while tools and len(steps) < self._pack.most_steps:
            try:
                with ServerLease(priority, self._system) as lease:
                    wish = await self._next(
                        subject.model_copy(update={"steps": steps}), tools, lease
                    )
            except CallError as error:
                return Trail(steps, str(error), not isinstance(error, RefusedError))
            if not wish or any(
                (one.tool, one.arguments) == (wish[0].name, wish[1]) for one in steps
            ):
                break
            steps.append(await self._toolbox.use(*wish, subject, self._persona_id, self._scan_id))
            tools = [tool for tool in tools if tool.parameters or tool is not wish[0]]
        return Trail(steps)

    async def _next(self, subject: Subject, tools: list[Tool], lease: ServerLease) -> _Wish | None:
        facts = facts_of(subject, self._pack, self._persona.fields)
        lines = [fact.line[:_LONGEST_FACT] for fact in facts]
        lines += [fact.line for fact in fetched_facts(subject, self._persona_id)]
        lead = (
            f"{fence([*lines, *subject.caveats(self._persona.fields, self._persona_id)])}\n"
            f"You will be asked: {self._persona.wordings[0].ask} You may look things up first.\n"
        )
        # A small model would never look at all, so it may stop only after one step.
        may_stop = bool(subject.steps)
        if self._model.profile.tools:
            try:
                return await self._by_tool_call(chat(self._system, lead), tools, may_stop, lease)
            except CallError:
                # Servers refuse or ignore tools in many ways, and every one can take a choice.
                wish = await self._by_choice(lead, tools, may_stop, lease)
                self._model.profile.tools = False
                return wish
        return await self._by_choice(lead, tools, may_stop, lease)

    async def _by_tool_call(
        self, messages: Messages, tools: Sequence[Tool], may_stop: bool, lease: ServerLease
    ) -> _Wish | None:
        offered = [
            ToolSpec(one.name, _description(one), _arguments(tuple(one.parameters)))
            for one in tools
        ]
        offered += [ToolSpec(DONE, "You have seen enough.", _arguments(()))] * may_stop
        request = ModelRequest(self._name, messages, Reply, 0.0, _TOKENS, tools=tuple(offered))
        calls = (await self._model.answer(request, lease)).tool_calls
        if not calls:
            raise CallError("it called no tool")
        tool = next((one for one in tools if one.name == calls[0].name), None)
        return (tool, json.loads(calls[0].arguments)) if tool else None

    async def _by_choice(
        self, lead: str, tools: Sequence[Tool], may_stop: bool, lease: ServerLease
    ) -> _Wish | None:
        by_name = {tool.name: tool for tool in tools}
        names = (*by_name, *[DONE] * may_stop)
        chosen = names[0]
        if len(names) > 1:
            menu = [f"{name}: {_description(tool)}" for name, tool in by_name.items()]
            menu += [f"{DONE}: You have seen enough."] * may_stop
            task = "\n".join([*menu, f"What next: {either(names)}?"])
            chosen = (await self._ask(lead + task, _choice(names), lease))["tool"]
        if not (tool := by_name.get(chosen)):
            return None
        arguments = {}
        for name, meaning in tool.parameters.items():
            task = f"You use {chosen}: {_description(tool)}\nGive its {name} ({defuse(meaning)}), in quotes."
            arguments[name] = (await self._ask(lead + task, _Argument, lease))["text"].strip('"')
        return tool, arguments

    async def _ask(self, user: str, reply: type[Reply], lease: ServerLease) -> dict[str, Any]:
        plain = self._model.profile.plain
        form = (
            ""
            if plain
            else f" Reply in JSON: {json.dumps(dict.fromkeys(reply.model_fields, '...'))}"
        )
        request = ModelRequest(
            self._name, chat(self._system, user + form), reply, 0.0, _TOKENS, plain=plain
        )
        return (await self._model.answer(request, lease)).reply


class _Argument(Reply):
    text: Annotated[Prose, PlainForm("quote")]


def _description(tool: Tool) -> str:
    """An MCP server writes its own, so it is defused like any other outside text."""
    wanted = "".join(f" {name}: {meaning}." for name, meaning in tool.parameters.items())
    return defuse(" ".join(tool.description.split())[:_LONGEST_DESCRIPTION] + wanted)


@cache
def _choice(names: tuple[str, ...]) -> type[Reply]:
    return create_model("Step", __base__=Reply, tool=(one_of(names), ...))


@cache
def _arguments(names: tuple[str, ...]) -> type[Reply]:
    """By alias, since a server's names need not be valid attributes."""
    fields: dict[str, Any] = {
        f"field_{at}": (str, Field(alias=name)) for at, name in enumerate(names)
    }
    return create_model("Arguments", __base__=Reply, **fields)
