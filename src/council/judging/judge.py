"""The judge's runs over one whole panel."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from council.errors import CallError, RefusedError, TooLongError
from council.inference.model import Model, ServerLease
from council.inference.requests import ModelRequest, ModelResponse
from council.inference.wrappers import OffsetModel
from council.judging.context import JudgeContext, context_of
from council.judging.gates import agreement_gate
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.results import Decision, JudgeRun, Tension
from council.packs.spec import NO_DECISION, Pack
from council.panel.results import PersonaResult
from council.settings import Sampling
from council.subjects.subject import Subject

_SMALL_BILLIONS = 3


class Judge(ABC):
    """Reads a panel several times, in different orders. A subclass says how one run is read."""

    sampling: ClassVar[Sampling]
    reads_findings = True

    def __init__(self, pack: Pack, model: OffsetModel, seed: int, explain: bool) -> None:
        self._pack = pack
        self._model = model
        self._seed = seed
        self._explain = explain
        self._prompts = JudgePrompts(pack, model.profile.plain)

    @abstractmethod
    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest: ...

    @abstractmethod
    def _read(self, response: ModelResponse) -> dict[str, Any]:
        """The run's verdict and support, and its rationale if it came with one."""

    async def decide(
        self,
        subject: Subject,
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
        priority: tuple[int, ...],
    ) -> tuple[Decision, list[JudgeRun]]:
        """A failed call gives `incomplete`: the runs that did succeed never make a verdict."""
        whole, prompts = all(result.parts == 1 for result in panel.values()), self._prompts
        with ServerLease(priority, prompts.system, heavy=True) as lease:
            while True:
                with_findings = self.reads_findings or not whole
                context = context_of(self._pack, subject, panel, tensions, whole, with_findings)
                try:
                    return await self._hold_runs(prompts, context, lease)
                except CallError as error:
                    too_long = isinstance(error, TooLongError)
                    # A measured offset holds only with the precedents, so a tuned judge keeps them.
                    tuned = prompts.question_key in self._model.offsets
                    if too_long and whole:
                        whole = False
                    elif too_long and prompts.precedents and not tuned:
                        prompts = JudgePrompts(
                            self._pack, self._model.profile.plain, with_precedents=False
                        )
                    else:
                        reason = f"The judge failed: {error}."
                        retryable = not isinstance(error, RefusedError)
                        return Decision(status="incomplete", reason=reason, retryable=retryable), []

    async def _hold_runs(
        self, prompts: JudgePrompts, context: JudgeContext, lease: ServerLease
    ) -> tuple[Decision, list[JudgeRun]]:
        scored = [name for name in self._pack.personas if context.panel[name].status == "scored"]
        orders = persona_orders(scored, self._pack.judge.runs, self._seed)
        runs = []
        for at, order in enumerate(orders):
            response = await self._model.answer(self._request(prompts, context, order, at), lease)
            how: dict[str, Any] = {"sampling": self.sampling, "persona_order": order}
            runs.append(JudgeRun(**self._read(response), **how, call=response.call))
        decision = agreement_gate(self._pack, runs)
        if self._explain and decision.status != "judge_uncertain":
            verdict = decision.verdict or NO_DECISION
            # The last run that agreed: its prompt is the likeliest to be still cached.
            run = next(run for run in reversed(runs) if run.verdict == verdict)
            if run.rationale is None:
                response = await self._model.answer(prompts.rationale(context, run), lease)
                run.rationale = response.reply["rationale"]
            decision.rationale = run.rationale
        return decision, runs


class ProbabilityJudge(Judge):
    """A run is the probability of each verdict's name."""

    sampling = "probability"

    def __init__(self, pack: Pack, model: OffsetModel, seed: int, explain: bool) -> None:
        super().__init__(pack, model, seed, explain)
        # A small judge decides less often with findings, so it reads them only for its rationale.
        self.reads_findings = not is_small(model)

    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest:
        return prompts.verdict(context, order, run)

    def _read(self, response: ModelResponse) -> dict[str, Any]:
        support, written = response.probabilities, response.reply.get("verdict")
        # On a tie the model's own word counts, never the order of the list.
        verdict = max(support, key=lambda name: (support[name], name == written))
        return {"verdict": verdict, "support": support}


class SamplingJudge(Judge):
    """A run is one verdict in JSON, with the conviction that the model states."""

    sampling = "classic"

    def _request(
        self, prompts: JudgePrompts, context: JudgeContext, order: list[str], run: int
    ) -> ModelRequest:
        return prompts.stated_verdict(context, order, run, self._explain)

    def _read(self, response: ModelResponse) -> dict[str, Any]:
        verdict, rationale = response.reply["verdict"], response.reply.get("rationale")
        support = {verdict: response.reply["conviction"]}
        return {"verdict": verdict, "support": support, "rationale": rationale}


JUDGES: dict[Sampling, type[Judge]] = {"probability": ProbabilityJudge, "classic": SamplingJudge}


def is_small(model: Model) -> bool:
    """By the size that its server states. A name is no evidence."""
    return 0 < (model.profile.billions or 0) < _SMALL_BILLIONS
