"""One persona's reading of one subject."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from council.errors import CallError, RefusedError, TooLongError
from council.inference.client import Conversation, ProbabilitiesUnavailableError
from council.inference.truncation import weight
from council.packs.spec import Pack
from council.panel.grounding import ground, locate
from council.panel.parts import Span, split
from council.panel.prompts import FINDINGS_TOKENS, PersonaPrompts
from council.panel.results import Finding, PersonaResult, Sample, consensus
from council.subjects.subject import Subject
from council.subjects.wording import Fact, facts_of

_SHORTEST_PART = 200
_WEIGHT_A_TOKEN = 3.3

Converse = Callable[[str], Conversation]
"""Opens a conversation, given the prompt prefix that it shares with others."""


@dataclass
class _Part:
    """The whole slice, or the slice with one part of its long text."""

    facts: list[Fact]
    span: Span
    prompts: PersonaPrompts
    samples: list[Sample]
    findings: list[list[dict[str, Any]]]
    """Each sample's own, with classic sampling."""

    @property
    def median(self) -> float:
        return consensus([sample.score for sample in self.samples])[0]


class Lens:
    def __init__(self, pack: Pack, persona_id: str, subject: Subject) -> None:
        self._pack = pack
        self._persona_id = persona_id
        self._persona = pack.personas[persona_id]
        self.facts = facts_of(subject, pack, self._persona.fields)
        self._caveats = subject.caveats(self._persona.fields)
        long = (fact for fact in self.facts if pack.fields[fact.field].long)
        self._long = max(long, key=lambda fact: len(fact.text), default=None)
        self.has_data = pack.has_data(persona_id, subject.fields)

    async def read(self, converse: Converse, samples: int, explain: bool) -> PersonaResult:
        """A failed call gives a failed result, which holds the cause and no score."""
        result = PersonaResult(
            persona_id=self._persona_id, title=self._persona.title, status="no_data"
        )
        if not self.has_data:
            return result
        result.saw = "\n".join([*(fact.line for fact in self.facts), *self._caveats])
        with converse(self._prompts(self.facts).shared_prefix) as conversation:
            result.model = conversation.model.name
            longest = self._longest_part(conversation.model.context)
            while True:
                try:
                    return await self._score(result, conversation, longest, samples, explain)
                except ProbabilitiesUnavailableError:
                    conversation.sampling = "classic"
                except CallError as error:
                    if isinstance(error, TooLongError) and longest > _SHORTEST_PART:
                        longest //= 2
                        continue
                    result.status, result.cause = "failed", str(error)
                    result.retryable = not isinstance(error, RefusedError)
                    return result

    def _prompts(self, facts: list[Fact]) -> PersonaPrompts:
        return PersonaPrompts(self._pack, self._persona_id, facts, self._caveats)

    def _longest_part(self, context: int | None) -> int:
        """An estimate, in characters. It is halved whenever the server says that it was wrong."""
        if self._long is None:
            return 0
        text = self._long.text
        longest = min(len(text), self._pack.part_length)
        if context:
            rest = self._prompts([fact for fact in self.facts if fact is not self._long]).scoring(
                True
            )
            room = (context - FINDINGS_TOKENS) * _WEIGHT_A_TOKEN - weight(rest.text)
            room -= sum(
                weight(example.data) + 100 + weight(example.finding or "") * 2
                for example in self._persona.examples
            )
            longest = min(longest, max(_SHORTEST_PART, int(room * len(text) / weight(text))))
        return longest

    def _parts(self, longest: int) -> list[_Part]:
        long = self._long
        parts = []
        for start, end in split(long.text, longest) if long else [(0, 0)]:
            facts = [
                fact.model_copy(update={"text": fact.text[start:end]}) if fact is long else fact
                for fact in self.facts
            ]
            parts.append(_Part(facts, (start, end), self._prompts(facts), [], []))
        return parts

    async def _score(
        self,
        result: PersonaResult,
        conversation: Conversation,
        longest: int,
        samples: int,
        explain: bool,
    ) -> PersonaResult:
        parts = self._parts(longest)
        for number, part in enumerate(parts, 1):
            await self._sample(part, conversation, samples, explain)
            for sample in part.samples:
                sample.part = number if len(parts) > 1 else None
        combined = [self._combine([part.samples[at] for part in parts]) for at in range(samples)]
        median, spread = consensus([sample.score for sample in combined])
        reused = all(sample.call.reused for part in parts for sample in part.samples)
        telling = min(parts, key=lambda part: abs(part.median - median))
        written: list[dict[str, Any]] = []
        if explain and conversation.sampling == "classic":
            typical = min(range(samples), key=lambda at: abs(telling.samples[at].score - median))
            written = telling.findings[typical]
        elif explain:
            answer = await conversation.ask(telling.prompts.findings(median, samples))
            written, reused = answer.reply["findings"], reused and answer.call.reused
        return result.model_copy(
            update={
                "status": "scored",
                "sampling": conversation.sampling,
                "parts": len(parts),
                "samples": combined,
                "median": median,
                "spread": spread,
                "findings": self._ground(written, telling),
                "reused": reused,
            }
        )

    async def _sample(
        self, part: _Part, conversation: Conversation, samples: int, explain: bool
    ) -> None:
        if conversation.sampling == "classic":
            for answer in await conversation.draw(part.prompts.scoring(explain), samples):
                part.samples.append(Sample(score=answer.reply["score"], call=answer.call))
                part.findings.append(answer.reply.get("findings", []))
            return
        for question, ask in map(part.prompts.wording, range(samples)):
            answer = await conversation.ask(ask)
            score = sum(question.answers[word] * p for word, p in answer.probabilities.items())
            part.samples.append(
                Sample(
                    score=round(score, 2),
                    call=answer.call,
                    question=question.ask,
                    probabilities=answer.probabilities,
                )
            )

    def _combine(self, across_parts: list[Sample]) -> Sample:
        rule = self._persona.parts or ("worst" if self._persona.bias == "against" else "mean")
        scores = [sample.score for sample in across_parts]
        score = {"worst": min(scores), "best": max(scores), "mean": round(fmean(scores), 2)}[rule]
        nearest = min(across_parts, key=lambda sample: abs(sample.score - score))
        return nearest.model_copy(update={"score": score})

    def _ground(self, written: list[dict[str, Any]], part: _Part) -> list[Finding]:
        fields = {self._pack.labels[field]: field for field in self._persona.fields}
        findings: list[Finding] = []
        for entry in written:
            finding = ground(entry["reason"], fields[entry["field"]], part.facts)
            words = finding.text.casefold().rstrip(".")
            if any(words in earlier.text.casefold() for earlier in findings):
                continue
            if words in map(str.casefold, self._persona.concludes):
                finding.problem = "it only repeats the conclusion"
            if self._long and self._long.field in finding.fields:
                finding.passage = locate(finding.text, self._long.text, part.span)
            findings.append(finding)
        return findings
