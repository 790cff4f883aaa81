"""Laying a pack's own keys over those of the pack that it extends."""

from collections.abc import Mapping
from typing import Any

from council.packs.spec import PackSpec

# How many levels of each section are merged key by key. Any other value is replaced whole: an
# action's thresholds, merged, would keep the one that was meant to go.
_DEPTHS = {"fields": 2, "personas": 2, "verdicts": 2, "judge": 1, "feeds": 1}


def extended(parent: PackSpec, own: Mapping[str, Any]) -> dict[str, Any]:
    """A key set to null is removed, and with a persona or a verdict goes all that names it."""
    inherited = parent.model_dump(include=set(PackSpec.model_fields) - {"name"}, exclude_unset=True)
    for section in ("personas", "verdicts"):
        entries = own.get(section)
        for name, entry in entries.items() if isinstance(entries, Mapping) else ():
            if entry is None:
                _forget(inherited, section, name)
    merged = inherited | {
        key: _merged(inherited.get(key), value, _DEPTHS.get(key, 0)) for key, value in own.items()
    }
    if isinstance(pairs := own.get("pairs"), list):
        restated = [pair.get("between") for pair in pairs if isinstance(pair, Mapping)]
        kept = (pair for pair in inherited.get("pairs", ()) if [*pair["between"]] not in restated)
        merged["pairs"] = [*pairs, *kept]
    return {key: value for key, value in merged.items() if value is not None}


def _merged(inherited: Any, own: Any, depth: int) -> Any:
    if not (depth and isinstance(inherited, Mapping) and isinstance(own, Mapping)):
        return own
    changed = {key: _merged(inherited.get(key), value, depth - 1) for key, value in own.items()}
    # A null that removes nothing stays, so that a misspelt name is reported.
    return {
        key: value
        for key, value in {**inherited, **changed}.items()
        if value is not None or key not in inherited
    }


def _forget(pack: dict[str, Any], section: str, name: str) -> None:
    precedents = pack.get("judge", {}).get("precedents", [])
    if section == "verdicts":
        precedents[:] = [one for one in precedents if one["verdict"] != name]
        return
    pack["pairs"] = [pair for pair in pack.get("pairs", ()) if name not in pair["between"]]
    precedents[:] = [one for one in precedents if name not in one.get("against", ())]
    for precedent in precedents:
        precedent["no_data"] = [one for one in precedent.get("no_data", ()) if one != name]
