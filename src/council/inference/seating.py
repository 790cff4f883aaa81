"""Opening the models that settings name, and seating a pack's personas and judge on them."""

from contextlib import ExitStack

from council.inference.discovery import connect, plan_models, start_engine
from council.inference.loop import IoLoop
from council.inference.offsets import load_offsets, offset_files
from council.inference.pool import ModelPool
from council.inference.roles import assign_roles, parameter_count, unused_roles
from council.packs.spec import Pack
from council.progress import Progress
from council.settings import Settings


def open_models(
    pack: Pack, settings: Settings, progress: Progress, loop: IoLoop, stack: ExitStack
) -> dict[str, ModelPool]:
    """The model of each persona and of the judge. `stack` closes them, and the loop."""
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
    if unused := unused_roles(pack, chosen):
        progress.warn(
            f"[roles] names {', '.join(unused)}, which the {pack.name} pack does not have."
        )
    order = {plan.name: at for at, plan in enumerate(plans)}
    capability = {
        name: pools[name].own.capability or parameter_count(pools[name].name)
        for name in sorted(pools, key=lambda name: order.get(name, 0))
    }
    offsets = load_offsets(*offset_files(pack, settings.home))
    for pool in pools.values():
        pool.offsets = offsets.get(pool.label, {})
    assigned = assign_roles(pack, capability, chosen)
    return {role: pools[assigned[role]] for role in (*pack.personas, "judge")}
