"""Saying which of a council's questions are read without an offset, and why."""

from collections.abc import Mapping

from council.errors import listed
from council.inference.client import Client
from council.inference.pool import ModelPool
from council.judging.prompts import Bench
from council.packs.spec import Pack
from council.panel.prompts import PersonaPrompts
from council.progress import Progress


def tell_of_offsets(
    pack: Pack, models: Mapping[str, ModelPool], client: Client, progress: Progress
) -> None:
    lapsed: dict[ModelPool, list[str]] = {}
    for role, model in models.items():
        if client.sampling_for(model) != "classic" and _keys(pack, role) - model.offsets.keys():
            lapsed.setdefault(model, []).append(role)
    for model, roles in lapsed.items():
        fix = "Run `council packs tune`."
        if model.offsets:
            progress.warn(
                f"The offsets of {listed(roles)} have lapsed with a changed prompt. {fix}"
            )
        elif any(model.measured.get(label) for label in (model.name, f"{model.name} (JSON)")):
            progress.warn(
                f"The offsets of {model.name} were measured on other weights or another form of "
                f"reply, and have lapsed. {fix}"
            )
        else:
            progress.note(f"No offsets for {model.name}: see `council packs tune`.")


def _keys(pack: Pack, role: str) -> set[str]:
    if role == "judge":
        return {Bench(pack).question_key}
    prompts, wordings = PersonaPrompts(pack, role, []), pack.personas[role].wordings
    return {prompts.wording(index)[1].question_key for index in range(len(wordings))}
