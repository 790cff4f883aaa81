"""How much of a document a persona reads, and what that costs."""

from collections.abc import Sequence
from typing import NamedTuple

from council.packs.spec import Pack, Persona
from council.panel.search import clauses_of
from council.subjects.subject import Subject

SHORTEST_DOCUMENT = 2000
"""In characters. A shorter text is read whole."""
FLAGGED_UNDER = 35
"""Nearer to 50, a persona says only "maybe"."""
_MOST_CLAUSES, _MOST_SHARE = 1000, 0.25
_CHARACTERS_A_TOKEN = 4
_TOKENS_A_WORDING = 28


class ReadingCost(NamedTuple):
    """Of one document, the uncached prompt tokens of all personas."""

    pages: int
    least_tokens: int
    most_tokens: int


def document_field(pack: Pack, subject: Subject, fields: Sequence[str]) -> str | None:
    """Of these fields, the longest text, if it is long enough to count as a document."""
    sizes = {
        name: len(str(subject.fields.get(name, ""))) for name in fields if pack.fields[name].long
    }
    longest = max(sizes, key=sizes.__getitem__, default=None)
    return longest if longest and sizes[longest] >= SHORTEST_DOCUMENT else None


def searched_field(pack: Pack, subject: Subject, persona: Persona) -> str | None:
    return document_field(pack, subject, persona.fields) if persona.looks_for else None


def most_clauses(pack: Pack, persona: Persona, count: int) -> int:
    """Of a document with `count` clauses. Only a persona that flags them reads on."""
    further = min(int(count * _MOST_SHARE), _MOST_CLAUSES) if persona.flags_clauses else 0
    return min(count, max(pack.least_clauses, further))


def reading_cost(pack: Pack, subject: Subject) -> ReadingCost | None:
    if not document_field(pack, subject, pack.council_fields):
        return None
    least = most = 0.0
    for persona in pack.personas.values():
        if not (field := document_field(pack, subject, persona.fields)):
            continue
        text = str(subject.fields[field])
        count = (
            len(clauses_of(text).spans) if persona.looks_for else -(-len(text) // pack.part_length)
        )
        each = len(text) / _CHARACTERS_A_TOKEN / count + pack.samples * _TOKENS_A_WORDING
        least += each * (min(count, pack.least_clauses) if persona.looks_for else count)
        most += each * (most_clauses(pack, persona, count) if persona.looks_for else count)
    pages = sum(len(layout.page_starts) for layout in subject.layouts.values())
    return ReadingCost(pages, round(least), round(most))


def cost_in_words(costs: Sequence[ReadingCost]) -> str:
    pages, least, most = map(sum, zip(*costs, strict=True))
    tokens = dict.fromkeys(f"{float(f'{count:.2g}'):,.0f}" for count in (least, most))
    return (
        f"Reading {len(costs):,} document{'s' * (len(costs) > 1)}{f' of {pages:,} pages' * (pages > 1)} "
        f"takes about {' to '.join(tokens)} prompt tokens."
    )
