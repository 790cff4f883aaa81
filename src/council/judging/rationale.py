"""A verdict's rationale: who stood where, by code, and then a few words of the judge's."""

from collections.abc import Mapping

from council.judging.context import is_silent
from council.packs.spec import Pack
from council.panel.findings import own_words
from council.panel.results import PersonaResult

_NAMED_A_SIDE = 2


def rationale_of(pack: Pack, panel: Mapping[str, PersonaResult], verdict: str, why: str) -> str:
    scores = {name: one.median for name, one in panel.items() if one.median is not None}
    firmest = sorted(
        scores, key=lambda name: (is_silent(pack, panel[name]), -abs(scores[name] - 50))
    )

    def side(in_favour: bool) -> str:
        own = [name for name in firmest if scores[name] != 50 and (scores[name] > 50) == in_favour]
        named = [
            f"{panel[name].title} ({pack.personas[name].concludes[0 if in_favour else 1]})"
            for name in own[:_NAMED_A_SIDE]
        ]
        more = f" and {len(own) - len(named)} more" * (len(own) > len(named))
        return f"{'For' if in_favour else 'Against'}: {', '.join(named) or 'nobody'}{more}."

    favourable = verdict in pack.verdicts and pack.verdicts[verdict].favourable
    return " ".join(
        filter(
            None, (own_words(why, f"because of {verdict}"), side(favourable), side(not favourable))
        )
    )
