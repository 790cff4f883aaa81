"""Which model speaks for which persona or seat, for the judge, and for the moderator."""

from collections import Counter
from collections.abc import Mapping, Sequence

from council.errors import ConfigError, suggest
from council.inference.model import Model
from council.settings import Settings


def capabilities_of(models: Mapping[str, Model], settings: Settings) -> dict[str, float]:
    """0 where it is unknown. Sizes that servers state count only if they rank every model."""
    stated = {name: own.capability for name, own in settings.models.items()}
    given = {name: stated.get(name) or 0 for name in models}
    sized = {name: given[name] or model.profile.billions or 0 for name, model in models.items()}
    return sized if all(sized.values()) else given


def assign_roles(
    roles: Mapping[str, str | None],
    pairs: Sequence[tuple[str, str]],
    capability: Mapping[str, float],
    chosen: Mapping[str, str],
) -> dict[str, str]:
    """A model's name for each persona or seat in `roles`, and for `judge` and `moderator`.

    Models of one family share their blind spots, so the personas that `chosen` leaves open are
    spread evenly, with the two sides of each pair on different models.
    """
    for role, name in chosen.items():
        if name not in capability:
            raise ConfigError(
                f"[roles] gives {role} the model {name!r}, which [models] does not name. "
                f"{suggest(name, capability)}"
            )
    ranked = sorted(capability, key=lambda name: -capability[name])
    assigned = {
        persona_id: name
        for persona_id, role in roles.items()
        if (name := chosen.get(persona_id) or chosen.get(role or "", ""))
    }
    paired = [persona_id for pair in pairs for persona_id in pair]
    for persona_id in (*paired, *roles):
        if persona_id not in assigned:
            load = Counter(assigned.values())
            opposed = Counter(
                assigned.get(other) for pair in pairs if persona_id in pair for other in pair
            )
            assigned[persona_id] = min(ranked, key=lambda name: (opposed[name], load[name]))
    return assigned | {role: chosen.get(role, ranked[0]) for role in ("judge", "moderator")}
