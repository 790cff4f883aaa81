"""The judge's runs over one whole panel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from council.errors import CallError, RefusedError, TooLongError
from council.inference.client import Conversation, ProbabilitiesUnavailableError
from council.inference.pool import ModelPool
from council.judging.brief import Brief, brief_on
from council.judging.gates import agreement_gate
from council.judging.prompts import Bench, persona_orders
from council.judging.results import JudgeRun, Outcome
from council.packs.spec import NO_DECISION, Pack
from council.panel.lens import Converse
from council.panel.results import PersonaResult
from council.subjects.subject import Subject

_SMALL_BILLIONS = 3


class Judgement(NamedTuple):
    outcome: Outcome
    runs: Sequence[JudgeRun] = ()
    retryable: bool = False


class Judge:
    def __init__(self, pack: Pack, seed: int, explain: bool) -> None:
        self._pack = pack
        self._seed = seed
        self._explain = explain
        self._bench = Bench(pack)

    async def rule(
        self, converse: Converse, subject: Subject, panel: Mapping[str, PersonaResult]
    ) -> Judgement:
        """A failed call gives `incomplete`: the runs that did succeed never make a verdict."""
        scored = [name for name in self._pack.personas if panel[name].status == "scored"]
        orders = persona_orders(scored, self._pack.judge.runs, self._seed)
        whole = all(result.parts == 1 for result in panel.values())
        bench = self._bench
        with converse(bench.system) as conversation:
            while True:
                try:
                    with_findings = not (whole and _is_misled_by_findings(conversation))
                    brief = brief_on(self._pack, subject, panel, whole, with_findings)
                    return await self._hold_runs(conversation, bench, brief, orders)
                except ProbabilitiesUnavailableError:
                    conversation.sampling = "classic"
                except CallError as error:
                    if isinstance(error, TooLongError) and whole:
                        whole = False
                        continue
                    # A measured offset holds only with the precedents, so a tuned judge keeps them.
                    tuned = bench.question_key in conversation.model.offsets
                    if isinstance(error, TooLongError) and bench.precedents and not tuned:
                        bench = Bench(self._pack, with_precedents=False)
                        continue
                    outcome = Outcome(status="incomplete", reason=f"The judge failed: {error}.")
                    return Judgement(outcome, retryable=not isinstance(error, RefusedError))

    async def _hold_runs(
        self, conversation: Conversation, bench: Bench, brief: Brief, orders: list[list[str]]
    ) -> Judgement:
        runs = [
            await self._run(conversation, bench, brief, order, at)
            for at, order in enumerate(orders)
        ]
        outcome = agreement_gate(self._pack, runs)
        if self._explain and outcome.status != "judge_uncertain":
            verdict = outcome.verdict or NO_DECISION
            # The last run that agreed: its prompt is the likeliest to be still cached.
            run = next(run for run in reversed(runs) if run.verdict == verdict)
            if run.rationale is None:
                answer = await conversation.ask(bench.rationale(brief, run))
                run.rationale = answer.reply["rationale"]
            outcome.rationale = run.rationale
        return Judgement(outcome, runs)

    async def _run(
        self, conversation: Conversation, bench: Bench, brief: Brief, order: list[str], run: int
    ) -> JudgeRun:
        if conversation.sampling == "classic":
            ask = bench.stated_verdict(brief, order, run, self._explain)
            answer = await conversation.ask(ask)
            verdict = answer.reply["verdict"]
            support = {verdict: answer.reply["conviction"]}
        else:
            answer = await conversation.ask(bench.verdict(brief, order, run))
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


def is_small(model: ModelPool) -> bool:
    """By the size that its server states. A name is no evidence."""
    return 0 < (model.served.billions or 0) < _SMALL_BILLIONS


def _is_misled_by_findings(conversation: Conversation) -> bool:
    """A small judge decides less often with them, so it reads them only to write its rationale."""
    return is_small(conversation.model) and conversation.sampling == "probability"
