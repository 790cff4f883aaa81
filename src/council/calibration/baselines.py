"""The single prompts that a council has to beat. Each sees all that the personas see together."""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from statistics import median

from pydantic import Field

from council.inference.asks import Ask, Exchange, Prose, Reply, choice, either
from council.inference.client import Conversation
from council.packs.spec import Pack
from council.panel.prompts import scoring_task
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_TEMPERATURE = 0.7


class _Score(Reply):
    score: int = Field(ge=0, le=100)


class _BalancedView(Reply):
    view: Prose
    score: int = Field(ge=0, le=100)


class Baselines:
    """Each method gives a score from 0 to 1, where higher is more favourable."""

    def __init__(self, pack: Pack, question: str | None, samples: int, sampled: bool) -> None:
        bad = tuple(name for name, verdict in pack.verdicts.items() if not verdict.favourable)
        self._pack = pack
        self._samples = samples
        self._question = question or f"Is this {pack.subject} {either(bad)}?"
        self._question += " Answer yes or no."
        # No more than this: on a small model, a longer preamble ranks worse.
        self.system = "You are an expert assessor."
        self.methods: dict[str, Callable[[Conversation, Subject], Awaitable[float]]] = {
            "single, probability": self._by_probability,
        }
        if examples := tuple(self._examples()):
            self.methods["single, with examples"] = partial(self._by_probability, examples=examples)
        if sampled:
            self.methods |= {"single, sampled": self._sampled, "balanced view": self._balanced}

    async def _by_probability(
        self, conversation: Conversation, subject: Subject, examples: tuple[Exchange, ...] = ()
    ) -> float:
        user = self._data(subject) + self._question
        ask = choice("single", self.system, user, "answer", ("yes", "no"), examples=examples)
        return (await conversation.ask(ask)).probabilities["no"]

    def _examples(self) -> Iterator[Exchange]:
        for precedent in self._pack.judge.precedents:
            if verdict := self._pack.verdicts.get(precedent.verdict):
                user = f"{fence(precedent.data.splitlines())}\n{self._question}"
                yield Exchange(user, "answer", "no" if verdict.favourable else "yes")

    async def _sampled(self, conversation: Conversation, subject: Subject) -> float:
        user = (
            f'{self._data(subject)}{scoring_task(self._pack)}. Reply in JSON: {{"score": <0-100>}}'
        )
        ask = Ask("single_sampled", self.system, user, _Score, _TEMPERATURE, 32)
        answers = await conversation.draw(ask, self._samples)
        return float(median(answer.reply["score"] for answer in answers)) / 100

    async def _balanced(self, conversation: Conversation, subject: Subject) -> float:
        user = (
            f"{self._data(subject)}Give a balanced view that weighs both sides. "
            f'{scoring_task(self._pack)}. Reply in JSON: {{"view": "<two sentences>", "score": <0-100>}}'
        )
        ask = Ask("single_balanced", self.system, user, _BalancedView, _TEMPERATURE, 260)
        return float((await conversation.ask(ask)).reply["score"]) / 100

    def _data(self, subject: Subject) -> str:
        fields = self._pack.council_fields
        return fence([fact.line for fact in facts_of(subject, self._pack, fields)]) + "\n"
