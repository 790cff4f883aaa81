"""Weighing a judge run by the panel's own scores, so that the judge cannot lose what they hold.

A model reads scores coarsely, and can overlook the one lens that found something. The judge still
names the kind of verdict, and overrules a panel that is divided.
"""

import math
from collections.abc import Mapping
from statistics import geometric_mean

from council.hashing import digest
from council.packs.spec import NO_DECISION, Pack
from council.panel.prompts import PersonaPrompts
from council.panel.results import PersonaResult

FOR, AGAINST = "for", "against"
_LEAST = 1e-9
_CLEAR, _JUDGES_WEIGHT = 3.5, 1 / 3


def panel_key(pack: Pack) -> str:
    """The entry among the judge's offsets that puts the panel on the judge's scale."""
    keys = [PersonaPrompts(pack, name, plain=False).question_keys for name in pack.personas]
    return f"panel {digest(keys)[:12]}"


def panel_reading(panel: Mapping[str, PersonaResult]) -> dict[str, float]:
    """By the geometric mean, which one firm objection moves far, and a clean bill hardly at all."""
    shares = [max(one.median / 100, _LEAST) for one in panel.values() if one.median is not None]
    return {FOR: (mean := min(geometric_mean(shares), 1)), AGAINST: 1 - mean}


def within_evidence(
    pack: Pack, support: Mapping[str, float], panel: Mapping[str, PersonaResult]
) -> dict[str, float]:
    """A verdict that no persona could show gives its share to its side, or else to abstention."""
    shares, verdicts = dict(support), pack.verdicts
    for name, verdict in verdicts.items():
        if verdict.needs and all(panel[one].status != "scored" for one in verdict.needs):
            freed, shares[name] = shares.get(name, 0), 0
            heirs = {
                other: share
                for other, share in shares.items()
                if share and other in verdicts and verdicts[other].favourable == verdict.favourable
            } or {NO_DECISION: 1}
            for heir, share in heirs.items():
                shares[heir] = shares.get(heir, 0) + freed * share / sum(heirs.values())
    return shares


def pooled(
    pack: Pack, support: Mapping[str, float], panel: Mapping[str, float]
) -> dict[str, float]:
    """The sides' log-odds become a weighted mean of the judge's and the panel's."""
    side_of = {name: FOR if one.favourable else AGAINST for name, one in pack.verdicts.items()}
    held = {
        side: max(sum(support[name] for name in side_of if side_of[name] == side), _LEAST)
        for side in (FOR, AGAINST)
    }
    # A judge is far surer than it is right, so it counts for no more than a clear case.
    judges = _CLEAR * math.tanh(math.log(held[FOR] / held[AGAINST]) / _CLEAR)
    panels = math.log(max(panel[FOR], _LEAST) / max(panel[AGAINST], _LEAST))
    odds = math.exp(_JUDGES_WEIGHT * judges + (1 - _JUDGES_WEIGHT) * panels)
    weight = {FOR: odds / held[FOR], AGAINST: 1 / held[AGAINST]}
    committed = sum(support[name] for name in side_of)
    weighed = {name: support[name] * weight[side] for name, side in side_of.items()}
    total = sum(weighed.values()) or 1
    return {**support, **{name: committed * share / total for name, share in weighed.items()}}
