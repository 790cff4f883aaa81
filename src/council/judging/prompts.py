"""What the judge is asked."""

import random
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import Field, create_model

from council.hashing import digest
from council.inference.requests import (
    Demonstration,
    ModelRequest,
    PlainForm,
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
from council.panel.prompts import FINDINGS_TOKENS, system_message

# llama.cpp keeps a number within bounds only if it is one of a list.
_CONVICTIONS: list[Any] = [step / 20 for step in range(21)]


class _Rationale(Reply):
    rationale: Annotated[Prose, PlainForm("cause")]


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

    def __init__(
        self, pack: Pack, plain: bool, explained: bool, with_precedents: bool = True
    ) -> None:
        self._pack = pack
        self._plain = plain
        self._options = (*pack.verdicts, NO_DECISION)
        own = (
            pack.instructions["judge"],
            pack.outcome and f"Favourable means: {pack.outcome}",
            "Scores run from 0 (worst) to 100 (best). Verdicts:",
            *(f"{name}: {verdict.meaning}" for name, verdict in pack.verdicts.items()),
            f"{NO_DECISION}: The evidence does not resolve.",
        )
        self.system = system_message(pack, *own)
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
        # A judge leans differently when it has findings to read.
        setting = (pack.reference_policy, own, self._question, self.precedents, explained)
        self.question_key = f"judge {digest(setting)[:12]}"

    def verdict(self, context: JudgeContext, order: Sequence[str], run: int) -> ModelRequest:
        messages = chat(self._opening, context.in_order(order) + self._question)
        own: dict[str, Any] = {"question_key": self.question_key, "run": run}
        return choice("judge", messages, "verdict", self._options, self._plain, **own)

    def stated_verdict(self, context: JudgeContext, order: Sequence[str], run: int) -> ModelRequest:
        user = (
            f"{context.in_order(order)}Give your verdict on this {self._pack.subject} and your "
            'conviction. Reply in JSON: {"verdict": "<its name>", "conviction": <0 to 1>}'
        )
        reply, temperature = _stated_reply(self._options), self._pack.judge.temperature
        return ModelRequest("judge", chat(self.system, user), reply, temperature, 48, run=run)

    def rationale(self, context: JudgeContext, run: JudgeRun) -> ModelRequest:
        """It follows that run's prompt, which a server still has."""
        before = self._opening if run.sampling == "probability" else self.system
        user = f"{context.in_order(run.persona_order)}Why {run.verdict}, in five words?"
        if not self._plain:
            user += ' Reply in JSON: {"rationale": "Because it <five words, no figures>"}'
        messages = chat(before, user)
        return ModelRequest(
            "judge_rationale", messages, _Rationale, 0.0, FINDINGS_TOKENS, plain=self._plain
        )


@cache
def _stated_reply(options: tuple[str, ...]) -> type[Reply]:
    def listed_values(schema: dict[str, Any]) -> None:
        schema["enum"] = _CONVICTIONS

    fields: dict[str, Any] = {
        "verdict": (one_of(options), ...),
        "conviction": (float, Field(ge=0, le=1, json_schema_extra=listed_values)),
    }
    return create_model("JudgeReply", __base__=Reply, **fields)
