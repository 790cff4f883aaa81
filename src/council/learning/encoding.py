"""A subject's own fields as numbers: its words, their meaning, its figures and what is missing."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from council.learning.arrays import Dense, Floats, Sparse
from council.packs.spec import FieldType, Pack
from council.subjects.subject import Subject

if TYPE_CHECKING:
    from council.engines.embedder import Embedder

_TOKEN = re.compile(r"\w+|[^\w\s]")
_CHARACTERS, _CHARACTERS_A_FIELD = 4000, 1000
_WORDS_IN_PIECES = 40
_PIECE = "~~"
_MOST_TERMS = 30_000
_ROWS_FOR_VOCABULARY = 5000
_QUANTILES = np.linspace(0, 1, 41)


class Encoded(BaseModel):
    """One row a subject. A kind of evidence that is not in use has no columns."""

    words: Sparse
    meaning: Dense
    figures: Dense

    def take(self, rows: Any) -> Self:
        return self.model_copy(update={name: block[rows] for name, block in self})

    def without_meaning(self) -> Self:
        return self.model_copy(update={"meaning": self.meaning[:, :0]})


class Figure(BaseModel):
    """One number that is read from a field: its value, its change, or whether it is missing."""

    field: str
    kind: Literal["value", "change", "missing", "empty"]
    earlier: str | None = None
    """The field that a change is measured from."""
    quantiles: list[float] = []

    def of(self, subject: Subject) -> float:
        """NaN where it is unknown, which then counts for neither side."""
        value = subject.fields.get(self.field)
        if self.kind == "empty":
            return float(value is None) if self.field in subject.known else math.nan
        if self.kind == "missing":
            failed = (one for one in subject.feeds if one.freshness == "unavailable")
            is_outage = value is None and any(self.field in one.fields for one in failed)
            return math.nan if is_outage else float(value is None)
        if isinstance(value, str):
            return (subject.as_of.date() - date.fromisoformat(value)).days
        if not isinstance(value, int | float):
            return math.nan
        if self.earlier is None:
            return value
        earlier = subject.fields.get(self.earlier)
        return (
            math.asinh(value) - math.asinh(earlier)
            if isinstance(earlier, int | float)
            else math.nan
        )

    def ranks(self, subjects: Sequence[Subject]) -> Floats:
        """Among the labelled subjects, around 0. No outlier or unit can then outweigh the rest."""
        values = np.array(list(map(self.of, subjects)), float)
        ends = (np.searchsorted(self.quantiles, values, side) for side in ("left", "right"))
        shares = sum(ends) / (2 * len(self.quantiles))
        return np.where(np.isnan(values), 0, (shares - 0.5) * math.sqrt(12))


class FieldEncoder(BaseModel):
    """How a pack's fields become numbers. It is made from subjects alone, and sees no label."""

    types: dict[str, FieldType]
    """Of the fields that it reads."""
    figures: list[Figure]
    terms: list[str] = []
    rarities: list[float] = []

    @classmethod
    def of(cls, pack: Pack, subjects: Sequence[Subject]) -> Self:
        """Names and calendar dates are left out: they say who and when, which does not carry over."""
        present = {name for subject in subjects for name in subject.known}
        types = {
            name: spec.type
            for name, spec in pack.fields.items()
            if name in present
            and not spec.identifying
            and (spec.type != "date" or spec.format == "age")
        }
        sample = subjects[:: math.ceil(len(subjects) / _ROWS_FOR_VOCABULARY)]
        figures = []
        for figure in _figures(pack, types):
            values = [value for value in map(figure.of, sample) if not math.isnan(value)]
            if len(set(values)) > 1:
                figure.quantiles = np.quantile(values, _QUANTILES, method="nearest").tolist()
                figures.append(figure)
        encoder = cls(types=types, figures=figures)
        if any(texts := list(map(encoder.text_of, sample))):
            vectorizer = _vectorizer(max_features=_MOST_TERMS).fit(texts)
            encoder.terms = vectorizer.get_feature_names_out().tolist()
            encoder.rarities = vectorizer.idf_.round(4).tolist()
        return encoder

    def text_of(self, subject: Subject) -> str:
        values = (subject.fields.get(name) for name in self._texts)
        texts = ["; ".join(one) if isinstance(one, list) else str(one) for one in values if one]
        room = max(_CHARACTERS_A_FIELD, _CHARACTERS // max(len(texts), 1))
        return "\n".join(text[:room] for text in texts).strip()

    def encode(self, subjects: Sequence[Subject], embedder: "Embedder | None") -> Encoded:
        texts, none = list(map(self.text_of, subjects)), np.empty((len(subjects), 0))
        return Encoded(
            words=csr_array(self._vectorizer.transform(texts) if self.terms else none),
            meaning=embedder.embed(texts) if embedder else none,
            figures=np.column_stack([none, *(one.ranks(subjects) for one in self.figures)]),
        )

    @cached_property
    def is_readable(self) -> Any:
        """For each term, whether a person would take it for words of the text."""
        return np.array([bool(re.fullmatch(r"\w{3,}|\w+ \w+", term)) for term in self.terms])

    @cached_property
    def _texts(self) -> list[str]:
        return [name for name, kind in self.types.items() if kind in ("text", "list")]

    @cached_property
    def _vectorizer(self) -> Any:
        vectorizer = _vectorizer(vocabulary=self.terms)
        vectorizer.idf_ = np.array(self.rarities, np.float32)
        return vectorizer


def _figures(pack: Pack, types: dict[str, FieldType]) -> Iterator[Figure]:
    for name, kind in types.items():
        spec = pack.fields[name]
        yield Figure(field=name, kind="empty" if spec.absent else "missing")
        if kind not in ("text", "list"):
            yield Figure(field=name, kind="value")
        if spec.compare and spec.compare.field in types:
            yield Figure(field=name, kind="change", earlier=spec.compare.field)


def _vectorizer(**options: Any) -> Any:
    return TfidfVectorizer(analyzer=_terms, sublinear_tf=True, dtype=np.float32, **options)


def _terms(text: str) -> list[str]:
    """Words, pairs of them, and pieces of the first ones, which match misspellings and links."""
    words = _TOKEN.findall(text.lower())
    padded = (f" {word[:30]} " for word in words[:_WORDS_IN_PIECES] if len(word) > 2)
    pieces = [_PIECE + word[at : at + 4] for word in padded for at in range(len(word) - 3)]
    return [*words, *map(" ".join, pairwise(words)), *pieces]
