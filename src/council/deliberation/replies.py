"""The shape of each reply in a discussion. Nothing is read from prose."""

from functools import lru_cache
from typing import Any, Literal

from pydantic import Field, create_model

from council.deliberation.panel import NOBODY
from council.deliberation.transcript import PHASES
from council.inference.requests import Prose, Reply, one_of

STAY = "stay"
NO_EVIDENCE = "none"
_MOST_CLAIMS = 2

Words = tuple[str, ...]


class Commitment(Reply):
    """A seat's position, given in private before it hears the others."""

    position: Prose


class Vote(Reply):
    """A seat's reply to the recommendation."""

    reason: Prose
    vote: Literal["yes", "no", "abstain"]


class _Position(Reply):
    wins_if: Prose


def _shape(**fields: Any) -> Any:
    """Without the fields that are None."""
    return create_model(
        "Shape", __base__=Reply, **{k: v for k, v in fields.items() if v is not None}
    )


def _any_of(words: Words) -> Any:
    return one_of(words) if words else None


@lru_cache(maxsize=256)
def statement(options: Words, evidence: Words, targets: Words) -> type[Reply]:
    # The source comes before its claim, and the claims before the answer that they lead to.
    claim = _shape(evidence=_any_of(evidence and (*evidence, NO_EVIDENCE)), text=Prose)
    claims = (list[claim], Field(min_length=1, max_length=_MOST_CLAIMS))  # type: ignore[valid-type]
    shape: type[Reply] = _shape(claims=claims, answer=_any_of(options), challenges=_any_of(targets))
    return shape


@lru_cache(maxsize=256)
def decision(seats: Words, with_summary: bool) -> type[Reply]:
    # A summary that is not due costs no tokens, and one that comes anyway is not an error.
    shape: type[Reply] = _shape(
        next_speaker=one_of(seats),
        phase_transition=one_of((STAY, *PHASES)),
        inject_challenge=bool,
        challenge_target=one_of((NOBODY, *seats)),
        summary=Prose if with_summary else (str, Field(json_schema_extra={"enum": [""]})),
    )
    return shape


@lru_cache(maxsize=256)
def recommendation(options: Words, positions: Words, dissenters: Words) -> type[Reply]:
    # An answer may be any text, so it is an alias and not the field's name.
    conditions = _shape(
        **{f"p{at}": (_Position, Field(alias=name)) for at, name in enumerate(positions)}
    )
    kept = (list[one_of(dissenters)], Field(max_length=len(dissenters))) if dissenters else None  # type: ignore[misc]
    shape: type[Reply] = _shape(
        answer=_any_of(options), recommendation=Prose, positions=conditions, dissent=kept
    )
    return shape
