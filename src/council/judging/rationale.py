"""A verdict's rationale: who stood where, by code, and then a few words of the judge's."""

from collections.abc import Mapping

from council.judging.context import is_silent
from council.packs.spec import Pack
from council.panel.findings import own_words
from council.panel.results import PersonaResult

_NAMED_A_SIDE = 2


def rationale_of(pack: Pack, panel: Mapping[str, PersonaResult], verdict: str, why: str) -> str:
    scores = {name: one.median for name, one in panel.items() if one.median is not None}
    silent = [name for name in scores if is_silent(pack, panel[name])]
    firmest = sorted(
        (name for name in scores if name not in silent), key=lambda name: -abs(scores[name] - 50)
    )

    def side(in_favour: bool) -> str | None:
        own = [name for name in firmest if scores[name] != 50 and (scores[name] > 50) == in_favour]
        named = [
            f"{panel[name].title} ({pack.personas[name].concludes[0 if in_favour else 1]})"
            for name in own[:_NAMED_A_SIDE]
        ]
        more = f" and {len(own) - len(named)} more" * (len(own) > len(named))
        return f"{'For' if in_favour else 'Against'}: {', '.join(named)}{more}." if own else None

    favourable = verdict in pack.verdicts and pack.verdicts[verdict].favourable
    # Finding no spam is no support for a toxic post, so such personas are on neither side.
    no_fault = f"{len(silent)} of {len(scores)} personas found no fault." if silent else None
    is_alone = verdict in pack.verdicts and not (side(favourable) or (favourable and silent))
    parts = (
        own_words(why, f"because it is {verdict}"),
        "No persona took the judge's side." if is_alone else None,
        side(favourable),
        side(not favourable),
        no_fault,
    )
    return " ".join(filter(None, parts)) or "No persona took a side."
