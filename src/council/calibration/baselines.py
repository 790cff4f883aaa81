"""The single prompts that a council has to beat. Each sees all that the personas see together."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from statistics import median

from pydantic import Field

from council.errors import TooLongError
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
        outcome = pack.outcome and f"Favourable means: {pack.outcome}"
        self._system = "\n".join(filter(None, (pack.policy, outcome, _SYSTEM)))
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
            messages = chat(
                opening(self._system, examples, plain), self._data(subject) + self._question
            )
            try:
                with suppress(ProfileChangedError):
                    request = choice("single", messages, "answer", ("yes", "no"), plain)
                    return (await model.answer(request, lease)).probabilities["no"]
            except TooLongError:
                if not examples:
                    raise
                examples = examples[: len(examples) // 2]
        return None

    def _examples(self) -> Iterator[Demonstration]:
        """The judge's precedents, and the examples of personas that see a whole subject."""
        pack = self._pack
        favourable = {
            one.data: pack.verdicts[one.verdict].favourable
            for one in pack.judge.precedents
            if one.verdict in pack.verdicts
        }
        whole = {name for name in pack.panel_fields if not pack.fields[name].context}
        seeing = (one.examples for one in pack.personas.values() if whole <= set(one.fields))
        for example in filter(None, chain(*zip_longest(*seeing))):
            favourable[example.data] = favourable.get(example.data, True) and example.side == "for"
        for data, is_favourable in favourable.items():
            user = f"{fence(data.splitlines())}\n{self._question}"
            yield Demonstration(user, "answer", "no" if is_favourable else "yes")

    async def _sampled(self, model: Model, subject: Subject, lease: ServerLease) -> float:
        user = (
            f'{self._data(subject)}{scoring_task(self._pack)}. Reply in JSON: {{"score": <0-100>}}'
        )
        request = ModelRequest("single_sampled", chat(self._system, user), Score, _TEMPERATURE, 32)
        answers = await model.answers(request.drawn(self._samples), lease)
        return float(median(answer.reply["score"] for answer in answers)) / 100

    async def _balanced(self, model: Model, subject: Subject, lease: ServerLease) -> float:
        user = (
            f"{self._data(subject)}Give a balanced view that weighs both sides. "
            f'{scoring_task(self._pack)}. Reply in JSON: {{"view": "<two sentences>", "score": <0-100>}}'
        )
        request = ModelRequest(
            "single_balanced", chat(self._system, user), _BalancedView, _TEMPERATURE, 260
        )
        return float((await model.answer(request, lease)).reply["score"]) / 100

    def _data(self, subject: Subject) -> str:
        fields = self._pack.council_fields
        return fence([fact.line for fact in facts_of(subject, self._pack, fields)]) + "\n"
