"""The council in session: personas, the integrity gate and the judge, over a batch of cases."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from council.inference.client import Client, Conversation
from council.inference.loop import side_by_side
from council.inference.pool import ModelPool
from council.judging.gates import integrity_gate, too_little_data
from council.judging.judge import Judge, Judgement
from council.judging.results import Outcome, Tension
from council.judging.tensions import tensions_of
from council.packs.spec import Pack
from council.panel.lens import Lens
from council.panel.results import PersonaResult
from council.subjects.subject import Subject

ROUNDS = 3
"""How often a persona or the judge goes over a batch before its failures stand."""
PANEL_SHARE = 0.7
"""About how much of a subject's time the personas take."""
_JUDGES_WEIGHT = 4


@dataclass
class Case:
    """One subject on its way through the council."""

    position: int
    subject: Subject
    panel: dict[str, PersonaResult] = field(default_factory=dict)
    tensions: list[Tension] = field(default_factory=list)
    judgement: Judgement | None = None


@dataclass
class Council:
    """Each step works on what is still missing, so calling it again is a retry."""

    pack: Pack
    models: dict[str, ModelPool]
    client: Client
    samples: int
    explain: bool
    advance: Callable[[float], None]
    """Told of each share of a subject's work that is done."""

    async def consult(self, persona_id: str, cases: list[Case]) -> list[str]:
        """Have one persona read the cases. Returns the failures that a retry might mend."""
        seat = list(self.pack.personas).index(persona_id)

        async def read(case: Case) -> None:
            # The order in which one prompt leaves the most in the server's cache for the next.
            by_subject = self.pack.prompt_order == "subject_first"
            turn = (case.position, seat) if by_subject else (seat, case.position)
            converse = self._converse(persona_id, (cases[0].position, *turn))
            lens = Lens(self.pack, persona_id, case.subject)
            first = persona_id not in case.panel
            case.panel[persona_id] = await lens.read(converse, self.samples, self.explain)
            self.advance(first * PANEL_SHARE / len(self.pack.personas))

        def unread() -> list[Case]:
            return [
                case
                for case in cases
                if not why_unfit(case.subject, self.pack)
                and (persona_id not in case.panel or case.panel[persona_id].retryable)
            ]

        await side_by_side(map(read, unread()))
        return [f"{case.subject.id}: {case.panel[persona_id].cause}" for case in unread()]

    async def consult_all(self, cases: list[Case]) -> list[str]:
        failures = await side_by_side(
            self.consult(persona_id, cases) for persona_id in self.pack.personas
        )
        return [failure for own in failures for failure in own]

    def gate(self, cases: list[Case]) -> list[Case]:
        """Settle the cases that the judge must not see, and return the others."""
        for case in cases:
            if outcome := why_unfit(case.subject, self.pack):
                self.advance(PANEL_SHARE)
            else:
                case.panel = {
                    name: case.panel[name] for name in self.pack.personas if name in case.panel
                }
                outcome = integrity_gate(self.pack, case.panel, self.samples)
            if outcome:
                case.judgement = Judgement(outcome)
                self.advance(1 - PANEL_SHARE)
            else:
                case.tensions = tensions_of(self.pack, case.panel)
        return [case for case in cases if case.judgement is None]

    async def judge(self, cases: list[Case]) -> list[str]:
        """Judge the cases that passed the gate. Returns the failures that a retry might mend."""
        judge = Judge(self.pack, self.client.seed, self.explain)

        async def rule(case: Case) -> None:
            converse = self._converse("judge", (cases[0].position, -1, case.position))
            first = case.judgement is None
            case.judgement = await judge.rule(converse, case.subject, case.panel)
            self.advance(first * (1 - PANEL_SHARE))

        await side_by_side(
            rule(case) for case in cases if not case.judgement or case.judgement.retryable
        )
        return [
            f"{case.subject.id}: {case.judgement.outcome.reason}"
            for case in cases
            if case.judgement and case.judgement.retryable
        ]

    async def hear(self, cases: list[Case]) -> None:
        """Every step, with its retries, for callers that have no Prefect to retry for them."""
        await in_rounds(lambda: self.consult_all(cases))
        passed = self.gate(cases)
        await in_rounds(lambda: self.judge(passed))

    def _converse(self, role: str, priority: tuple[int, ...]) -> Callable[[str], Conversation]:
        model = self.models[role]
        # Or one server of a pool could take on so many judges that the others run dry.
        weight = _JUDGES_WEIGHT if role == "judge" and model.router.servers[1:] else 1
        return partial(Conversation, self.client, model, priority, weight=weight)


def why_unfit(subject: Subject, pack: Pack) -> Outcome | None:
    """The outcome of a subject that no persona should read."""
    if subject.lacking:
        return Outcome(status="incomplete", reason=subject.lacking)
    if subject.rejection:
        return Outcome(status="rejected", reason=subject.rejection)
    return too_little_data(pack, sum(pack.has_data(name, subject.fields) for name in pack.personas))


async def in_rounds(step: Callable[[], Awaitable[list[str]]]) -> None:
    for _ in range(ROUNDS):
        if not await step():
            return
