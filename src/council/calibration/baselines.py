"""The single prompts that a council has to beat. Each sees all that the personas see together."""

from statistics import median

from pydantic import Field

from council.inference.asks import Ask, Prose, Reply, choice, either
from council.inference.client import Conversation
from council.packs.spec import Pack
from council.panel.prompts import data_rule, scoring_task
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

    def __init__(self, pack: Pack, question: str | None, samples: int) -> None:
        bad = tuple(name for name, verdict in pack.verdicts.items() if not verdict.favourable)
        self._pack = pack
        self._samples = samples
        self._question = question or f"Is this {pack.subject} {either(bad) if bad[1:] else bad[0]}?"
        self.system = f"You are an expert assessor. {pack.description}\n{data_rule(pack)}"
        self.methods = {
            "single, probability": self._by_probability,
            "single, sampled": self._sampled,
            "balanced view": self._balanced,
        }

    async def _by_probability(self, conversation: Conversation, subject: Subject) -> float:
        user = f"{self._data(subject)}{self._question} Answer yes or no."
        answer = await conversation.ask(
            choice("single", self.system, user, "answer", ("yes", "no"))
        )
        return answer.probabilities["no"]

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
        seen = {field for persona in self._pack.personas.values() for field in persona.fields}
        fields = [
            name for name in self._pack.fields if name in seen or name in self._pack.judge.fields
        ]
        return fence([fact.line for fact in facts_of(subject, self._pack, fields)]) + "\n"
