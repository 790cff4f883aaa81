"""Turning one persona's reading of a subject into samples, a consensus and findings."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, ClassVar, NamedTuple, Protocol

from council.errors import CallError, NoValidReplyError, RefusedError, TooLongError
from council.inference.loop import gather
from council.inference.model import Model, ServerLease
from council.inference.truncation import weight
from council.packs.spec import Pack
from council.panel.findings import citable, quoted
from council.panel.parts import Span, split
from council.panel.prompts import FINDINGS_TOKENS, PersonaPrompts
from council.panel.reading import FLAGGED_UNDER, most_clauses, searched_field
from council.panel.results import PersonaResult, Sample, consensus
from council.panel.search import clauses_of
from council.settings import Sampling
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import Fact, has_evidence, slice_of

_SHORTEST_PART = 200
_MOST_UNANSWERED = 0.25
_WEIGHT_A_TOKEN = 3.3


class Scorer(Protocol):
    """Scores subjects as one persona."""

    async def score(self, subject: Subject, priority: tuple[int, ...]) -> PersonaResult:
        """A failed call gives a failed result, which holds the cause and no score."""


@dataclass
class _Part:
    """The whole slice, or the slice with one part of its long text."""

    span: Span
    data: str
    samples: list[Sample] = field(default_factory=list)

    @property
    def median(self) -> float:
        return consensus([sample.score for sample in self.samples])[0]


class _Slice(NamedTuple):
    """What a persona may read. `long` is the one text among its facts that can be cut."""

    facts: list[Fact]
    long: Fact | None
    caveats: list[str]

    def lines(self, long_text: str) -> list[str]:
        own = (one._replace(text=long_text) if one is self.long else one for one in self.facts)
        return [*(fact.line for fact in own), *self.caveats]

    def part(self, span: Span) -> _Part:
        return _Part(span, fence(self.lines(self.long.text[slice(*span)] if self.long else "")))

    def parts(self, longest: int) -> list[_Part]:
        return list(map(self.part, split(self.long.text, longest) if self.long else [(0, 0)]))

    def in_words(self, read: Sequence[Span] = ()) -> str:
        text = self.long.text if self.long else ""
        return "\n".join(
            self.lines(" … ".join(text[slice(*span)].strip() for span in read) or text)
        )


class PersonaScorer(ABC):
    """What scorers share: the slice, a long text's parts, the consensus, and findings.

    A subclass says how a part is sampled.
    """

    sampling: ClassVar[Sampling]

    def __init__(
        self, pack: Pack, persona_id: str, model: Model, samples: int, explain: bool
    ) -> None:
        self._pack = pack
        self._persona_id = persona_id
        self._persona = pack.personas[persona_id]
        self._model = model
        self._samples = samples
        self._explain = explain
        self._prompts = PersonaPrompts(pack, persona_id, model.profile.plain)

    @abstractmethod
    async def _sample(self, part: _Part, lease: ServerLease) -> None: ...

    async def score(self, subject: Subject, priority: tuple[int, ...]) -> PersonaResult:
        own: dict[str, Any] = {"persona_id": self._persona_id, "title": self._persona.title}
        if not has_evidence(subject, self._pack, self._persona_id):
            return PersonaResult(**own, status="no_data")
        facts = slice_of(subject, self._pack, self._persona_id)
        long = max(
            (one for one in facts if one.is_long), key=lambda one: len(one.text), default=None
        )
        data = _Slice(facts, long, subject.caveats(self._persona.fields, self._persona_id))
        searches = searched_field(self._pack, subject, self._persona)
        own["model"] = self._model.name
        try:
            read = await (self._search if searches else self._read_all)(subject, data, priority)
        except CallError as error:
            own |= {"saw": data.in_words(), "retryable": not isinstance(error, RefusedError)}
            return PersonaResult(**own, status="failed", cause=str(error))
        return PersonaResult(**own, **read)

    async def _read_all(
        self, subject: Subject, data: _Slice, priority: tuple[int, ...]
    ) -> dict[str, Any]:
        longest = self._longest_part(*data)
        parts = data.parts(longest)
        with ServerLease(priority, self._prompts.shared_prefix(parts[0].data)) as lease:
            while True:
                try:
                    for part in parts:
                        await self._sample(part, lease)
                    return await self._conclude(subject, parts, data.long, lease) | {
                        "saw": data.in_words()
                    }
                except TooLongError:
                    if longest <= _SHORTEST_PART:
                        raise
                    longest //= 2
                    parts = data.parts(longest)

    async def _search(
        self, subject: Subject, data: _Slice, priority: tuple[int, ...]
    ) -> dict[str, Any]:
        """The best matches first, and on for as long as they keep turning out to be faults."""
        assert data.long is not None
        pack, persona = self._pack, self._persona
        ranked = list(clauses_of(data.long.text).ranked(" . ".join(persona.looks_for)))
        ranked = ranked[: most_clauses(pack, persona, len(ranked))]

        async def read(span: Span) -> _Part | NoValidReplyError:
            part = data.part(span)
            with ServerLease(priority, self._prompts.shared_prefix(part.data)) as lease:
                try:
                    await self._sample(part, lease)
                except NoValidReplyError as error:
                    return error
            return part

        tried: list[_Part | NoValidReplyError] = []
        last_fault = 0
        while spans := ranked[len(tried) : last_fault + pack.least_clauses]:
            tried += await gather(map(read, spans))
            faults = (
                at
                for at, one in enumerate(tried, 1)
                if isinstance(one, _Part) and one.median < FLAGGED_UNDER
            )
            last_fault = max(faults, default=0)
        # Among hundreds of clauses, a model balks at an odd one. That is stated, and more is a failure.
        balked = [one for one in tried if isinstance(one, NoValidReplyError)]
        if len(balked) > _MOST_UNANSWERED * len(tried):
            raise balked[0]
        parts = [one for one in tried if isinstance(one, _Part)]
        parts.sort(key=lambda part: part.span)
        with ServerLease(priority, self._prompts.shared_prefix(parts[0].data)) as lease:
            return await self._conclude(subject, parts, data.long, lease) | {
                "saw": data.in_words([part.span for part in parts]),
                "unanswered": len(balked),
                "clauses": [(*part.span, [one.score for one in part.samples]) for part in parts],
            }

    def _longest_part(self, facts: list[Fact], long: Fact | None, caveats: list[str]) -> int:
        """An estimate, in characters. It is halved whenever the server says that it was wrong."""
        if long is None:
            return 0
        longest = min(len(long.text), self._pack.part_length)
        if context := self._model.profile.context:
            rest = fence([*(fact.line for fact in facts if fact is not long), *caveats])
            room = (context - FINDINGS_TOKENS) * _WEIGHT_A_TOKEN
            room -= weight(self._prompts.scoring(rest).text) + 100
            room -= sum(weight(example.data) + 100 for example in self._persona.examples)
            longest = min(
                longest, max(_SHORTEST_PART, int(room * len(long.text) / weight(long.text)))
            )
        return longest

    async def _conclude(
        self, subject: Subject, parts: list[_Part], long: Fact | None, lease: ServerLease
    ) -> dict[str, Any]:
        for number, part in enumerate(parts if len(parts) > 1 else (), 1):
            for sample in part.samples:
                sample.part = number
        combined = list(map(self._combine, zip(*(part.samples for part in parts), strict=True)))
        median, spread = consensus([sample.score for sample in combined])
        telling = min(parts, key=lambda part: abs(part.median - median))
        read = {long.field: telling.span} if long else {}
        findings, free = [], True
        if self._explain and (
            evidence := citable(self._pack, self._persona_id, subject, median, read)
        ):
            reply = {"line": evidence[0].fact.label}
            if len(evidence) > 1 or not self._persona.finds_no_fault(median):
                request = self._prompts.finding(telling.data, evidence, median)
                response = await self._model.answer(request, lease)
                reply, free = response.reply, response.call.reused
            findings = [quoted(reply, evidence, " ".join(self._persona.concludes))]
        return {
            "status": "scored",
            "sampling": self.sampling,
            "parts": len(parts),
            "samples": combined,
            "median": median,
            "spread": spread,
            "findings": findings,
            "reused": free and all(sample.call.reused for part in parts for sample in part.samples),
        }

    def _combine(self, across_parts: tuple[Sample, ...]) -> Sample:
        if len(across_parts) == 1:
            return across_parts[0]
        rule = self._persona.rule_for_parts
        scores = [sample.score for sample in across_parts]
        score = {"worst": min(scores), "best": max(scores), "mean": round(fmean(scores), 6)}[rule]
        nearest = min(across_parts, key=lambda sample: abs(sample.score - score))
        return nearest.model_copy(update={"score": score})


class ProbabilityScorer(PersonaScorer):
    """A sample is one wording of the question, read by the probability of its one-word answers."""

    sampling = "probability"

    async def _sample(self, part: _Part, lease: ServerLease) -> None:
        wordings = [self._prompts.wording(part.data, index) for index in range(self._samples)]
        responses = await self._model.answers([request for _, request in wordings], lease)
        for (question, _), response in zip(wordings, responses, strict=True):
            shares = response.probabilities
            score = round(sum(question.answers[word] * p for word, p in shares.items()), 6)
            part.samples.append(
                Sample(score=score, call=response.call, question=question.ask, probabilities=shares)
            )


class SamplingScorer(PersonaScorer):
    """A sample is one score in JSON, drawn at the persona's temperature."""

    sampling = "classic"

    async def _sample(self, part: _Part, lease: ServerLease) -> None:
        request = self._prompts.scoring(part.data)
        for response in await self._model.answers(request.drawn(self._samples), lease):
            part.samples.append(Sample(score=response.reply["score"], call=response.call))


SCORERS: dict[Sampling, type[PersonaScorer]] = {
    "probability": ProbabilityScorer,
    "classic": SamplingScorer,
}
