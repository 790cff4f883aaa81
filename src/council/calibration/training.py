"""Learning a predictor from labelled subjects."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from council.calibration.labelled import Labelled
from council.hashing import digest
from council.learning.arrays import Floats
from council.learning.encoding import Encoded, FieldEncoder
from council.learning.predictor import (
    NEIGHBOURS,
    Blend,
    Case,
    FieldModel,
    Numbers,
    Predictor,
    table_of,
    with_readings,
)
from council.packs.spec import Pack
from council.panel.reading import document_field
from council.subjects.wording import facts_of

if TYPE_CHECKING:
    from council.engines.embedder import Embedder

Mask = NDArray[np.bool_]

FOLDS = 5
# Figures are many and alike, so they are held tight. The blend rescales each reading anyway.
_PENALTY = {"words": 0.1, "meaning": 0.1, "figures": 100}
# How far, in log-odds, one unit of an input is expected to move a subject before any label is seen.
_OF_A_SUMMARY, _OF_A_DETAIL = 1.0, 0.35
_MOST_CASES = 1000
_EXCERPT = 160
_FEW = 0.1


class Examples(NamedTuple):
    """Labelled rows as arrays, from which any part can be learnt."""

    pack: Pack
    rows: Sequence[Labelled]
    encoder: FieldEncoder
    embedder: str | None
    encoded: Encoded
    favourable: Mask
    subjects: NDArray[np.intp]
    """A number for each row's subject. Their order is random, and the same every time."""
    judged: Mask
    numbers: dict[int, dict[str, float]]
    """What the council said of each judged row."""
    learnt: dict[bytes, dict[str, Floats]]
    """The regressions so far, by the rows that they were fitted on."""
    case: Callable[[int], Case]

    @classmethod
    def of(cls, pack: Pack, rows: Sequence[Labelled], embedder: "Embedder | None") -> Self:
        subjects = [row.subject for row in rows]
        encoder = FieldEncoder.of(pack, subjects)
        embedder = embedder if encoder.terms else None
        numbers = {
            at: row.statement.numbers(pack)
            for at, row in enumerate(rows)
            if row.statement and row.statement.runs
        }
        return cls(
            pack,
            rows,
            encoder,
            embedder.identity if embedder else None,
            encoder.encode(subjects, embedder),
            np.array([row.favourable for row in rows], bool),
            np.unique([digest(one.identity) for one in subjects], return_inverse=True)[1],
            np.array([at in numbers for at in range(len(rows))]),
            numbers,
            {},
            cache(lambda at: _case(pack, rows[at])),
        )

    def without_meaning(self) -> Self:
        return self._replace(embedder=None, encoded=self.encoded.without_meaning(), learnt={})

    def of_subjects_in(self, rows: Mask) -> Mask:
        return np.isin(self.subjects, self.subjects[rows])

    def folds(self, rows: Mask) -> list[Mask]:
        """These rows in parts that share no subject, with each side dealt evenly among them."""
        subjects, first = np.unique(self.subjects[rows], return_index=True)
        dealt = subjects[np.argsort(self.favourable[rows][first], kind="stable")]
        parts = (rows & np.isin(self.subjects, dealt[fold::FOLDS]) for fold in range(FOLDS))
        return [part for part in parts if part.any()]

    def readings(self, fields: FieldModel, rows: Mask) -> dict[str, Floats]:
        encoded = self.encoded.take(np.flatnonzero(rows))
        nearest = fields.nearest(
            encoded, [row.subject.identity for row in compress(self.rows, rows)]
        )
        return fields.readings(encoded, nearest)

    def said(self, rows: Mask) -> Numbers:
        return [self.numbers[at] for at in np.flatnonzero(rows).tolist()]


class Trained(NamedTuple):
    """Both stages, as learnt from some of the examples."""

    fields: FieldModel
    blend: Blend
    fields_alone: Blend

    def chances(self, examples: Examples, rows: Mask) -> tuple[Floats, Floats]:
        """With the council, and from the fields alone."""
        numbers = with_readings(examples.said(rows), examples.readings(self.fields, rows))
        first, second = (one.chances(one.terms(numbers)) for one in (self.blend, self.fields_alone))
        return first, second

    def predictor(self, examples: Examples) -> Predictor:
        pack = examples.pack
        documents = sum(
            bool(document_field(pack, row.subject, pack.council_fields)) for row in examples.rows
        )
        return Predictor(
            clause_blend=self.fields_alone if documents < _FEW * len(examples.rows) else None,
            encoder=examples.encoder,
            embedder=examples.embedder,
            fields=self.fields,
            blend=self.blend,
            seen=[row.key for row in examples.rows],
        )


def train(examples: Examples, rows: Mask, share_favourable: float) -> Trained:
    """The blend must see the fields' readings as a scan will: of subjects that they never learnt."""
    judged = rows & examples.judged
    others = rows & ~examples.of_subjects_in(examples.judged)
    is_ample = min(np.bincount(examples.favourable[others], minlength=2)) >= 2 * judged.sum()
    folds = [judged] if is_ample else examples.folds(judged)
    regressions = [
        _regressions(examples, others if is_ample else rows & ~examples.of_subjects_in(fold))
        for fold in folds
    ]
    kinds = [name for name in regressions[0] if any(one[name].any() for one in regressions)]
    cases = np.array(_balanced(np.flatnonzero(rows), examples)[:_MOST_CASES])
    fields = FieldModel(
        weights={name: np.mean([one[name] for one in regressions], axis=0) for name in kinds},
        cases=[examples.case(at) for at in cases.tolist()],
        encoded_cases=examples.encoded.take(cases),
    )
    readings = examples.readings(fields, judged)
    for fold, weights in zip(folds, regressions, strict=True):
        unseen = fields.model_copy(update={"weights": {name: weights[name] for name in kinds}})
        for name, own in unseen.log_odds(examples.encoded.take(np.flatnonzero(fold))).items():
            readings[name][fold[judged]] = own
    truth, said = examples.favourable[judged], examples.said(judged)
    together, alone = (
        _blend(with_readings(numbers, readings), truth, share_favourable)
        for numbers in (said, [{}] * len(said))
    )
    return Trained(fields, together, alone)


def _balanced(rows: Any, examples: Examples) -> list[int]:
    """In random order, with the two sides taking turns for as long as both last."""
    shuffled = rows[np.argsort(examples.subjects[rows], kind="stable")]
    sides = examples.favourable[shuffled]
    turns = np.where(sides, np.cumsum(sides), np.cumsum(~sides))
    return list(shuffled[np.argsort(turns, kind="stable")])


def _regressions(examples: Examples, rows: Mask) -> dict[str, Floats]:
    if (key := rows.tobytes()) not in examples.learnt:
        encoded, truth = examples.encoded.take(np.flatnonzero(rows)), examples.favourable[rows]
        examples.learnt[key] = {
            name: _regression(block, truth, _PENALTY[name])
            for name, block in encoded
            if block.shape[1]
        }
    return examples.learnt[key]


def _regression(inputs: Any, truth: Mask, penalty: float) -> Floats:
    """The weights and then the intercept, as if both sides were equally common."""
    if truth.all() or not truth.any():
        return np.zeros(inputs.shape[1] + 1)
    model = LogisticRegression(alpha=penalty, class_weight="balanced", solver="newton-cg")
    model.fit(inputs, truth)
    return np.append(model.coef_[0], model.intercept_)


def _blend(numbers: Numbers, truth: Mask, share_favourable: float) -> Blend:
    inputs = sorted({name for one in numbers for name in one})
    table = table_of(numbers, inputs)
    centres = np.nanmean(table, axis=0)
    centred = np.nan_to_num(table - centres)
    is_detail = np.array([":" in name for name in inputs])
    scales = np.where(
        is_detail, _OF_A_DETAIL, _OF_A_SUMMARY / np.maximum(centred.std(axis=0), 1e-3)
    )
    weights = _regression(centred * scales, truth, 1)
    # A reading of labelled subjects can only count the way that it points. Anything else is chance.
    while (backwards := np.isin(inputs, [*_PENALTY, NEIGHBOURS]) & (weights[:-1] < 0)).any():
        scales = np.where(backwards, 0, scales)
        weights = _regression(centred * scales, truth, 1)
    prior = math.log(share_favourable / (1 - share_favourable))
    return Blend(
        inputs=inputs, centres=centres, weights=weights[:-1] * scales, intercept=weights[-1] + prior
    )


def _case(pack: Pack, row: Labelled) -> Case:
    side = "favourable" if row.favourable else "unfavourable"
    facts = facts_of(row.subject, pack, pack.judge.fields or pack.council_fields, exact=True)
    text = " ".join("; ".join(fact.line[: 2 * _EXCERPT] for fact in facts).split())
    return Case(
        subject_id=row.subject.id,
        identity=row.subject.identity,
        label=row.verdict or (f"{side}: {row.value}" if isinstance(row.value, str) else side),
        favourable=bool(row.favourable),
        excerpt=text[:_EXCERPT] + " …" * (len(text) > _EXCERPT),
    )
