"""What the judge is asked."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import Field, create_model

from council.hashing import digest
from council.inference.asks import Ask, Prose, Reply, choice, either, one_of
from council.judging.results import Tension
from council.packs.spec import NO_DECISION, Pack
from council.panel.prompts import data_rule
from council.panel.results import PersonaResult
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import Fact, facts_of

_RATIONALE_TOKENS = 260
_RATIONALE_FORM = '"rationale": "<two short sentences>"'
# llama.cpp keeps a number within bounds only if it is one of a list.
_CONVICTIONS: list[Any] = [step / 20 for step in range(21)]


class Rationale(Reply):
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


def verdict_question(pack: Pack) -> tuple[str, str]:
    """The question, and the key of its offset."""
    # A small model can only choose among names that stand in the question itself.
    task = f"Is this {pack.subject} {either((*pack.verdicts, NO_DECISION))}? Answer in one word."
    return task, f"judge {digest(_instructions(pack), task)[:12]}"


def _instructions(pack: Pack) -> str:
    return "\n".join(
        [
            pack.instructions["judge"],
            data_rule(pack),
            "The verdicts:",
            *(f"- {name}: {verdict.meaning}" for name, verdict in pack.verdicts.items()),
            f"- {NO_DECISION}: The evidence does not resolve either way.",
        ]
    )


class JudgePrompts:
    def __init__(
        self,
        pack: Pack,
        subject: Subject,
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
        with_long_texts: bool,
    ) -> None:
        """Without `with_long_texts`, the judge gets the passages that findings point to."""
        self._pack = pack
        self._panel = panel
        self._tensions = tensions
        self._options = (*pack.verdicts, NO_DECISION)
        self._with_passages = not with_long_texts
        read = {field for persona in pack.personas.values() for field in persona.fields}
        replaced = set() if with_long_texts else {name for name in read if pack.fields[name].long}
        self._facts = [
            _stand_in(fact) if fact.field in replaced else fact
            for fact in facts_of(subject, pack, pack.judge.fields)
        ]
        self.system = _instructions(pack)

    def verdict(self, order: Sequence[str], run: int) -> Ask:
        task, key = verdict_question(self._pack)
        ask = choice("judge", self.system, self._brief(order) + task, "verdict", self._options, key)
        return replace(ask, run=run)

    def stated_verdict(self, order: Sequence[str], run: int, explain: bool) -> Ask:
        form = '"verdict": "<its name>", "conviction": <0 to 1>'
        task = f"Give your verdict on this {self._pack.subject} and your conviction"
        if explain:
            task += ", then say where the panel disagrees and why that leads to your verdict"
            form += f", {_RATIONALE_FORM}"
        user = f"{self._brief(order)}{task}. Reply in JSON: {{{form}}}"
        reply = _stated_reply(self._options, explain)
        tokens = 48 + _RATIONALE_TOKENS * explain
        return Ask("judge", self.system, user, reply, self._pack.judge.temperature, tokens, run=run)

    def rationale(self, order: Sequence[str], verdict: str) -> Ask:
        """The sides are spelt out, or a small model would misreport who disagrees."""
        sides = [side for in_favour in (True, False) if (side := self._strongest(in_favour))]
        disagreement = f"The disagreement: {sides[0]}, but {sides[1]}." if sides[1:] else ""
        agreement = f"Nobody disagrees: {''.join(sides)}."
        task = (
            f"{disagreement or agreement}\nThe verdict: this {self._pack.subject} is {verdict}. "
            f"Explain it{', naming the disagreement' if disagreement else ''}. "
            f"Reply in JSON: {{{_RATIONALE_FORM}}}"
        )
        user = self._brief(order) + task
        return Ask("judge_rationale", self.system, user, Rationale, 0.0, _RATIONALE_TOKENS)

    def _strongest(self, in_favour: bool) -> str:
        """What the two firmest personas on one side conclude."""
        scores = {name: one.median for name, one in self._panel.items() if one.median is not None}
        side = [name for name, score in scores.items() if (score > 50) == in_favour]
        firmest = sorted(side, key=lambda name: -abs(scores[name] - 50))[:2]
        personas = self._pack.personas
        return " and ".join(
            f'{personas[name].title} says "{personas[name].conclusion(scores[name])}"'
            for name in firmest
        )

    def _brief(self, order: Sequence[str]) -> str:
        """A subject's own text comes last: further up, a small judge all but ignores it."""
        texts = [fact.line for fact in self._facts if self._pack.fields[fact.field].long]
        figures = [fact.line for fact in self._facts if not self._pack.fields[fact.field].long]
        lines = [fence(figures)] if figures else []
        if self._tensions:
            lines += ["Tensions, to be read first:", *map(self._tension_line, self._tensions)]
        if gaps := [result.title for result in self._panel.values() if result.status == "no_data"]:
            lines.append(f"No data, so unknown rather than good or bad: {', '.join(gaps)}.")
        # Findings are a model's words about untrusted text, so they are fenced as well.
        panel = fence([self._persona_line(self._panel[name]) for name in order])
        lines += ["The panel, with scores from 0 (worst) to 100 (best):", panel]
        return "\n".join([*lines, *([fence(texts)] if texts else ()), ""])

    def _tension_line(self, tension: Tension) -> str:
        first, second = self._panel[tension.first].title, self._panel[tension.second].title
        return f"- {first} and {second}: {tension.meaning}"

    def _persona_line(self, result: PersonaResult) -> str:
        assert result.median is not None
        assert result.spread is not None
        unsteady = ", unsteady" if result.spread > self._pack.unstable_spread else ""
        conclusion = self._pack.personas[result.persona_id].conclusion(result.median)
        line = f"{result.title}: {conclusion} ({result.median:.0f}, spread {result.spread:.0f}{unsteady})."
        for finding in result.findings:
            if finding.supported:
                line += f" {finding.text}"
                if finding.passage and self._with_passages:
                    line += f' Passage: "{finding.passage.text}"'
        return line


def _stand_in(fact: Fact) -> Fact:
    if len(fact.text) < 500:
        return fact
    note = f"({len(fact.text):,} characters, too long to show here. The panel read all of it.)"
    return fact.model_copy(update={"text": note})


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
