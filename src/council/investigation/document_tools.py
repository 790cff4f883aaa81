"""The tools that read a subject's own documents."""

import re
from collections.abc import Iterator
from itertools import islice

from council.investigation.tool import Tool
from council.packs.spec import Pack
from council.panel.findings import passage_at
from council.panel.parts import Span
from council.panel.reading import document_field
from council.panel.search import clauses_of
from council.subjects.layout import section_span
from council.subjects.subject import Subject

_CLAUSES_FOUND = 3
_PLACE = re.compile(r"(?i)(?P<page>p(?:age)?\.? ?)?(?P<number>\d+(?:\.\d+)*|(?-i:\b[IVXL]+\b))")


def document_tools(pack: Pack) -> list[Tool]:
    def documents(subject: Subject) -> list[str]:
        return [name for name in pack.fields if document_field(pack, subject, [name])]

    def search(subject: Subject, words: str) -> str:
        found = [
            (-alike, field, span)
            for field in documents(subject)
            for span, alike in islice(_clauses(subject, field, words), _CLAUSES_FOUND)
        ]
        lines = (_placed(subject, field, span) for _, field, span in sorted(found)[:_CLAUSES_FOUND])
        return "\n".join(lines) or "No passage has these words."

    def read(subject: Subject, place: str) -> str:
        spans = ((field, _span(subject, field, place)) for field in documents(subject))
        found = (_placed(subject, field, span) for field, span in spans if span)
        return next(found, "The document has no such section or page.")

    def applies(subject: Subject) -> bool:
        return bool(documents(subject))

    return [
        Tool(name, description, call, parameters, dated=True, applies=applies)
        for name, description, call, parameters in (
            ("search", "Finds passages in its documents.", search, {"words": "what to look for"}),
            ("read", "Gives one section or page.", read, {"place": "such as 7.2, or page 3"}),
        )
    ]


def _clauses(subject: Subject, field: str, words: str) -> Iterator[tuple[Span, float]]:
    ranked = clauses_of(str(subject.fields[field])).ranked(words)
    return ((span, alike) for span, alike in ranked.items() if alike)


def _span(subject: Subject, field: str, place: str) -> Span | None:
    text, layout = str(subject.fields[field]), subject.layouts.get(field)
    if not (wanted := _PLACE.search(place)):
        return None
    if not wanted["page"]:
        return section_span(text, wanted["number"])
    bounds = [*(layout.page_starts if layout else ()), len(text)]
    return {str(at): (bounds[at - 1], bounds[at]) for at in range(1, len(bounds))}.get(
        wanted["number"]
    )


def _placed(subject: Subject, field: str, span: Span) -> str:
    passage = passage_at(str(subject.fields[field]), span, subject.layouts.get(field))
    return f"({passage.place}) " * bool(passage.place) + passage.text
