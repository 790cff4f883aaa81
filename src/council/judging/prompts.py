"""What the judge is asked."""

import random
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from pydantic import Field, create_model

from council.hashing import digest
from council.inference.requests import (
    Demonstration,
    ModelRequest,
    Prose,
    Reply,
    chat,
    choice,
    either,
    one_of,
    opening,
    wire_forms,
)
from council.judging.context import JudgeContext, precedent_in_words
from council.judging.results import JudgeRun
from council.packs.spec import NO_DECISION, Pack
from council.panel.prompts import data_rule
from council.panel.results import PersonaResult

_RATIONALE_TOKENS = 260
_RATIONALE_FORM = '"rationale": "<two short sentences>"'
# llama.cpp keeps a number within bounds only if it is one of a list.
_CONVICTIONS: list[Any] = [step / 20 for step in range(21)]


class _Rationale(Reply):
    rationale: Prose


def persona_orders(personas: Sequence[str], runs: int, seed: int) -> list[list[str]]:
    """Rotations of one shuffle, so that each persona is read early in one run and late in another.

    Where there are more runs than rotations, further shuffles follow.
    """
    shuffler = random.Random(seed)
    orders: list[list[str]] = []
    while len(orders) < runs:
        order = shuffler.sample(list(personas), len(personas))
        turns = min(runs - len(orders), len(order))
        starts = (turn * len(order) // turns for turn in range(turns))
        orders += [order[start:] + order[:start] for start in starts]
    return orders


class JudgePrompts:
    """The requests of one pack's judge, worded for `plain` replies or for JSON."""

    def __init__(self, pack: Pack, plain: bool, with_precedents: bool = True) -> None:
        self._pack = pack
        self._plain = plain
        self._options = (*pack.verdicts, NO_DECISION)
        self.system = "\n".join(
            [
                pack.instructions["judge"],
                data_rule(pack),
                "The panel's scores run from 0 (worst) to 100 (best). The verdicts:",
                *(f"- {name}: {verdict.meaning}" for name, verdict in pack.verdicts.items()),
                f"- {NO_DECISION}: The evidence does not resolve either way.",
            ]
        )
        # A small model can only choose among names that stand in the question itself.
        forms = wire_forms(self._options)
        self._question = f"Is this {pack.subject} {either(tuple(forms.values()))}?"
        shown = pack.judge.precedents if with_precedents else []
        if not shown:
            lettered = forms[NO_DECISION] != NO_DECISION
            self._question += " Answer with its letter." if lettered else " Answer in one word."
        self.precedents = tuple(
            Demonstration(
                precedent_in_words(pack, one, turn) + self._question, "verdict", forms[one.verdict]
            )
            for turn, one in enumerate(shown)
        )
        self._opening = opening(self.system, self.precedents, plain)
        self.question_key = f"judge {digest(self.system, self._question, self.precedents)[:12]}"

    def verdict(self, context: JudgeContext, order: Sequence[str], run: int) -> ModelRequest:
        messages = chat(self._opening, context.in_order(order) + self._question)
        own: dict[str, Any] = {"question_key": self.question_key, "run": run}
        return choice("judge", messages, "verdict", self._options, self._plain, **own)

    def stated_verdict(
        self, context: JudgeContext, order: Sequence[str], run: int, explain: bool
    ) -> ModelRequest:
        form = '"verdict": "<its name>", "conviction": <0 to 1>'
        task = f"Give your verdict on this {self._pack.subject} and your conviction"
        if explain:
            task += ", then say where the panel disagrees and why that leads to your verdict"
            form += f", {_RATIONALE_FORM}"
        user = f"{context.in_order(order)}{task}. Reply in JSON: {{{form}}}"
        reply = _stated_reply(self._options, explain)
        tokens = 48 + _RATIONALE_TOKENS * explain
        return ModelRequest(
            "judge", chat(self.system, user), reply, self._pack.judge.temperature, tokens, run=run
        )

    def rationale(self, context: JudgeContext, run: JudgeRun) -> ModelRequest:
        """The sides are spelt out, or a small model would misreport who disagrees.

        A judge that decided without findings now reads those of the firmest personas.
        """
        cached = context.has_findings
        firmest = [_firmest(context.panel, in_favour) for in_favour in (True, False)]
        sides = [" and ".join(map(self._says, side)) for side in firmest if side]
        disagreement = f"The disagreement: {sides[0]}, but {sides[1]}." if sides[1:] else ""
        agreement = f"Nobody disagrees: {''.join(sides)}."
        # A rationale needs no precedents. They stay where that lets the server reuse its cached prompt.
        before = self._opening if cached else self.system
        user = (
            f"{context.in_order(run.persona_order) if cached else context.of_only(chain(*firmest))}"
            f"{disagreement or agreement}\nThe verdict: this {self._pack.subject} is {run.verdict}. "
            f"Explain it{', naming the disagreement' if disagreement else ''}"
        )
        user += (
            ", in two short sentences."
            if self._plain
            else f". Reply in JSON: {{{_RATIONALE_FORM}}}"
        )
        messages = chat(before, user)
        return ModelRequest(
            "judge_rationale", messages, _Rationale, 0.0, _RATIONALE_TOKENS, plain=self._plain
        )

    def _says(self, result: PersonaResult) -> str:
        assert result.median is not None
        conclusion = self._pack.personas[result.persona_id].conclusion(result.median)
        return f'{result.title} says "{conclusion}"'


def _firmest(panel: Mapping[str, PersonaResult], in_favour: bool) -> list[PersonaResult]:
    """The two firmest personas on one side."""
    scores = {name: one.median for name, one in panel.items() if one.median is not None}
    side = [name for name, score in scores.items() if (score > 50) == in_favour]
    return [panel[name] for name in sorted(side, key=lambda name: -abs(scores[name] - 50))[:2]]


@cache
def _stated_reply(options: tuple[str, ...], explain: bool) -> type[Reply]:
    def listed_values(schema: dict[str, Any]) -> None:
        schema["enum"] = _CONVICTIONS

    fields: dict[str, Any] = {
        "verdict": (one_of(options), ...),
        "conviction": (float, Field(ge=0, le=1, json_schema_extra=listed_values)),
    }
    if explain:
        fields["rationale"] = (Prose, ...)
    return create_model("JudgeReply", __base__=Reply, **fields)
