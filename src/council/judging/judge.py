"""The judge's runs over one whole panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from council.errors import CallError, RefusedError, TooLongError
from council.inference.client import Conversation, ProbabilitiesUnavailableError
from council.judging.gates import agreement_gate
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.results import JudgeRun, Outcome, Tension
from council.packs.spec import NO_DECISION, Pack
from council.panel.lens import Converse
from council.panel.results import PersonaResult
from council.subjects.subject import Subject


class Judgement(NamedTuple):
    outcome: Outcome
    runs: Sequence[JudgeRun] = ()
    retryable: bool = False


@dataclass(frozen=True)
class Judge:
    pack: Pack
    seed: int
    explain: bool

    async def rule(
        self,
        converse: Converse,
        subject: Subject,
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
    ) -> Judgement:
        """A failed call gives `incomplete`: the runs that did succeed never make a verdict."""
        scored = [name for name in self.pack.personas if panel[name].status == "scored"]
        orders = persona_orders(scored, self.pack.judge.runs, self.seed)
        whole = all(result.parts == 1 for result in panel.values())
        prompts = JudgePrompts(self.pack, subject, panel, tensions, whole)
        with converse(prompts.system) as conversation:
            while True:
                try:
                    return await self._hold_runs(conversation, prompts, orders)
                except ProbabilitiesUnavailableError:
                    conversation.sampling = "classic"
                except CallError as error:
                    if isinstance(error, TooLongError) and whole:
                        whole = False
                        prompts = JudgePrompts(self.pack, subject, panel, tensions, whole)
                        continue
                    outcome = Outcome(status="incomplete", reason=f"The judge failed: {error}.")
                    return Judgement(outcome, retryable=not isinstance(error, RefusedError))

    async def _hold_runs(
        self, conversation: Conversation, prompts: JudgePrompts, orders: list[list[str]]
    ) -> Judgement:
        runs = [
            await self._run(conversation, prompts, order, at) for at, order in enumerate(orders)
        ]
        outcome = agreement_gate(self.pack, runs)
        if self.explain and outcome.status != "judge_uncertain":
            verdict = outcome.verdict or NO_DECISION
            # The last run that agreed: its prompt is the likeliest to be still cached.
            run = next(run for run in reversed(runs) if run.verdict == verdict)
            if run.rationale is None:
                answer = await conversation.ask(prompts.rationale(run.persona_order, verdict))
                run.rationale = answer.reply["rationale"]
            outcome.rationale = run.rationale
        return Judgement(outcome, runs)

    async def _run(
        self, conversation: Conversation, prompts: JudgePrompts, order: list[str], run: int
    ) -> JudgeRun:
        if conversation.sampling == "classic":
            answer = await conversation.ask(prompts.stated_verdict(order, run, self.explain))
            verdict = answer.reply["verdict"]
            support = {verdict: answer.reply["conviction"]}
        else:
            answer = await conversation.ask(prompts.verdict(order, run))
            support = answer.probabilities
            # On a tie the model's own word counts, never the order of the list.
            verdict = max(
                support, key=lambda name: (support[name], name == answer.reply["verdict"])
            )
        return JudgeRun(
            verdict=verdict,
            support=support,
            sampling=conversation.sampling,
            persona_order=order,
            rationale=answer.reply.get("rationale"),
            call=answer.call,
        )
