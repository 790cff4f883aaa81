"""Finding the clauses of a document, or any other texts, that match a few words."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from council.panel.parts import Span, sentences, split

_LONGEST_CLAUSE = 1500
_STEM = 5


class TextIndex:
    """Ranks texts by the rare words that they share with a query.

    On legal text this finds more than a small embedding model does, and needs no download.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer  # It takes a second to import.

        self._vectorizer = TfidfVectorizer(analyzer=_terms, sublinear_tf=True)
        self._vectors = self._vectorizer.fit_transform([*texts, "never empty"])[:-1]

    def ranked(self, query: str) -> dict[int, float]:
        """Each text's similarity by its position, the best first."""
        alike = (self._vectors @ self._vectorizer.transform([query]).T).toarray()[:, 0]
        return {at: float(alike[at]) for at in (-alike).argsort(kind="stable").tolist()}


class Clauses:
    """A document's sentences, each of which can be read and pointed to alone."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.spans: list[Span] = [
            (start + left, start + right)
            for start, end in sentences(text, (0, len(text)))
            for left, right in split(text[start:end], _LONGEST_CLAUSE)
            if text[start + left : start + right].strip()
        ]

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex([self._text[start:end] for start, end in self.spans])

    def ranked(self, query: str) -> dict[Span, float]:
        return {self.spans[at]: alike for at, alike in self._index.ranked(query).items()}


clauses_of = lru_cache(maxsize=64)(Clauses)
"""Every persona searches the same documents of a batch."""


def _terms(text: str) -> list[str]:
    """A word's first letters stand for it, so that its forms match in most languages."""
    stems = [word[:_STEM] for word in re.findall(r"\w+", text.casefold())]
    return [*stems, *map(" ".join, pairwise(stems))]
