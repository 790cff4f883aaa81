"""Opening the models that settings name, and seating a council or a panel on them."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from council.inference.discovery import connect, plan_models, start_engine
from council.inference.loop import IoLoop
from council.inference.offsets import Offsets
from council.inference.pool import ModelPool
from council.inference.roles import assign_roles, unused_roles
from council.packs.spec import Pack
from council.progress import Progress
from council.settings import Settings


@dataclass(frozen=True)
class Models:
    pools: dict[str, ModelPool]
    """By their names in the settings."""
    chosen: dict[str, str]
    """The `[roles]` that apply."""

    def seat(
        self,
        roles: Mapping[str, str | None],
        pairs: Sequence[tuple[str, str]] = (),
        wanted: Mapping[str, str] = {},
    ) -> dict[str, ModelPool]:
        """A model for each of `roles`, for `judge` and for `moderator`. `wanted` wins over `[roles]`."""
        assigned = assign_roles(roles, pairs, self._capabilities(), self.chosen | dict(wanted))
        return {role: self.pools[name] for role, name in assigned.items()}

    def seat_pack(self, pack: Pack, offsets: Offsets, progress: Progress) -> dict[str, ModelPool]:
        """The model of each persona and of the judge, with its offsets."""
        if unused := unused_roles(pack, self.chosen):
            progress.warn(
                f"[roles] names {', '.join(unused)}, which the {pack.name} pack does not have."
            )
        for pool in self.pools.values():
            pool.measured = {label: dict(own) for label, own in offsets.items()}
        roles = {name: persona.role for name, persona in pack.personas.items()}
        seated = self.seat(roles, [pair.between for pair in pack.pairs])
        self.say_who_leads("judge", progress)
        return {role: seated[role] for role in (*pack.personas, "judge")}

    def say_who_leads(self, role: str, progress: Progress) -> None:
        """Where nothing shows which model is the most capable, the user must know which was taken."""
        if (
            len(self.pools) > 1
            and role not in self.chosen
            and not all(self._capabilities().values())
        ):
            progress.warn(
                f"The {role} is {self.seat({})[role].name}, since nothing says which model is the most "
                f'capable. To choose, list that one first, or set {role} = "NAME" under [roles] in '
                "council.toml, or give each model a `capability`."
            )

    def _capabilities(self) -> dict[str, float]:
        """0 where it is unknown. Sizes that servers state count only if they rank every model."""
        given = {name: pool.own.capability or 0 for name, pool in self.pools.items()}
        sized = {
            name: given[name] or pool.served.billions or 0 for name, pool in self.pools.items()
        }
        return sized if all(sized.values()) else given


def open_models(settings: Settings, progress: Progress, loop: IoLoop, stack: ExitStack) -> Models:
    """`stack` closes them, and the loop."""
    pools: dict[str, ModelPool] = {}

    async def close() -> None:
        for pool in pools.values():
            await pool.close()

    engines = stack.enter_context(ExitStack())
    stack.callback(lambda: loop.close(close()))
    plans = plan_models(settings)
    # Remote endpoints first: a wrong one should not wait for a download.
    for plan in sorted(plans, key=lambda plan: not plan.endpoints):
        started, embedded = start_engine(plan, settings, progress, engines)
        pools |= loop.run(connect(started, embedded, settings, progress))
    chosen = settings.roles
    if not all(plan.name for plan in plans) or len(plans) < len(settings.models):
        chosen = {}  # --endpoint or --model has replaced the models that the roles name.
    order = {plan.name: at for at, plan in enumerate(plans)}
    return Models(
        {name: pools[name] for name in sorted(pools, key=lambda name: order.get(name, 0))}, chosen
    )
