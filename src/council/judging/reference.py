"""A pack's reference: subjects with known answers, on which a model's offsets are measured."""

from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from council.errors import PackError, suggest
from council.judging.gates import why_unfit
from council.packs.spec import NO_DECISION, Pack
from council.subjects.pack_files import checked_subjects
from council.subjects.subject import Subject
from council.text import read_text


class Expectation(BaseModel, extra="forbid", validate_by_name=True):
    """The verdict and the personas' sides that a reference subject should get."""

    verdict: str
    in_favour: list[str] = Field([], alias="for")
    against: list[str] = []


class _Line(BaseModel):
    expect: Expectation


class Reference(BaseModel):
    """A subject with a known answer."""

    subject: Subject
    expected: Expectation


def load_reference(pack: Pack) -> list[Reference]:
    """The pack's own, and as much of those that it inherits as still applies to it."""
    return [
        one
        for file in pack.references
        for one in _read(pack, file, inherited=file.parent != pack.folder)
    ]


def sides_of(persona_id: str, references: list[Reference]) -> dict[bool, list[Subject]]:
    """The subjects that a persona should be for, and those that it should be against."""
    return {
        True: [one.subject for one in references if persona_id in one.expected.in_favour],
        False: [one.subject for one in references if persona_id in one.expected.against],
    }


def _read(pack: Pack, file: Path, inherited: bool) -> list[Reference]:
    subjects = checked_subjects(pack, file, besides="expect.")
    lines = filter(str.strip, read_text(file).split("\n"))
    references = []
    for subject, line in zip(subjects, lines, strict=True):
        where = f"{file}: {subject.place}"
        try:
            expected = _Line.model_validate_json(line).expect
        except ValidationError:
            form = '"expect": {"verdict": "...", "for": [...], "against": [...]}'
            raise PackError(f"{where}: Give it {form}.") from None
        if not (mistake := _mistake(pack, subject, expected, inherited)):
            references.append(Reference(subject=subject, expected=expected))
        elif not inherited:
            raise PackError(f"{where}: {mistake}")
    return references


def _mistake(pack: Pack, subject: Subject, expected: Expectation, inherited: bool) -> str | None:
    listed = [] if inherited else [*expected.in_favour, *expected.against]
    named = [(name, [*pack.personas]) for name in listed]
    for name, known in (*named, (expected.verdict, [*pack.verdicts, NO_DECISION])):
        if name not in known:
            return f"Unknown name {name!r}. {suggest(name, known)}"
    if unfit := why_unfit(pack, subject):
        return f"{unfit.reason} Give it more fields."
    if blind := next((name for name in listed if not pack.has_data(name, subject.known)), None):
        return f"It has no data for {blind}. Fill that slice, or do not list the persona."
    return None
