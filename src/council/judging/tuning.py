"""Measuring the offsets that a council's models lack, on its pack's reference."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from council.errors import CallError
from council.inference.faults import ProfileChangedError
from council.inference.loop import gather
from council.inference.model import ServerLease
from council.inference.offsets import (
    ANY_QUESTION,
    FINGERPRINT,
    Offsets,
    measure_offset,
    usual_scale,
)
from council.inference.requests import ModelRequest
from council.inference.wrappers import OffsetModel
from council.judging.context import context_of
from council.judging.gates import integrity_gate
from council.judging.hostility import SCREEN_REFERENCE, SCREENS, screen_request
from council.judging.pooling import AGAINST, FOR, panel_key, panel_reading
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.reference import Reference, sides_of
from council.judging.tensions import tensions_of
from council.packs.spec import Pack
from council.panel.prompts import PersonaPrompts
from council.panel.results import PersonaResult
from council.panel.scorers import SCORERS
from council.settings import Sampling
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_Asked = Sequence[tuple[str, ModelRequest]]
"""Requests, each with its right answer."""


def question_keys(pack: Pack, role: str, explained: bool) -> list[str]:
    """The entries among a model's offsets that a persona, or the `judge`, is read with."""
    if role == "judge":
        own = JudgePrompts(pack, False, explained).question_key
        return [own, panel_key(pack), *SCREENS, ANY_QUESTION]
    return [*PersonaPrompts(pack, role, plain=False).question_keys, ANY_QUESTION]


class Tuner:
    """Measures each wording that has no offset yet, and then the judge, on the corrected panels."""

    def __init__(
        self,
        pack: Pack,
        models: Mapping[str, OffsetModel],
        sampling: Sampling | None,
        explained: bool,
        on_progress: Callable[[int, int], None],
    ) -> None:
        self._pack = pack.model_copy(update={"policy": pack.reference_policy})
        self._models = models
        self._sampling = sampling
        self._explained = explained
        self._on_progress = on_progress
        self._done = self._total = 0
        self.measured: Offsets = {}
        self.failures: dict[str, str] = {}
        """Why a role's offsets could not be measured this time."""

    @property
    def lacking(self) -> list[str]:
        """The roles that are read by probability, and have a question that was never measured."""
        return [
            role
            for role, model in self._models.items()
            if model.sampling(self._sampling) == "probability"
            and not model.offsets.keys() >= set(question_keys(self._pack, role, self._explained))
        ]

    async def measure(self, references: list[Reference]) -> None:
        """It begins again if a model falls back to JSON, so that no offset mixes two forms."""
        while True:
            with suppress(ProfileChangedError):
                return await self._measure_all(references)

    async def _measure_all(self, references: list[Reference]) -> None:
        lacking = self.lacking
        personas = [role for role in lacking if role != "judge"]
        self._done, self._total = 0, len(personas) + len(references) * ("judge" in lacking)
        for model in map(self._models.__getitem__, lacking):
            if ANY_QUESTION not in model.offsets and model.fingerprint:
                self._keep(model, ANY_QUESTION, usual_scale(model.fingerprint))
        await gather(self._persona(name, references) for name in personas)
        if "judge" in lacking:
            await self._screen()
            await self._judge(references)

    async def _screen(self) -> None:
        plain = self._models["judge"].profile.plain
        for key in SCREENS:
            asked = [
                (right, screen_request(key, text, plain))
                for right, texts in SCREEN_REFERENCE.items()
                for text in texts
            ]
            await self._measure("judge", key, asked, (0, 0))

    async def _persona(self, name: str, references: list[Reference]) -> None:
        pack, persona = self._pack, self._pack.personas[name]
        prompts = PersonaPrompts(pack, name, self._models[name].profile.plain)
        slices = [
            (in_favour, fence([fact.line for fact in facts_of(subject, pack, persona.fields)]))
            for in_favour, subjects in sides_of(name, references).items()
            for subject in subjects
            if pack.has_data(name, subject.known)
        ]
        turn = (0, list(pack.personas).index(name))
        for at, key in enumerate(prompts.question_keys):
            right = persona.wordings[at].firmest
            asked = [(right(side), prompts.wording(data, at)[1]) for side, data in slices]
            await self._measure(name, key, asked, turn)
        self._advance()

    async def _judge(self, references: list[Reference]) -> None:
        pack, model = self._pack, self._models["judge"]
        prompts = JudgePrompts(pack, model.profile.plain, self._explained)
        covered = pack.verdicts.keys() <= {one.expected.verdict for one in references}
        if (
            model.offsets.keys() >= {prompts.question_key, panel_key(pack)}
            or not covered
            or self.failures
        ):
            return
        panels = await gather(self._panel(at, one.subject) for at, one in enumerate(references))
        asked, readings = [], defaultdict(list)
        for at, (reference, panel) in enumerate(zip(references, panels, strict=True)):
            if decision := integrity_gate(pack, panel, pack.samples):
                self.failures["judge"] = decision.reason or ""
                continue
            context = context_of(pack, reference.subject, panel, tensions_of(pack, panel), True)
            scored = [name for name, result in panel.items() if result.status == "scored"]
            request = prompts.verdict(context, persona_orders(scored, 1, seed=at)[0], 0)
            asked.append((reference.expected.verdict, request))
            if verdict := pack.verdicts.get(reference.expected.verdict):
                readings[FOR if verdict.favourable else AGAINST].append(panel_reading(panel))
        if pack.verdicts.keys() <= {right for right, _ in asked}:
            self.failures.pop("judge", None)
            await self._measure("judge", prompts.question_key, asked, (0, 0))
            if panel_key(pack) not in model.offsets:
                self._keep(model, panel_key(pack), measure_offset(readings))

    async def _panel(self, at: int, subject: Subject) -> dict[str, PersonaResult]:
        pack = self._pack
        scorers = (
            SCORERS[model.sampling(self._sampling)](
                pack, name, model, pack.samples, self._explained
            )
            for name in pack.personas
            for model in [self._models[name]]
        )
        results = await gather(one.score(subject, (0, at)) for one in scorers)
        self._advance()
        return dict(zip(pack.personas, results, strict=True))

    async def _measure(self, role: str, key: str, asked: _Asked, turn: tuple[int, ...]) -> None:
        """A subject that fails is left out, as long as each right answer still has one."""
        model, rights = self._models[role], {right for right, _ in asked}
        if key in model.offsets or len(rights) < 2 or role in self.failures:
            return

        async def read(request: ModelRequest) -> dict[str, float] | CallError:
            with ServerLease(turn, request.messages[0].content) as lease:
                (response,) = await model.wrapped.generate([request], lease)
            return response if isinstance(response, CallError) else response.probabilities

        readings = await gather(read(request) for _, request in asked)
        groups = defaultdict(list)
        for (right, _), reading in zip(asked, readings, strict=True):
            if not isinstance(reading, CallError):
                groups[right].append(reading)
        if groups.keys() == rights:
            self._keep(model, key, measure_offset(groups))
        else:
            self.failures[role] = next(f"{one}." for one in readings if isinstance(one, CallError))

    def _keep(self, model: OffsetModel, key: str, offset: dict[str, float]) -> None:
        model.offsets[key] = offset
        self.measured.setdefault(model.label, {FINGERPRINT: model.fingerprint})[key] = offset

    def _advance(self) -> None:
        self._done += 1
        self._on_progress(self._done, self._total)
