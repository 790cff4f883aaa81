"""What a discussion came to. It is worked out from the transcript, and holds no hidden commitment."""

from typing import Literal

from pydantic import BaseModel

from council.deliberation.grounding import rests_on
from council.deliberation.panel import MODERATOR
from council.deliberation.topic import Evidence
from council.deliberation.transcript import Message, Transcript


class Position(BaseModel):
    """One answer that was argued, and what would make it win."""

    position: str
    held_by: list[str]
    """Empty if only an assigned challenge argued it."""
    argument: str
    wins_if: str


class Dissent(BaseModel):
    """A seat's objection that outlasted the discussion."""

    seat: str
    text: str


class CastVote(BaseModel):
    """How one seat voted, and why."""

    seat: str
    vote: Literal["yes", "no", "abstain"]
    reason: str


class Line(BaseModel):
    """One message of a discussion, as a reader sees it."""

    phase: str
    kind: str
    speaker: str
    answer: str | None = None
    text: str
    challenges: str | None = None
    cites: list[str] = []


class DiscussionResult(BaseModel):
    """What a discussion came to, with its positions, votes and transcript."""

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
    evidence: dict[str, Evidence]
    transcript: list[Line]


def result_of(transcript: Transcript, error: str | None = None) -> DiscussionResult:
    topic, panel = transcript.topic, transcript.panel
    claims = [
        _is_sourced(transcript, claim)
        for one in transcript.statements
        for claim in one.content["claims"]
    ]
    density = sum(claims) / len(claims) if claims else None
    talk = [one for one in transcript.messages if one.phase != "vote"]
    spent = sum(one.prompt_tokens + one.output_tokens for one in talk) >= panel.max_tokens
    document = DiscussionResult(
        discussion_id=transcript.discussion_id,
        scan_id=topic.scan_id,
        subject_id=topic.subject_id,
        snapshot=topic.snapshot,
        question=topic.question,
        panel=panel.name,
        status="incomplete",
        error=error,
        source_density=density,
        thin_sources=(density or 0) < panel.min_source_density,
        challenges=len(transcript.challenges),
        turns=len(transcript.statements),
        cut_short=f"Its budget of {panel.max_tokens:,} tokens ran out." if spent else None,
        prompt_tokens=sum(one.prompt_tokens for one in transcript.messages),
        cached_tokens=sum(one.cached_tokens for one in transcript.messages),
        output_tokens=sum(one.output_tokens for one in transcript.messages),
        evidence=topic.evidence,
        transcript=[line for one in transcript.messages if (line := line_of(transcript, one))],
    )
    if len(transcript.of_kind("vote")) == len(panel.seats):
        _conclude(document, transcript)
    return document


def line_of(transcript: Transcript, message: Message) -> Line | None:
    """The message as the transcript shows it, if it does."""
    if message.kind in ("hidden_commitment", "decision"):
        return None
    claims = message.content.get("claims", ())
    return Line(
        phase=message.phase,
        kind=message.kind,
        speaker=_title(transcript, message.speaker),
        answer=message.answer or message.content.get("vote"),
        text=message.text,
        challenges=_title(transcript, message.content["challenges"])
        if message in transcript.challenges
        else None,
        cites=list(
            dict.fromkeys(claim["evidence"] for claim in claims if _is_sourced(transcript, claim))
        ),
    )


def _conclude(document: DiscussionResult, transcript: Transcript) -> None:
    (proposal,), votes = transcript.of_kind("recommendation"), transcript.of_kind("vote")
    ayes, needed = sum(vote.content["vote"] == "yes" for vote in votes), len(votes) // 2 + 1
    if ayes >= needed:
        document.status = "recommendation"
        document.answer, document.recommendation = proposal.answer, proposal.text
    else:
        document.status, document.rejected_proposal = "no_consensus", proposal.text
    document.confidence = ayes / len(votes)
    document.narrow = ayes in (needed, needed - 1)
    document.votes = [
        CastVote(seat=_title(transcript, vote.speaker), **vote.content) for vote in votes
    ]
    for name, condition in zip(
        transcript.positions, proposal.content["positions"].values(), strict=True
    ):
        held = [one for one in transcript.latest.values() if (one.answer or one.speaker) == name]
        argued = [one for one in transcript.statements if one.answer == name]
        document.positions.append(
            Position(
                position=name if transcript.topic.options else f"{_title(transcript, name)}'s",
                held_by=[_title(transcript, one.speaker) for one in held],
                argument=(held or argued)[-1].text,
                wins_if=condition["wins_if"],
            )
        )
    # The moderator picks what has substance, and cannot leave out a seat that voted no.
    against = {vote.speaker: vote for vote in votes if vote.content["vote"] == "no"}
    picked = {*proposal.content.get("dissent", ()), *against}
    opposed = (
        one for one in transcript.dissenting if not one.answer or one.answer != proposal.answer
    )
    kept = against | {one.speaker: one for one in opposed if one.speaker in picked}
    document.dissent = [
        Dissent(seat=_title(transcript, seat), text=one.text) for seat, one in kept.items()
    ]


def _is_sourced(transcript: Transcript, claim: dict[str, str]) -> bool:
    passage = transcript.topic.evidence.get(claim.get("evidence", ""))
    return passage is not None and rests_on(claim["text"], passage.text)


def _title(transcript: Transcript, speaker: str) -> str:
    return "Moderator" if speaker == MODERATOR else transcript.panel.seats[speaker].title
