"""A panel in words, as the judge reads it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from council.judging.results import Tension
from council.judging.tensions import tensions_of
from council.packs.spec import Pack, Pair, Precedent
from council.panel.findings import evidence_in_words
from council.panel.results import PersonaResult
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import Fact, facts_of, slice_of

_PRECEDENT_MARGINS = (40, 25, 30)
_SHORT_TEXT = 500


class JudgeContext:
    """What the judge reads about one subject.

    All that its runs share comes first, so that a server reads it once.
    """

    def __init__(
        self,
        pack: Pack,
        data: list[str],
        panel: Mapping[str, PersonaResult],
        tensions: Sequence[Tension],
    ) -> None:
        self._pack = pack
        self.panel = panel
        self._data = [fence(data)] if data else []
        self._summary = [
            f"{panel[one.first].title} and {panel[one.second].title}: {one.meaning}"
            for one in tensions
            if one.state != "no_data" or one.meaning != Pair.model_fields["no_data"].default
        ]
        # A line each would let many lenses that found nothing outvote one that found something.
        self._silent = {name: one.title for name, one in panel.items() if is_silent(pack, one)}
        if self._silent:
            self._summary.append(
                f"Found no fault of their own kind: {', '.join(self._silent.values())}."
            )
        if gaps := [result.title for result in panel.values() if result.status == "no_data"]:
            self._summary.append(f"No data, so unknown rather than good or bad: {', '.join(gaps)}.")

    @property
    def is_unremarked(self) -> bool:
        """Every persona that had data found none of the fault that it hunts."""
        return all(
            name in self._silent for name, one in self.panel.items() if one.status == "scored"
        )

    def in_order(self, order: Sequence[str]) -> str:
        stances = [self._stance(name) for name in order if name not in self._silent]
        blocks = [self._summary, ["The panel:", *stances] if stances else []]
        if self._pack.judge.tensions_last:
            blocks.reverse()
        return "\n".join([*self._data, *chain(*blocks), ""])

    def _stance(self, persona_id: str) -> str:
        result = self.panel[persona_id]
        assert result.median is not None
        steady = self._pack.is_steady(result.spread)
        conclusion = self._pack.personas[persona_id].conclusion(result.median, steady)
        unsteady = "" if steady else f", spread {result.spread:.0f}"
        return f"{result.title}: {conclusion} ({result.median:.0f}{unsteady})"


def is_silent(pack: Pack, result: PersonaResult) -> bool:
    """It steadily found none of the fault that it hunts, and so has nothing to say on the case."""
    persona = pack.personas[result.persona_id]
    return persona.finds_no_fault(result.median or 0) and pack.is_steady(result.spread)


def context_of(
    pack: Pack,
    subject: Subject,
    panel: Mapping[str, PersonaResult],
    tensions: Sequence[Tension],
    with_long_texts: bool,
) -> JudgeContext:
    """Without `with_long_texts`, the judge gets only the passages that findings point to."""
    facts = facts_of(subject, pack, pack.judge.fields)
    shown = [fact if with_long_texts else _shortened(pack, fact) for fact in facts]
    seen = {fact.field for fact in facts if fact in shown and len(fact.text) < _SHORT_TEXT}
    findings = (_findings(pack, subject, result, seen) for result in panel.values())
    # Findings quote untrusted text, so they stand inside the fence as well.
    data = [*(fact.line for fact in shown), *subject.caveats(), *chain(*findings)]
    return JudgeContext(pack, data, panel, tensions)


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


def _findings(pack: Pack, subject: Subject, result: PersonaResult, seen: set[str]) -> Iterator[str]:
    """The evidence as its persona read it, or the persona's words if the judge has `seen` that."""
    if not result.findings or is_silent(pack, result):
        return
    for finding in filter(lambda one: one.supported, result.findings):
        unseen = set(finding.fields) - seen
        facts = slice_of(subject, pack, result.persona_id) if unseen else ()
        cited = (fact for fact in facts if fact.field in unseen)
        quotes = " ".join(evidence_in_words(fact, finding.passage) for fact in cited)
        if words := quotes or finding.why:
            yield f"{result.title} found: {words}"


def _shortened(pack: Pack, fact: Fact) -> Fact:
    is_read_in_parts = pack.fields[fact.field].long and fact.field in pack.panel_fields
    if len(fact.text) < _SHORT_TEXT or not is_read_in_parts:
        return fact
    how = f"The panel {'read all of' if fact.field in pack.fields_read_whole else 'searched'} it."
    note = f"({len(fact.text):,} characters, too long to show here. {how})"
    return fact._replace(text=note)
