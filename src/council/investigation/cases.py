"""The history's labelled cases, and finding those that resemble a subject."""

from datetime import datetime
from functools import cached_property
from itertools import islice
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from council.history.reading import Record, records
from council.history.schema import literal
from council.judging.results import NearCase
from council.panel.search import TextIndex
from council.subjects.subject import undated

_NEAREST, _MOST_CASES, _COMPARED, _EXCERPT = 3, 5000, 3000, 300


class LabelledCases:
    """A pack's latest labelled subjects, compared by the words of their texts."""

    def __init__(self, database: Connection, pack: str) -> None:
        label = "coalesce({}, if(favourable, 'favourable', 'unfavourable')) AS label"
        query = f"""
            SELECT subject_id, subjects.as_of, fields, observed_at, favourable,
                {label.format("outcome_verdict")}
            FROM verdict_outcomes JOIN subjects USING (scan_id, subject_id, snapshot)
            WHERE pack = {literal(pack)}
            UNION SELECT subject_id, own.as_of, fields, observed_at, favourable, {label.format("verdict")}
            FROM labelled_subjects AS own JOIN store.outcomes USING (pack, subject_id)
            WHERE pack = {literal(pack)}
                AND outcomes.as_of IS NOT DISTINCT FROM if(own.dated, own.as_of::DATE, NULL)"""
        latest = f"""FROM ({query})
            QUALIFY row_number() OVER (PARTITION BY subject_id, observed_at ORDER BY as_of DESC, label) = 1
            ORDER BY observed_at DESC, subject_id LIMIT {_MOST_CASES}"""
        self._cases = list(records(database.execute(latest)))

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex([_words(case["fields"]) for case in self._cases])

    def nearest(self, identity: str, fields: dict[str, Any], known_by: datetime) -> list[NearCase]:
        """Never the subject's own label, or one that was not yet known."""

        def may_be_seen(case: Record) -> bool:
            is_own = undated(case["subject_id"], case["as_of"]) == identity
            return case["observed_at"] <= known_by and not is_own

        ranked = self._index.ranked(_words(fields)) if self._cases else {}
        seen = (
            (self._cases[at], alike)
            for at, alike in ranked.items()
            if alike and may_be_seen(self._cases[at])
        )
        return [
            NearCase(
                **case, similarity=alike, excerpt=words[:_EXCERPT] + " …" * (len(words) > _EXCERPT)
            )
            for case, alike in islice(seen, _NEAREST)
            for words in [_words(case["fields"])]
        ]


def _words(fields: dict[str, Any]) -> str:
    return " ".join(
        " ".join(text[:_COMPARED] for text in fields.values() if isinstance(text, str)).split()
    )
