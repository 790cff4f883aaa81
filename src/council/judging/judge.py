"""The judge's runs over one whole panel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from council.errors import CallError, RefusedError, TooLongError
from council.inference.model import ServerLease
from council.inference.offsets import without_offset
from council.inference.requests import ModelRequest, ModelResponse
from council.inference.wrappers import OffsetModel
from council.judging.context import JudgeContext, context_of
from council.judging.gates import agreement_gate
from council.judging.hostility import is_hostile, withheld
from council.judging.pooling import panel_key, panel_reading, pooled, within_evidence
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.rationale import rationale_of
from council.judging.results import Decision, JudgeRun, Tension
from council.packs.spec import NO_DECISION, Pack
from council.panel.results import PersonaResult
from council.settings import Sampling
from council.subjects.subject import Subject


class Judge(ABC):
    """Reads a panel several times, in different orders. A subclass says how one run is read."""

    sampling: ClassVar[Sampling]

    def __init__(
        self,
        pack: Pack,
        model: OffsetModel,
        seed: int,
        explained: bool,
        rationale: bool,
        fitted: bool,
    ) -> None:
        """An `explained` panel has findings. A `fitted` verdict may yet change its side."""
        self._fitted = fitted
        self._pack = pack
        self._model = model
        self._seed = seed
        self._explained = explained
        self._with_rationale = rationale
        self._prompts = JudgePrompts(pack, model.profile.plain, explained)

    @abstractmethod
    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest: ...

    @abstractmethod
    def _read(self, response: ModelResponse, context: JudgeContext) -> dict[str, Any]:
        """The run's verdict and support."""

    async def decide(
        self,
        subject: Subject,
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
        priority: tuple[int, ...],
    ) -> tuple[Decision, list[JudgeRun]]:
        """A failed call gives `incomplete`: the runs that did succeed never make a verdict."""
        whole = all(result.parts == 1 and not result.clauses for result in panel.values())
        prompts = self._prompts
        with ServerLease(priority, prompts.system, heavy=True) as lease:
            while True:
                context = context_of(self._pack, subject, panel, tensions, whole)
                try:
                    return await self._hold_runs(subject, prompts, context, lease)
                except CallError as error:
                    too_long = isinstance(error, TooLongError)
                    # A measured offset holds only with the precedents, so a tuned judge keeps them.
                    tuned = self._model.offsets.get(prompts.question_key)
                    if too_long and whole:
                        whole = False
                    elif too_long and prompts.precedents and not tuned:
                        prompts = JudgePrompts(
                            self._pack,
                            self._model.profile.plain,
                            self._explained,
                            with_precedents=False,
                        )
                    else:
                        reason = f"The judge failed: {error}."
                        retryable = not isinstance(error, RefusedError)
                        return Decision(status="incomplete", reason=reason, retryable=retryable), []

    async def _hold_runs(
        self, subject: Subject, prompts: JudgePrompts, context: JudgeContext, lease: ServerLease
    ) -> tuple[Decision, list[JudgeRun]]:
        scored = [name for name in self._pack.personas if context.panel[name].status == "scored"]
        orders = persona_orders(scored, self._pack.judge.runs, self._seed)
        requests = [self._request(prompts, context, order, at) for at, order in enumerate(orders)]
        runs = []
        for order, response in zip(orders, await self._model.answers(requests, lease), strict=True):
            how: dict[str, Any] = {"sampling": self.sampling, "persona_order": order}
            runs.append(JudgeRun(**self._read(response, context), **how, call=response.call))
        decision = agreement_gate(self._pack, runs)
        is_condemned = decision.judge_favourable is False
        decision.hostile = (self._fitted or not is_condemned) and await is_hostile(
            self._pack,
            subject,
            context.panel,
            self._model,
            self.sampling == "probability",
            lease,
            may_be_cleared=self._fitted or bool(decision.judge_favourable),
        )
        if decision.hostile and not is_condemned:
            return withheld(decision), runs
        if self._with_rationale and decision.status != "judge_uncertain":
            verdict = decision.verdict or NO_DECISION
            # The last run that agreed: its prompt is the likeliest to be still cached.
            run = next(run for run in reversed(runs) if run.verdict == verdict)
            why = ""
            # Asked why a subject is cleared that nobody remarked on, a model makes up a fault.
            if not (decision.judge_favourable and context.is_unremarked):
                response = await self._model.answer(prompts.rationale(context, run), lease)
                why = response.reply["rationale"]
            decision.rationale = run.rationale = rationale_of(
                self._pack, context.panel, verdict, why
            )
        return decision, runs


class ProbabilityJudge(Judge):
    """A run is the probability of each verdict's name."""

    sampling = "probability"

    @cached_property
    def _panel_key(self) -> str:
        return panel_key(self._pack)

    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest:
        return prompts.verdict(context, order, run)

    def _read(self, response: ModelResponse, context: JudgeContext) -> dict[str, Any]:
        support, written = response.probabilities, response.reply.get("verdict")
        if offset := self._model.offsets.get(self._panel_key):
            support = pooled(
                self._pack, support, without_offset(panel_reading(context.panel), offset)
            )
        support = within_evidence(self._pack, support, context.panel)
        # On a tie the model's own word counts, never the order of the list.
        verdict = max(support, key=lambda name: (support[name], name == written))
        return {"verdict": verdict, "support": support}


class SamplingJudge(Judge):
    """A run is one verdict in JSON, with the conviction that the model states."""

    sampling = "classic"

    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest:
        return prompts.stated_verdict(context, order, run)

    def _read(self, response: ModelResponse, context: JudgeContext) -> dict[str, Any]:
        verdict = response.reply["verdict"]
        if not within_evidence(self._pack, {verdict: 1}, context.panel)[verdict]:
            verdict = NO_DECISION
        return {"verdict": verdict, "support": {verdict: response.reply["conviction"]}}


JUDGES: dict[Sampling, type[Judge]] = {"probability": ProbabilityJudge, "classic": SamplingJudge}
