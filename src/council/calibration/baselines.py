"""The single prompts that a council has to beat. Each sees all that the personas see together."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from statistics import median

from pydantic import Field

from council.inference.faults import ProfileChangedError
from council.inference.model import Model, ServerLease
from council.inference.requests import (
    Demonstration,
    ModelRequest,
    Prose,
    Reply,
    Score,
    chat,
    choice,
    either,
    opening,
)
from council.packs.spec import Pack
from council.panel.prompts import scoring_task
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_TEMPERATURE = 0.7
# The preamble is short, since a small model ranks worse with a longer one.
_SYSTEM = "You are an expert assessor."
_Method = Callable[[Model, Subject, ServerLease], Awaitable[float | None]]


class _BalancedView(Reply):
    view: Prose
    score: int = Field(ge=0, le=100)


class Baselines:
    """Each method gives a score from 0 to 1, where higher is more favourable, if the model allows it."""

    def __init__(self, pack: Pack, question: str | None, samples: int, sampled: bool) -> None:
        bad = tuple(name for name, verdict in pack.verdicts.items() if not verdict.favourable)
        self._pack = pack
        self._samples = samples
        self._question = question or f"Is this {pack.subject} {either(bad)}?"
        self._question += " Answer yes or no."
        self.methods: dict[str, _Method] = {"single, probability": self._by_probability}
        if examples := tuple(self._examples()):
            self.methods["single, with examples"] = partial(self._by_probability, examples=examples)
        if sampled:
            self.methods |= {"single, sampled": self._sampled, "balanced view": self._balanced}

    async def _by_probability(
        self,
        model: Model,
        subject: Subject,
        lease: ServerLease,
        examples: tuple[Demonstration, ...] = (),
    ) -> float | None:
        while model.profile.probabilities:
            plain = model.profile.plain
            messages = chat(opening(_SYSTEM, examples, plain), self._data(subject) + self._question)
            with suppress(ProfileChangedError):
                request = choice("single", messages, "answer", ("yes", "no"), plain)
                return (await model.answer(request, lease)).probabilities["no"]
        return None

    def _examples(self) -> Iterator[Demonstration]:
        for precedent in self._pack.judge.precedents:
            if verdict := self._pack.verdicts.get(precedent.verdict):
                user = f"{fence(precedent.data.splitlines())}\n{self._question}"
                yield Demonstration(user, "answer", "no" if verdict.favourable else "yes")

    async def _sampled(self, model: Model, subject: Subject, lease: ServerLease) -> float:
        user = (
            f'{self._data(subject)}{scoring_task(self._pack)}. Reply in JSON: {{"score": <0-100>}}'
        )
        request = ModelRequest("single_sampled", chat(_SYSTEM, user), Score, _TEMPERATURE, 32)
        answers = await model.answers(request.drawn(self._samples), lease)
        return float(median(answer.reply["score"] for answer in answers)) / 100

    async def _balanced(self, model: Model, subject: Subject, lease: ServerLease) -> float:
        user = (
            f"{self._data(subject)}Give a balanced view that weighs both sides. "
            f'{scoring_task(self._pack)}. Reply in JSON: {{"view": "<two sentences>", "score": <0-100>}}'
        )
        request = ModelRequest(
            "single_balanced", chat(_SYSTEM, user), _BalancedView, _TEMPERATURE, 260
        )
        return float((await model.answer(request, lease)).reply["score"]) / 100

    def _data(self, subject: Subject) -> str:
        fields = self._pack.council_fields
        return fence([fact.line for fact in facts_of(subject, self._pack, fields)]) + "\n"
