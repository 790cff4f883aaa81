"""A fit at work: weighing the judge's runs by what was learnt, and saying what moved them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from council.judging.results import Decision, Influence, NearCase, Weighing
from council.learning.arrays import Floats
from council.learning.encoding import Encoded
from council.learning.predictor import NEIGHBOURS, Nearest, Numbers, Predictor, with_readings
from council.learning.statement import Statement
from council.packs.spec import Pack
from council.subjects.subject import Subject

if TYPE_CHECKING:
    from council.engines.embedder import Embedder

_SOURCES = {"words": "Its words", "meaning": "Its meaning", NEIGHBOURS: "Similar labelled cases"}
_INFLUENCES, _WORDS, _CASES = 5, 3, 3
_LEAST_LOG_ODDS = 0.05


class FieldReading(NamedTuple):
    """What the first stage makes of some subjects."""

    encoded: Encoded
    nearest: Nearest
    readings: dict[str, Floats]

    def numbers(self, said: Numbers) -> Numbers:
        return with_readings(said, self.readings)


class FittedCouncil:
    """A predictor with its pack and, if it needs one, its embedding model."""

    def __init__(self, pack: Pack, predictor: Predictor, embedder: "Embedder | None") -> None:
        self._pack = pack
        self.predictor = predictor
        self._embedder = embedder if predictor.embedder else None
        self._sources = [self._source(name.partition(":")[0]) for name in predictor.blend.inputs]

    def read(self, subjects: Sequence[Subject]) -> FieldReading:
        fields, encoded = (
            self.predictor.fields,
            self.predictor.encoder.encode(subjects, self._embedder),
        )
        nearest = fields.nearest(encoded, [subject.identity for subject in subjects])
        return FieldReading(encoded, nearest, fields.readings(encoded, nearest))

    def chances_of_clauses(self, clauses: Sequence[Subject]) -> list[float]:
        """That each is favourable, by its words alone."""
        blend = self.predictor.clause_blend
        assert blend is not None
        return list(
            blend.chances(blend.terms(self.read(clauses).numbers([{}] * len(clauses)))).tolist()
        )

    def decide(
        self, subjects: Sequence[Subject], statements: Sequence[Statement]
    ) -> list[Decision]:
        if not subjects:
            return []
        pack, blend = self._pack, self.predictor.blend
        encoded, nearest, _ = reading = self.read(subjects)
        terms = blend.terms(reading.numbers([one.numbers(pack) for one in statements]))
        decisions = []
        for at, (statement, chance) in enumerate(
            zip(statements, blend.chances(terms), strict=True)
        ):
            decision, alone = statement.weighted(pack, float(chance)), statement.unfitted(pack)
            decision.judge_verdict = alone.judge_verdict
            decision.judge_conviction = alone.judge_conviction
            decision.judge_favourable = alone.judge_favourable
            decision.hostile = statement.hostile
            decision.fit = Weighing(
                judge_status=alone.status,
                judge_p_favourable=alone.p_favourable,
                moved_by=self._influences(terms[at], encoded, at),
                nearest=self._cases(nearest, at),
            )
            decisions.append(decision)
        return decisions

    def _source(self, name: str) -> str:
        personas = self._pack.personas
        if all(word in personas for word in name.split()):
            return " × ".join(personas[word].title for word in name.split())
        return _SOURCES.get(name, name)

    def _influences(self, terms: Floats, encoded: Encoded, at: int) -> list[Influence]:
        predictor = self.predictor
        moved: dict[str, float] = defaultdict(float)
        for source, term in zip(self._sources, terms.tolist(), strict=True):
            moved[source] += term
        if moved.pop("figures", None) is not None:
            weight = predictor.blend.weights[predictor.blend.inputs.index("figures")]
            each = encoded.figures[at] * predictor.fields.weights["figures"][:-1] * weight
            for figure, term in zip(predictor.encoder.figures, each.tolist(), strict=True):
                moved[f"Field: {self._pack.labels[figure.field]}"] += term
        largest = sorted(moved.items(), key=lambda item: -abs(item[1]))[:_INFLUENCES]
        return [
            Influence(
                source=source,
                log_odds=round(term, 2),
                words=self._words(encoded.words, at, term) if source == _SOURCES["words"] else [],
            )
            for source, term in largest
            if abs(term) >= _LEAST_LOG_ODDS
        ]

    def _words(self, words: Any, at: int, term: float) -> list[str]:
        """Those that pull hardest the way that its words do as a whole."""
        encoder, row = self.predictor.encoder, slice(*words.indptr[at : at + 2])
        columns = words.indices[row]
        pulls = words.data[row] * self.predictor.fields.weights["words"][columns] * np.sign(term)
        pulls *= encoder.is_readable[columns]
        return [
            encoder.terms[columns[one]] for one in np.argsort(-pulls)[:_WORDS] if pulls[one] > 0
        ]

    def _cases(self, nearest: Nearest, at: int) -> list[NearCase]:
        cases = self.predictor.fields.cases
        return [
            NearCase(**dict(cases[case]), similarity=round(float(similarity), 2))
            for case, similarity in zip(
                nearest.cases[at, :_CASES], nearest.similarities[at], strict=False
            )
            if similarity > 0
        ]
