"""What a discussion came to. It is worked out from the record, and holds no hidden commitment."""

from typing import Literal

from pydantic import BaseModel

from council.deliberation.matter import Passage
from council.deliberation.panel import MODERATOR
from council.deliberation.record import Message, Record
from council.panel.grounding import rests_on


class Position(BaseModel):
    position: str
    held_by: list[str]
    """Empty if only an assigned challenge argued it."""
    argument: str
    wins_if: str


class Dissent(BaseModel):
    seat: str
    text: str


class CastVote(BaseModel):
    seat: str
    vote: Literal["yes", "no", "abstain"]
    reason: str


class Line(BaseModel):
    phase: str
    kind: str
    speaker: str
    answer: str | None = None
    text: str
    challenges: str | None = None
    cites: list[str] = []


class Document(BaseModel):
    discussion_id: str
    scan_id: str | None
    subject_id: str | None
    snapshot: int = 1
    question: str
    panel: str
    status: Literal["recommendation", "no_consensus", "incomplete"]
    answer: str | None = None
    recommendation: str | None = None
    rejected_proposal: str | None = None
    confidence: float | None = None
    """The share of all seats that voted yes."""
    narrow: bool | None = None
    """One changed vote would have turned the result."""
    positions: list[Position] = []
    dissent: list[Dissent] = []
    votes: list[CastVote] = []
    source_density: float | None
    thin_sources: bool
    challenges: int
    turns: int
    cut_short: str | None
    error: str | None = None
    prompt_tokens: int
    cached_tokens: int
    output_tokens: int
    evidence: dict[str, Passage]
    transcript: list[Line]


def document_of(record: Record, error: str | None = None) -> Document:
    matter, panel = record.matter, record.panel
    claims = [
        _is_sourced(record, claim) for one in record.statements for claim in one.content["claims"]
    ]
    density = sum(claims) / len(claims) if claims else None
    talk = [one for one in record.messages if one.phase != "vote"]
    spent = sum(one.prompt_tokens + one.output_tokens for one in talk) >= panel.max_tokens
    document = Document(
        discussion_id=record.discussion_id,
        scan_id=matter.scan_id,
        subject_id=matter.subject_id,
        snapshot=matter.snapshot,
        question=matter.question,
        panel=panel.name,
        status="incomplete",
        error=error,
        source_density=density,
        thin_sources=(density or 0) < panel.min_source_density,
        challenges=len(record.challenges),
        turns=len(record.statements),
        cut_short=f"Its budget of {panel.max_tokens:,} tokens ran out." if spent else None,
        prompt_tokens=sum(one.prompt_tokens for one in record.messages),
        cached_tokens=sum(one.cached_tokens for one in record.messages),
        output_tokens=sum(one.output_tokens for one in record.messages),
        evidence=matter.evidence,
        transcript=[line for one in record.messages if (line := line_of(record, one))],
    )
    if len(record.of_kind("vote")) == len(panel.seats):
        _conclude(document, record)
    return document


def line_of(record: Record, message: Message) -> Line | None:
    """The message as the transcript shows it, if it does."""
    if message.kind in ("hidden_commitment", "decision"):
        return None
    claims = message.content.get("claims", ())
    return Line(
        phase=message.phase,
        kind=message.kind,
        speaker=_title(record, message.speaker),
        answer=message.answer or message.content.get("vote"),
        text=message.text,
        challenges=_title(record, message.content["challenges"])
        if message in record.challenges
        else None,
        cites=list(
            dict.fromkeys(claim["evidence"] for claim in claims if _is_sourced(record, claim))
        ),
    )


def _conclude(document: Document, record: Record) -> None:
    (proposal,), votes = record.of_kind("recommendation"), record.of_kind("vote")
    ayes, needed = sum(vote.content["vote"] == "yes" for vote in votes), len(votes) // 2 + 1
    if ayes >= needed:
        document.status = "recommendation"
        document.answer, document.recommendation = proposal.answer, proposal.text
    else:
        document.status, document.rejected_proposal = "no_consensus", proposal.text
    document.confidence = ayes / len(votes)
    document.narrow = ayes in (needed, needed - 1)
    document.votes = [CastVote(seat=_title(record, vote.speaker), **vote.content) for vote in votes]
    for name, condition in zip(
        record.positions, proposal.content["positions"].values(), strict=True
    ):
        held = [one for one in record.latest.values() if (one.answer or one.speaker) == name]
        argued = [one for one in record.statements if one.answer == name]
        document.positions.append(
            Position(
                position=name if record.matter.options else f"{_title(record, name)}'s",
                held_by=[_title(record, one.speaker) for one in held],
                argument=(held or argued)[-1].text,
                wins_if=condition["wins_if"],
            )
        )
    # The moderator picks what has substance, and cannot leave out a seat that voted no.
    against = {vote.speaker: vote for vote in votes if vote.content["vote"] == "no"}
    picked = {*proposal.content.get("dissent", ()), *against}
    opposed = (one for one in record.dissenting if not one.answer or one.answer != proposal.answer)
    kept = against | {one.speaker: one for one in opposed if one.speaker in picked}
    document.dissent = [
        Dissent(seat=_title(record, seat), text=one.text) for seat, one in kept.items()
    ]


def _is_sourced(record: Record, claim: dict[str, str]) -> bool:
    passage = record.matter.evidence.get(claim.get("evidence", ""))
    return passage is not None and rests_on(claim["text"], passage.text)


def _title(record: Record, speaker: str) -> str:
    return "Moderator" if speaker == MODERATOR else record.panel.seats[speaker].title
