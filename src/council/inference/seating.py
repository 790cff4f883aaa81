"""Opening the models that settings name, and seating a council or a panel on them."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from council.inference.discovery import connect, plan_models, start_engine
from council.inference.loop import IoLoop
from council.inference.offsets import Offsets
from council.inference.pool import ModelPool
from council.inference.roles import assign_roles, parameter_count, unused_roles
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
        capability = {
            name: pool.own.capability or parameter_count(pool.name)
            for name, pool in self.pools.items()
        }
        assigned = assign_roles(roles, pairs, capability, self.chosen | dict(wanted))
        return {role: self.pools[name] for role, name in assigned.items()}

    def seat_pack(self, pack: Pack, offsets: Offsets, progress: Progress) -> dict[str, ModelPool]:
        """The model of each persona and of the judge, with its offsets."""
        if unused := unused_roles(pack, self.chosen):
            progress.warn(
                f"[roles] names {', '.join(unused)}, which the {pack.name} pack does not have."
            )
        for pool in self.pools.values():
            pool.offsets = offsets.get(pool.label, {})
        roles = {name: persona.role for name, persona in pack.personas.items()}
        seated = self.seat(roles, [pair.between for pair in pack.pairs])
        return {role: seated[role] for role in (*pack.personas, "judge")}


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
