"""One document, for a scan and for a discussion's evidence."""

from pathlib import Path
from typing import Protocol

from council import entry_points
from council.errors import CouncilError, InputError
from council.subjects import limits
from council.subjects.layout import Document
from council.text import read_text

TEXT_SUFFIXES = (".txt", ".md")
_FORMATS = ("pdf", "docx", "html", "htm")


class DocumentReader(Protocol):
    """Gives the text of a file. The entry point's name is its suffix, such as `odt`."""

    def __call__(self, file: Path, /) -> str: ...


def document_suffixes() -> list[str]:
    names = dict.fromkeys((*_FORMATS, *entry_points.installed("readers")))
    return [*TEXT_SUFFIXES, *(f".{name}" for name in names)]


def read_document(file: Path, encoding: str | None, most: int) -> Document:
    """At most so many characters. A file that has no reader of its own is taken for plain text.

    An InputError says what is wrong with the file, as a clause that starts with "it".
    """
    name = file.suffix.lower().removeprefix(".")
    if name in entry_points.installed("readers"):
        document = Document(_by_installed_reader(file, name))
    elif name in _FORMATS:
        document = _by_own_reader(file, name, encoding)
    else:
        return Document(read_text(file, encoding, most))
    if not document.text.strip():
        raise InputError("it holds no text. If it is a scan, run OCR on it first")
    return document._replace(text=document.text[:most])


def _by_own_reader(file: Path, name: str, encoding: str | None) -> Document:
    """Each library is imported only for a file that needs it."""
    if file.stat().st_size > limits.WHOLE_FILE_BYTES:
        raise InputError(f"it is over {limits.WHOLE_FILE_BYTES:,} bytes. Split it")
    if name == "pdf":
        from council.subjects.formats.pdf import read_pdf

        return read_pdf(file)
    if name == "docx":
        from council.subjects.formats.word import read_word

        return read_word(file)
    from council.subjects.formats.html import read_html

    return read_html(read_text(file, encoding))


def _by_installed_reader(file: Path, name: str) -> str:
    reader: DocumentReader = entry_points.load("readers", name)
    try:
        return reader(file)
    except CouncilError, OSError:
        raise
    except Exception as error:
        raise InputError(f"it made the {name} reader fail: {error}") from error
