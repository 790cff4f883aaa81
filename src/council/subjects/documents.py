"""The text of one document, for a scan and for a discussion's evidence."""

from pathlib import Path
from typing import Protocol

from council import entry_points
from council.errors import CouncilError, InputError
from council.text import read_text

TEXT_SUFFIXES = (".txt", ".md")


class DocumentReader(Protocol):
    """Gives the text of a file. The entry point's name is its suffix, such as `pdf`."""

    def __call__(self, file: Path, /) -> str: ...


def document_suffixes() -> list[str]:
    return [*TEXT_SUFFIXES, *(f".{name}" for name in entry_points.installed("readers"))]


def read_document(file: Path, encoding: str | None, most: int) -> str:
    """At most so many characters. A file that has no reader of its own is taken for plain text."""
    name = file.suffix.lower().removeprefix(".")
    if name not in entry_points.installed("readers"):
        return read_text(file, encoding, most)
    reader: DocumentReader = entry_points.load("readers", name)
    try:
        return reader(file)[:most]
    except (CouncilError, OSError):
        raise
    except Exception as error:
        raise InputError(f"The {name} reader failed on {file.name}: {error}") from error
