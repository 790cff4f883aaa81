"""The one place that opens the event loop, the models and the cache, and builds councils on them."""

import threading
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from council.errors import listed
from council.inference.assignment import assign_roles, capabilities_of
from council.inference.cache import CacheScope, ResponseCache
from council.inference.discovery import connect, open_embedded, plan_models
from council.inference.fingerprints import Fingerprint, take_fingerprint
from council.inference.loop import EventLoopThread, gather, until
from council.inference.model import Model
from council.inference.offsets import Offsets, offsets_for
from council.inference.wrappers import CachedModel, CheckedModel, OffsetModel, RetryingModel
from council.judging.prompts import JudgePrompts
from council.packs.spec import Pack
from council.panel.prompts import PersonaPrompts
from council.progress import Progress
from council.settings import Sampling, Settings

T = TypeVar("T")

MEASURING = CacheScope("trial")
"""For eval, replay and tuning. They share answers with scans, and leave nothing in the history."""


@dataclass(frozen=True, eq=False)
class Council:
    """A pack's personas and judge on their models: all that the pipeline's steps need."""

    runtime: "Runtime"
    scan_id: str
    pack: Pack
    models: dict[str, OffsetModel]
    """By persona, and for `judge`."""
    probed: bool
    samples: int
    explain: bool
    seed: int
    sampling: Sampling | None
    deadline: datetime | None
    advance: Callable[[float], None] = lambda subjects: None
    """Told of each share of a subject's work that is done."""

    def tell_of_offsets(self) -> None:
        """Say which questions are read without an offset, and why."""
        lapsed: dict[OffsetModel, list[str]] = {}
        for role, model in self.models.items() if self.probed else ():
            if (
                model.sampling(self.sampling) != "classic"
                and self._keys(role) - model.offsets.keys()
            ):
                lapsed.setdefault(model, []).append(role)
        progress, say = self.runtime.progress, self.runtime.say_once
        for model, roles in lapsed.items():
            if not model.had_offsets:
                say(progress.note, f"No offsets for {model.name}: see `council packs tune`.")
                continue
            cause = f"The offsets of {listed(roles)} have lapsed with a changed prompt."
            if not model.offsets:
                cause = (
                    f"The offsets of {model.name} were measured on other weights or another form "
                    "of reply, and have lapsed."
                )
            say(progress.warn, f"{cause} Run `council packs tune`.")

    def _keys(self, role: str) -> set[str]:
        if role == "judge":
            return {JudgePrompts(self.pack, plain=False).question_key}
        return set(PersonaPrompts(self.pack, role, plain=False).question_keys)


class Runtime:
    """The loop, the models and the cache of one command. `open_runtime` makes and closes it."""

    def __init__(
        self,
        settings: Settings,
        progress: Progress,
        loop: EventLoopThread,
        models: Mapping[str, Model],
        cache: ResponseCache,
    ) -> None:
        self.settings = settings
        self.progress = progress
        self.loop = loop
        self._models = models
        self._cache = cache
        self._capabilities = capabilities_of(models, settings)
        # --endpoint or --model may have replaced the models that `[roles]` and panels name.
        self._all_named = bool(settings.models) and settings.models.keys() == models.keys()
        self._roles = settings.roles if self._all_named else {}
        self._fingerprints: dict[Model, Fingerprint] = {}
        self._said: set[str] = set()
        self._reported: Counter[str] = Counter()
        self._turn = threading.Lock()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return self.loop.run(work)

    def council(
        self,
        pack: Pack,
        scope: CacheScope = MEASURING,
        *,
        explain: bool = False,
        offsets: Offsets | None = None,
        deadline: datetime | None = None,
        seed: int | None = None,
        probe: bool = True,
    ) -> Council:
        """Unless `probe` is off or the deadline comes, the models are probed first."""
        settings = self.settings
        groups = (persona.role for persona in pack.personas.values())
        known = {"judge", "moderator", *pack.personas, *groups}
        if unused := [role for role in self._roles if role not in known]:
            message = f"[roles] names {listed(unused)}, which the {pack.name} pack does not have."
            self.say_once(self.progress.warn, message)
        assigned = self.assign_pack(pack, "judge")
        if probe:
            self.run(self._probe(set(assigned.values()), deadline))
        offsets = offsets_for(pack, settings.home) if offsets is None else offsets
        seed = settings.seed if seed is None else seed
        layered = {
            model: OffsetModel(
                self.layered(model, scope, seed), offsets, self._fingerprints.get(model, {})
            )
            for model in set(assigned.values())
        }
        return Council(
            runtime=self,
            scan_id=scope.id,
            pack=pack,
            models={role: layered[model] for role, model in assigned.items()},
            probed=layered.keys() <= self._fingerprints.keys(),
            samples=settings.samples or pack.samples,
            explain=explain,
            seed=seed,
            sampling=settings.sampling,
            deadline=deadline,
        )

    def assign_pack(self, pack: Pack, leader: str) -> dict[str, Model]:
        roles = {name: persona.role for name, persona in pack.personas.items()}
        return self.assign(roles, leader, [pair.between for pair in pack.pairs])

    def assign(
        self,
        roles: Mapping[str, str | None],
        leader: str,
        pairs: Sequence[tuple[str, str]] = (),
        wanted: Mapping[str, str] = {},
    ) -> dict[str, Model]:
        """A model for each of `roles`, and for the `judge` or `moderator`. `wanted` wins over `[roles]`."""
        chosen = self._roles | dict(wanted) if self._all_named else {}
        names = assign_roles(roles, pairs, self._capabilities, chosen)
        if len(self._models) > 1 and leader not in chosen and not all(self._capabilities.values()):
            self.say_once(
                self.progress.warn,
                f"The {leader} is {self._models[names[leader]].name}, since nothing says which model "
                f'is the most capable. To choose, list that one first, or set {leader} = "NAME" under '
                "[roles] in council.toml, or give each model a `capability`.",
            )
        return {role: self._models[names[role]] for role in (*roles, leader)}

    def layered(self, model: Model, scope: CacheScope, seed: int) -> Model:
        """With the cache and retries around it."""
        weights = self.run(self._weights_of(model))
        return RetryingModel(CachedModel(model, self._cache, scope, weights, seed), seed)

    def take_spent(self) -> Counter[str]:
        """The requests and tokens since it was last called."""
        with self._turn:
            total = sum(
                (Counter(dict(model.spent)) for model in self._models.values()), Counter[str]()
            )
            new, self._reported = total - self._reported, total
        return new

    def say_once(self, say: Callable[[str], None], message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    async def _weights_of(self, model: Model) -> str:
        """It is a coroutine because only the loop's thread may use the cache."""
        return self._cache.weights_id(model.identity, self._fingerprints.get(model, {}))

    async def _probe(self, models: set[Model], deadline: datetime | None) -> None:
        async def probe(model: Model) -> None:
            retrying = RetryingModel(model, seed=0)
            self._fingerprints[model] = await take_fingerprint(
                model, retrying, self.settings.sampling
            )

        with suppress(TimeoutError):
            async with until(deadline):
                await gather(map(probe, models - self._fingerprints.keys()))


@contextmanager
def open_runtime(
    settings: Settings,
    progress: Progress,
    models: Sequence[Model] | None = None,
    loop: EventLoopThread | None = None,
) -> Iterator[Runtime]:
    """On these models, which stay the caller's to close, or else on those that the settings name."""
    opened: dict[str, Model] = {}
    cache = ResponseCache(settings.home, settings.answer_store_mb)

    async def close() -> None:
        for model in opened.values():
            await model.close()
        cache.close()

    with ExitStack() as engines:
        loop = loop or EventLoopThread()
        try:
            plans = plan_models(settings) if models is None else []
            # Remote endpoints come first, so that a wrong one fails before any download.
            for plan in sorted(plans, key=lambda plan: not plan.endpoints):
                if plan.endpoints:
                    opened |= loop.run(connect(plan, settings, progress))
                else:
                    model = open_embedded(plan, settings, progress, engines)
                    opened[plan.name or model.name] = model
            as_listed = {
                name: opened[name] for name in (*settings.models, *opened) if name in opened
            }
            given = {model.name: CheckedModel(model) for model in models or ()}
            yield Runtime(settings, progress, loop, as_listed | given, cache)
        finally:
            loop.close(close)
