"""The one place that opens the event loop, the models and the cache, and builds councils on them."""

import threading
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from council.errors import PackError, listed
from council.inference.assignment import assign_roles, capabilities_of
from council.inference.cache import CacheScope, ResponseCache
from council.inference.discovery import connect, open_embedded, plan_models
from council.inference.fingerprints import Fingerprint, take_fingerprint
from council.inference.loop import EventLoopThread, gather, until
from council.inference.model import Model
from council.inference.offsets import Offsets, add_offsets, offsets_for, own_offsets_file
from council.inference.wrappers import CachedModel, CheckedModel, OffsetModel, RetryingModel
from council.judging.reference import Reference, load_reference
from council.judging.tuning import Tuner, question_keys
from council.packs.spec import Pack
from council.progress import Progress
from council.settings import Sampling, Settings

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

    rationales: bool = True
    """Whether an explained verdict gets one."""
    fitted: bool = False
    """Whether a fit may overrule its judge."""
    measured: Offsets = field(default_factory=dict)
    """The offsets that were measured for it, since its models had none."""

    @cached_property
    def _keys(self) -> dict[str, list[str]]:
        return {role: question_keys(self.pack, role, self.explain) for role in self.models}

    @property
    def offsets(self) -> dict[str, list[dict[str, float] | None]]:
        """Those of each role's questions, where it is read by probability. None if unmeasured."""
        return {
            role: list(map(model.offsets.get, self._keys[role]))
            for role, model in self.models.items()
            if model.sampling(self.sampling) == "probability"
        }

    def tell_of_offsets(self) -> None:
        """Say what is read without an offset."""
        progress, say = self.runtime.progress, self.runtime.say_once
        if self.probed and (roles := [role for role, own in self.offsets.items() if None in own]):
            say(
                progress.note,
                f"There are no offsets for {listed(roles)}. They are measured on first use, if the "
                "pack's reference.jsonl covers them.",
            )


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
        self.models = models
        self.cache = cache
        self._capabilities = capabilities_of(models, settings)
        # --endpoint or --model may have replaced the models that `[roles]` and panels name.
        self._all_named = bool(settings.models) and settings.models.keys() == models.keys()
        self._roles = settings.roles if self._all_named else {}
        self._fingerprints: dict[Model, Fingerprint] = {}
        self._said: set[str] = set()
        self._reported: Counter[str] = Counter()
        self._turn = threading.Lock()

    def run[T](self, work: Coroutine[Any, Any, T]) -> T:
        return self.loop.run(work)

    def council(
        self,
        pack: Pack,
        scope: CacheScope = MEASURING,
        *,
        explain: bool = False,
        offsets: Offsets | None = None,
        references: list[Reference] | None = None,
        deadline: datetime | None = None,
        seed: int | None = None,
        probe: bool = True,
        fitted: bool = False,
    ) -> Council:
        """Unless `probe` is off or the deadline comes, the models are probed and tuned first.

        What is measured is kept in the home, unless the `offsets` to start from are given.
        """
        settings = self.settings
        groups = (persona.role for persona in pack.personas.values())
        known = {"judge", "moderator", *pack.personas, *groups}
        if unused := [role for role in self._roles if role not in known]:
            message = f"[roles] names {listed(unused)}, which the {pack.name} pack does not have."
            self.say_once(self.progress.warn, message)
        assigned = self.assign_pack(pack, "judge")
        if probe:
            self.run(self._probe(set(assigned.values()), deadline))
        known_offsets = offsets_for(pack, settings.home) if offsets is None else offsets
        seed = settings.seed if seed is None else seed
        layered = {
            model: OffsetModel(
                self.layered(model, scope, seed), known_offsets, self._fingerprints.get(model, {})
            )
            for model in set(assigned.values())
        }
        council = Council(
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
            fitted=fitted,
        )
        if council.probed:
            self._tune(council, references, keep=offsets is None)
        return council

    def references_of(self, pack: Pack) -> list[Reference]:
        """A scan can do without them, so a mistake in their file does not stop it."""
        try:
            return load_reference(pack)
        except PackError as error:
            self.say_once(self.progress.warn, f"The reference is not used. {error}")
            return []

    def _tune(self, council: Council, references: list[Reference] | None, keep: bool) -> None:
        step = partial(self.progress.step, "Measuring offsets, once")
        tuner = Tuner(council.pack, council.models, council.sampling, council.explain, step)
        if not tuner.lacking:
            return

        async def measure(references: list[Reference]) -> None:
            with suppress(TimeoutError):
                async with until(council.deadline):
                    await tuner.measure(references)

        self.run(measure(self.references_of(council.pack) if references is None else references))
        for role, cause in tuner.failures.items():
            self.say_once(self.progress.warn, f"The offsets of {role} were not measured: {cause}")
        council.measured.update(tuner.measured)
        if keep and tuner.measured:
            kept = add_offsets(own_offsets_file(council.pack, self.settings.home), tuner.measured)
            for model in council.models.values():
                model.offsets.update(kept.get(model.label, {}))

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
        if len(self.models) > 1 and leader not in chosen and not all(self._capabilities.values()):
            self.say_once(
                self.progress.warn,
                f"The {leader} is {self.models[names[leader]].name}, since nothing says which model "
                f'is the most capable. To choose, list that one first, or set {leader} = "NAME" under '
                "[roles] in council.toml, or give each model a `capability`.",
            )
        return {role: self.models[names[role]] for role in (*roles, leader)}

    def layered(self, model: Model, scope: CacheScope, seed: int) -> Model:
        """With the cache and retries around it."""
        weights = self.run(self._weights_of(model))
        return RetryingModel(CachedModel(model, self.cache, scope, weights, seed), seed)

    def take_spent(self) -> Counter[str]:
        """The requests and tokens since it was last called."""
        with self._turn:
            total = sum(
                (Counter(dict(model.spent)) for model in self.models.values()), Counter[str]()
            )
            new, self._reported = total - self._reported, total
        return new

    def say_once(self, say: Callable[[str], None], message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message)

    async def _weights_of(self, model: Model) -> str:
        """It is a coroutine because only the loop's thread may use the cache."""
        return self.cache.weights_id(model.identity, self._fingerprints.get(model, {}))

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
