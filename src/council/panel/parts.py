"""A long text in parts that together hold every character of it."""

import re
from itertools import pairwise

Span = tuple[int, int]

_BREAKS = [re.compile(mark) for mark in (r"\n\s*\n", r"\n", r"[.!?;]\s|[。！？]", r"\s")]
_SENTENCE_END = re.compile(
    r"(?<=[^\d\s][.!?])(?<!\b[A-Za-z]\.[A-Za-z]\.)(?<!\bInc\.)(?<!\bLtd\.)\s+|(?<=[。！？])|\n\s*"
)


def split(text: str, longest: int) -> list[Span]:
    """Cut at the strongest break in each part's second half, so that clauses stay whole."""
    cuts = [0]
    while len(text) - cuts[-1] > longest:
        earliest, latest = cuts[-1] + longest // 2, cuts[-1] + longest
        found = ([mark.end() for mark in kind.finditer(text, earliest, latest)] for kind in _BREAKS)
        cuts.append(next((ends[-1] for ends in found if ends), latest))
    return list(pairwise([*cuts, len(text)]))


def sentences(text: str, within: Span) -> list[Span]:
    start, end = within
    cuts = [start, *(mark.end() for mark in _SENTENCE_END.finditer(text, start, end)), end]
    return [(left, right) for left, right in pairwise(cuts) if text[left:right].strip()]
