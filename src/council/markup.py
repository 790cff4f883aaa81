"""Keeping text as text inside Markdown."""

import re
from collections.abc import Iterable, Sequence

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# What starts a link, emphasis, code or HTML anywhere, and a list or a heading at the start.
_ACTIVE = re.compile(
    r"[<>&|\\`*_\[\]~#@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )", re.IGNORECASE
)


def as_markdown_text(text: object) -> str:
    line = " ".join(str(text).split())
    return _ACTIVE.sub(lambda sign: _ENTITIES.get(sign[0], f"\\{sign[0]}"), line)


def markdown_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    cells = ([as_markdown_text("" if cell is None else cell) for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))
