"""The learnt part of a fit: from a subject and the council's statement to the chance of a good outcome.

It has two linear stages. The first reads the fields, and can use every label. The second blends
what that finds with the panel and the judge, and needs labelled subjects that were judged.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.special import expit

from council.learning.arrays import Dense, Floats
from council.learning.encoding import Encoded, FieldEncoder

NEIGHBOURS = "neighbours"
_NEAREST = 5

Numbers = Sequence[Mapping[str, float]]
"""Of each subject, the inputs of the blend by name."""


class Case(BaseModel):
    """A labelled subject that others are compared with."""

    subject_id: str
    identity: str
    """The same for all rows of one subject."""
    label: str
    favourable: bool
    excerpt: str


class Nearest(NamedTuple):
    """For each subject, the most similar cases, nearest first."""

    cases: NDArray[np.intp]
    similarities: Floats


class FieldModel(BaseModel):
    """What the fields say, through one regression for each kind of evidence, and the nearest cases."""

    weights: dict[str, Dense]
    """By the name of a block of `Encoded`. The intercept is last."""
    cases: list[Case]
    encoded_cases: Encoded

    def log_odds(self, encoded: Encoded) -> dict[str, Floats]:
        blocks = dict(encoded)
        return {name: blocks[name] @ own[:-1] + own[-1] for name, own in self.weights.items()}

    def nearest(self, encoded: Encoded, identities: Sequence[str]) -> Nearest:
        """A subject's own rows are left out, or it would be judged by its own label."""
        cases = self.encoded_cases
        cosines = [
            (encoded.words @ cases.words.T).toarray() if cases.words.shape[1] else None,
            encoded.meaning @ cases.meaning.T if cases.meaning.shape[1] else None,
            _cosines(encoded.figures, cases.figures) if cases.figures.shape[1] else None,
        ]
        used = [one for one in cosines if one is not None]
        alike = np.mean(used, axis=0) if used else np.zeros((len(identities), len(self.cases)))
        alike[np.array(identities)[:, None] == [case.identity for case in self.cases]] = 0
        order = np.argsort(-alike, axis=1, kind="stable")[:, :_NEAREST]
        return Nearest(order, np.maximum(np.take_along_axis(alike, order, axis=1), 0))

    def readings(self, encoded: Encoded, nearest: Nearest) -> dict[str, Floats]:
        return self.log_odds(encoded) | {NEIGHBOURS: self._vote(nearest)}

    def _vote(self, nearest: Nearest) -> Floats:
        """From -1 to 1, and near 0 where no case is much alike."""
        sides = np.array([1 if case.favourable else -1 for case in self.cases])[nearest.cases]
        weights = nearest.similarities
        return np.asarray((weights * sides).sum(axis=1) / (weights.sum(axis=1) + 0.5))


class Blend(BaseModel):
    """A logistic regression on named inputs. One that a subject lacks counts for neither side."""

    inputs: list[str]
    centres: Dense
    weights: Dense
    intercept: float

    def terms(self, numbers: Numbers) -> Floats:
        """How far each input moves each subject's log-odds from those of an average subject."""
        return np.nan_to_num((table_of(numbers, self.inputs) - self.centres) * self.weights)

    def chances(self, terms: Floats) -> Floats:
        return np.asarray(expit(terms.sum(axis=1) + self.intercept))


class Predictor(BaseModel):
    """All that a fit learnt. It is stored as JSON beside the fit."""

    encoder: FieldEncoder
    embedder: str | None
    """The identity of the embedding model, if one pays."""
    fields: FieldModel
    blend: Blend
    clause_blend: Blend | None = None
    """If the labelled texts were as short as clauses: the blend of the fields' readings alone."""
    seen: list[str]
    """The keys of the labelled rows that it learnt from, on which it cannot be measured."""


def table_of(numbers: Numbers, inputs: Sequence[str]) -> Floats:
    rows = [[one.get(name, np.nan) for name in inputs] for one in numbers]
    return np.array(rows, float).reshape(len(numbers), len(inputs))


def with_readings(numbers: Numbers, readings: Mapping[str, Any]) -> Numbers:
    return [
        {**one, **{name: own[at] for name, own in readings.items()}}
        for at, one in enumerate(numbers)
    ]


def _cosines(rows: Floats, others: Floats) -> Floats:
    """The added 1 keeps a few trivial figures, such as two empty fields, from making a twin."""
    first, second = (
        one / np.sqrt(np.square(one).sum(axis=1, keepdims=True) + 1) for one in (rows, others)
    )
    return np.asarray(first @ second.T)
