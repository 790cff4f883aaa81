"""Flagging a document's clauses by a fit that learnt from labelled clauses."""

from typing import TYPE_CHECKING

from council.judging.clauses import clause_at, scored_clauses
from council.judging.results import Result
from council.packs.spec import Pack
from council.panel.parts import Span
from council.panel.reading import FLAGGED_UNDER
from council.panel.search import clauses_of
from council.subjects.subject import Subject

if TYPE_CHECKING:
    from council.learning.fitted_council import FittedCouncil

BY_THE_FIT = "fit"
"""Stands in a persona's place where none flagged the clause."""
_ODDS_OF_A_FLAG = 4
# Missing an unfair clause costs more than reading a fair one.
_FAIR_FROM = 0.65
_AT_ONCE = 1000


def flagged_by_fit(
    council: "FittedCouncil", pack: Pack, subject: Subject, result: Result
) -> Result:
    """It reads every clause's words, and a persona's flag counts as further evidence."""
    worst: dict[str, dict[Span, tuple[float, str]]] = {}
    for persona_id, field, span, score in scored_clauses(pack, subject, result):
        own = worst.setdefault(field, {})
        if score < FLAGGED_UNDER and pack.personas[persona_id].flags_clauses:
            own[span] = min(own.get(span, (score, persona_id)), (score, persona_id))
    clauses = []
    for field, flags in worst.items():
        text = str(subject.fields[field])
        spans = clauses_of(text).spans
        for first in range(0, len(spans), _AT_ONCE):
            some = spans[first : first + _AT_ONCE]
            alone = [
                subject.model_copy(
                    update={"fields": subject.fields | {field: text[start:end].strip()}}
                )
                for start, end in some
            ]
            for span, chance in zip(some, council.chances_of_clauses(alone), strict=True):
                weighed = chance / (
                    chance + (1 - chance) * (_ODDS_OF_A_FLAG if span in flags else 1)
                )
                if weighed < _FAIR_FROM:
                    by = flags[span][1] if span in flags else BY_THE_FIT
                    clauses.append(clause_at(subject, field, span, by, round(100 * weighed, 2)))
    said = (
        "The fit learnt from clauses, so it chose the flagged ones. The verdict is the judge's own."
    )
    reason = " ".join(filter(None, (result.reason, said)))
    return result.model_copy(update={"clauses": clauses, "reason": reason})
