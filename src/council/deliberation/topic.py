"""What a discussion is about: a question, its possible answers, and numbered evidence."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

from council.errors import InputError, listed
from council.panel.parts import split
from council.subjects.documents import read_document
from council.subjects.fence import defuse
from council.subjects.layout import Document

MOST_EVIDENCE_BYTES = 400_000
_MOST_QUESTION_CHARACTERS = 4000
_PASSAGE_CHARACTERS = 360
_YES_OR_NO = re.compile(
    r"(is|are|was|were|do|does|did|has|have|can|could|shall|should|will|would|must)\b(?!.*\bor\b(?! not))",
    re.IGNORECASE | re.DOTALL,
)


class Evidence(BaseModel):
    """A text that the seats may cite by its source."""

    source: str
    text: str


class Topic(BaseModel):
    """The question that is discussed, with its possible answers and evidence."""

    question: str
    background: str = ""
    options: tuple[str, ...] = ()
    """With none, the question is open."""
    evidence: dict[str, Evidence] = {}
    """By the ids that claims cite."""
    scan_id: str | None = None
    subject_id: str | None = None
    snapshot: int = 1


def numbered(texts: Iterable[tuple[str, str]]) -> dict[str, Evidence]:
    """Each source's text, in passages short enough for a citation to mean something."""
    passages = (
        Evidence(source=source, text=piece)
        for source, text in texts
        for start, end in split(text, _PASSAGE_CHARACTERS)
        if (piece := " ".join(text[start:end].split()))
    )
    return {f"E{number}": passage for number, passage in enumerate(passages, 1)}


def topic_of(
    question: str, files: Sequence[str | Path], options: Sequence[str], encoding: str | None
) -> Topic:
    question = " ".join(question.encode(errors="replace").decode().split())
    if not question or len(question) > _MOST_QUESTION_CHARACTERS:
        raise InputError(
            f"Give a question of 1 to {_MOST_QUESTION_CHARACTERS:,} characters. "
            "Longer background goes into a file, with --evidence."
        )
    answers = tuple(
        dict.fromkeys(defuse(" ".join(option.split())) for option in options if option.strip())
    )
    if options and not 2 <= len(answers) <= 15:
        raise InputError("Give 2 to 15 different answers with --option, or none.")
    documents = ((Path(file).name, _read(Path(file).expanduser(), encoding)) for file in files)
    texts = [page for name, document in documents for page in _pages(name, document)]
    if sum(len(text.encode()) for _, text in texts) > MOST_EVIDENCE_BYTES:
        raise InputError(f"The evidence is over {MOST_EVIDENCE_BYTES:,} bytes in all. Shorten it.")
    implied = ("yes", "no") if _YES_OR_NO.match(question) else ()
    return Topic(question=question, options=answers or implied, evidence=numbered(texts))


def _pages(name: str, document: Document) -> list[tuple[str, str]]:
    """Each under a source that names it, so that a citation can be looked up."""
    if not (starts := document.layout.page_starts):
        return [(name, document.text)]
    spans = enumerate(pairwise([*starts, len(document.text)]), 1)
    return [(f"{name}, page {number}", document.text[start:end]) for number, (start, end) in spans]


def _read(file: Path, encoding: str | None) -> Document:
    not_text = InputError(
        f"{file} is not {encoding or 'plain'} text. Save it as UTF-8 text, or pass its --encoding."
    )
    try:
        text, layout = document = read_document(file, encoding, MOST_EVIDENCE_BYTES + 1)
    except InputError as error:
        raise InputError(f"Cannot read {file}: {error}.") from None
    except UnicodeError, LookupError:
        raise not_text from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    if "\0" in text or text.startswith("%PDF"):
        raise not_text
    if not text.strip():
        raise InputError(f"{file} is empty. Leave it out, or put the evidence in it.")
    if pages := layout.unread_pages:
        raise InputError(
            f"These pages of {file} are pictures with no text: {listed(map(str, pages))}. "
            "Run OCR on them, or take them out."
        )
    return document
