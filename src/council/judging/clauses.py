"""A document's flagged clauses, and how much of it was read."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from council.judging.results import Clause, Result
from council.packs.spec import Pack
from council.panel.findings import passage_at
from council.panel.parts import Span
from council.panel.reading import FLAGGED_UNDER, searched_field
from council.subjects.subject import Subject


def flagged_clauses(pack: Pack, subject: Subject, result: Result) -> list[Clause]:
    """In the document's order. One that two personas flag stands twice."""
    flagged = [
        clause_at(subject, field, span, persona_id, score)
        for persona_id, field, span, score in scored_clauses(pack, subject, result)
        if score < FLAGGED_UNDER and pack.personas[persona_id].flags_clauses
    ]
    return sorted(flagged, key=lambda clause: (clause.field, clause.start, clause.score))


def scored_clauses(
    pack: Pack, subject: Subject, result: Result
) -> Iterator[tuple[str, str, Span, float]]:
    """Each with the persona that read it, its field and its median."""
    for one in result.personas:
        if one.clauses and (field := searched_field(pack, subject, pack.personas[one.persona_id])):
            for start, end, scores in one.clauses:
                yield one.persona_id, field, (start, end), median(scores)


def clause_at(subject: Subject, field: str, span: Span, persona_id: str, score: float) -> Clause:
    passage = passage_at(str(subject.fields[field]), span, subject.layouts.get(field))
    return Clause(**dict(passage), field=field, persona_id=persona_id, score=score)


def with_clauses(pack: Pack, subject: Subject, result: Result) -> Result:
    """Lists what was flagged, and says how much was read. A person has to confirm a partial review."""
    read = {(field, span) for _, field, span, _ in scored_clauses(pack, subject, result)}
    if not read:
        return result
    texts = {field: str(subject.fields[field]) for field, _ in read}
    share = sum(_size(texts[field][start:end]) for field, (start, end) in read) / sum(
        map(_size, texts.values())
    )
    clauses = flagged_clauses(pack, subject, result) if result.clauses is None else result.clauses
    count = len({(one.field, one.start) for one in clauses})
    said = [
        result.reason,
        f"{count:,} clause{' is' if count == 1 else 's are'} flagged.",
        f"The personas read {int(100 * share) or 'under 1'}% of its text"
        + ", so this is no full review." * (share < 1)
        + "." * (share == 1),
        *(
            unanswered := [
                f"{one.title} gave no valid answer on {one.unanswered:,} of its clauses."
                for one in result.personas
                if one.unanswered
            ]
        ),
    ]
    changes: dict[str, Any] = {"clauses": clauses, "share_read": share}
    if result.action and (verdict := pack.verdicts[result.verdict or ""]).favourable:
        is_sure = share == 1 and not (clauses or unanswered)
        changes["action"] = result.action if is_sure else verdict.action_at(0)
    return result.model_copy(update=changes | {"reason": " ".join(filter(None, said))})


def _size(text: str) -> int:
    return sum(map(len, text.split()))
