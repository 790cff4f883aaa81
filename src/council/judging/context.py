"""A panel in words, as the judge reads it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from council.judging.results import Tension
from council.judging.tensions import tensions_of
from council.packs.spec import Pack, Precedent
from council.panel.results import PersonaResult
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import Fact, facts_of

_PRECEDENT_MARGINS = (40, 25, 30)


class JudgeContext:
    """What the judge reads about one subject.

    The subject and the findings come first, so that a server reads them once for all runs.
    """

    def __init__(
        self,
        pack: Pack,
        data: list[str],
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
        passages: bool = False,
        with_findings: bool = True,
    ) -> None:
        self._pack = pack
        self.panel = panel
        self._data = [fence(data)] if data else []
        self._passages = passages
        self.has_findings = with_findings
        self._findings = _findings(panel.values(), passages) if with_findings else []
        heading = (
            "Its tensions, which count most:"
            if pack.judge.tensions_last
            else "Tensions, to be read first:"
        )
        self._summary = [heading, *(f"- {one.meaning}" for one in tensions)] if tensions else []
        if gaps := [result.title for result in panel.values() if result.status == "no_data"]:
            self._summary.append(f"No data, so unknown rather than good or bad: {', '.join(gaps)}.")

    def in_order(self, order: Sequence[str]) -> str:
        blocks = [self._summary, ["The panel:", *map(self._stance, order)]]
        if self._pack.judge.tensions_last:
            blocks.reverse()
        return "\n".join([*self._data, *self._findings, *chain(*blocks), ""])

    def of_only(self, results: Iterable[PersonaResult]) -> str:
        """The subject, and the findings of these personas."""
        return "\n".join([*self._data, *_findings(results, self._passages), ""])

    def _stance(self, persona_id: str) -> str:
        result = self.panel[persona_id]
        assert result.median is not None
        assert result.spread is not None
        unsteady = f", spread {result.spread:.0f}" * (result.spread > self._pack.unstable_spread)
        conclusion = self._pack.personas[persona_id].conclusion(result.median)
        return f"{result.title}: {conclusion} ({result.median:.0f}{unsteady})"


def context_of(
    pack: Pack,
    subject: Subject,
    panel: Mapping[str, PersonaResult],
    tensions: Sequence[Tension],
    with_long_texts: bool,
    with_findings: bool = True,
) -> JudgeContext:
    """Without `with_long_texts`, the judge gets the passages that findings point to."""
    replaced = set() if with_long_texts else {n for n in pack.panel_fields if pack.fields[n].long}
    facts = facts_of(subject, pack, pack.judge.fields)
    data = [(_stand_in(fact) if fact.field in replaced else fact).line for fact in facts]
    return JudgeContext(
        pack, data + subject.caveats(), panel, tensions, not with_long_texts, with_findings
    )


def precedent_in_words(pack: Pack, precedent: Precedent, turn: int) -> str:
    panel = {}
    for seat, (name, persona) in enumerate(pack.personas.items()):
        result = panel[name] = PersonaResult(persona_id=name, title=persona.title, status="no_data")
        if name not in precedent.no_data:
            margin = _PRECEDENT_MARGINS[(seat + turn) % len(_PRECEDENT_MARGINS)]
            result.status, result.spread = "scored", 0
            result.median = 50 - margin if name in precedent.against else 50 + margin
    order = [name for name in panel if name not in precedent.no_data]
    start = 2 * turn % max(len(order), 1)
    context = JudgeContext(pack, precedent.data.splitlines(), panel, tensions_of(pack, panel))
    return context.in_order(order[start:] + order[:start])


def _findings(results: Iterable[PersonaResult], passages: bool) -> list[str]:
    lines = []
    for result in results:
        texts = [
            f'{one.text} Passage: "{one.passage.text}"' if one.passage and passages else one.text
            for one in result.findings
            if one.supported
        ]
        if texts:
            lines.append(f"{result.title}: {' '.join(texts)}")
    # They are a model's words about untrusted text, so they are fenced as well.
    return ["The panel's findings:", fence(lines)] if lines else []


def _stand_in(fact: Fact) -> Fact:
    if len(fact.text) < 500:
        return fact
    note = f"({len(fact.text):,} characters, too long to show here. The panel read all of it.)"
    return fact._replace(text=note)
