"""The state of each tension pair."""

from collections.abc import Mapping

from council.judging.results import Tension
from council.packs.spec import Pack, PairState
from council.panel.results import PersonaResult

_STATES: dict[tuple[bool, bool], PairState] = {
    (True, True): "both_for",
    (False, False): "both_against",
    (True, False): "first_for",
    (False, True): "second_for",
}


def pair_state(first: PersonaResult, second: PersonaResult, unstable_spread: float) -> PairState:
    if first.median is None or second.median is None:
        return "no_data"
    if any(side.median == 50 or (side.spread or 0) > unstable_spread for side in (first, second)):
        return "unstable"
    return _STATES[first.median > 50, second.median > 50]


def tensions_of(pack: Pack, panel: Mapping[str, PersonaResult]) -> list[Tension]:
    tensions = []
    for pair in pack.pairs:
        first, second = pair.between
        state = pair_state(panel[first], panel[second], pack.unstable_spread)
        tensions.append(
            Tension(first=first, second=second, state=state, meaning=pair.meaning(state))
        )
    return tensions
