"""The tools that read the history: a subject's own past, and labelled cases like it."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from textwrap import shorten

from council.history.database import snapshot
from council.history.reading import Record, records
from council.history.schema import literal
from council.investigation.tool import Tool
from council.packs.spec import Pack
from council.panel.search import TextIndex
from council.subjects.subject import Subject, undated
from council.subjects.wording import describe

_LINES, _CASES, _MOST_CASES, _EXCERPT = 8, 3, 5000, 300
_PRICE = "price"


class HistoryTools:
    """They read the history as it stood when the scan began, so no verdict depends on its batch."""

    def __init__(self, pack: Pack, home: Path) -> None:
        self._pack, self._home = pack, home
        self._own = f"pack = {literal(pack.name)}"
        self._judged = f"{self._own} AND judged_at < {literal(datetime.now(UTC))}"
        self._turn = threading.RLock()

    @property
    def tools(self) -> list[Tool]:
        def tool(
            name: str,
            gives: str,
            call: Callable[[Subject], str],
            applies: Callable[[Subject], bool],
        ) -> Tool:
            return Tool(name, gives, call, dated=True, applies=applies)

        return [
            tool("history", "Its earlier verdicts.", self._verdicts, self._has_a_past),
            tool("prices", "Its price on earlier days.", self._prices, self._has_prices),
            tool("similar", "Similar cases, with their labels.", self._similar, self._has_cases),
        ]

    def _select(self, query: str) -> list[Record]:
        with self._turn, snapshot(self._home) as database:
            return list(records(database.execute(query)))

    @cached_property
    def _first_seen(self) -> dict[str, datetime]:
        query = (
            f"SELECT subject_id, min(as_of) AS first FROM verdicts WHERE {self._judged} GROUP BY 1"
        )
        return {row["subject_id"]: row["first"] for row in self._select(query)}

    def _has_a_past(self, subject: Subject) -> bool:
        return self._first_seen.get(subject.id, subject.as_of) < subject.as_of

    def _has_prices(self, subject: Subject) -> bool:
        return _PRICE in self._pack.fields and self._has_a_past(subject)

    def _past(self, subject: Subject, column: str) -> list[Record]:
        """One value a day, the latest day first."""
        return self._select(
            f"""SELECT verdicts.as_of::DATE AS day, arg_max({column}, judged_at) AS value
            FROM verdicts JOIN subjects USING (scan_id, subject_id, snapshot)
            WHERE {self._judged} AND subject_id = {literal(subject.id)} AND status <> 'rejected'
                AND verdicts.as_of < {literal(subject.as_of)} AND {column} IS NOT NULL
            GROUP BY day ORDER BY day DESC"""
        )

    def _verdicts(self, subject: Subject) -> str:
        # The judge's own, since a fit may know outcomes from after this subject's date.
        past = self._past(subject, "judge_verdict")[:_LINES]
        return "\n".join(f"{_ago(subject, one)} it was {one['value']}" for one in past) or "None."

    def _prices(self, subject: Subject) -> str:
        past, spec = (
            self._past(subject, f"try_cast(fields ->> '{_PRICE}' AS DOUBLE)"),
            self._pack.fields[_PRICE],
        )
        lines = (
            f"{_ago(subject, one)}: {describe(one['value'], spec, one['day'], exact=True)}"
            for one in past[:: -(-len(past) // _LINES) or 1]
        )
        return "\n".join(lines) or "None."

    @cached_property
    def _cases(self) -> list[Record]:
        label = "coalesce({}, if(favourable, 'favourable', 'unfavourable')) AS label"
        return self._select(
            f"""SELECT subject_id, subjects.as_of, fields, observed_at, {label.format("outcome_verdict")}
            FROM verdict_outcomes JOIN subjects USING (scan_id, subject_id, snapshot) WHERE {self._own}
            UNION SELECT subject_id, own.as_of, fields, observed_at, {label.format("verdict")}
            FROM labelled_subjects AS own JOIN outcomes USING (pack, subject_id) WHERE {self._own}
                AND outcomes.as_of IS NOT DISTINCT FROM if(own.dated, own.as_of::DATE, NULL)
            ORDER BY observed_at DESC, subject_id LIMIT {_MOST_CASES}"""
        )

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex([self._words(case["fields"]) for case in self._cases])

    def _words(self, fields: Record) -> str:
        known = (name for name in self._pack.council_fields if isinstance(fields.get(name), str))
        return " ".join(fields[name][: 10 * _EXCERPT] for name in known)

    def _has_cases(self, subject: Subject) -> bool:
        return bool(self._words(subject.fields)) and any(
            _may_see(subject, one) for one in self._cases
        )

    def _similar(self, subject: Subject) -> str:
        ranked = self._index.ranked(self._words(subject.fields))
        cases = (self._cases[at] for at, alike in ranked.items() if alike)
        lines = (
            f"Another case, which was {case['label']}: {shorten(self._words(case['fields']), _EXCERPT)}"
            for case in islice((one for one in cases if _may_see(subject, one)), _CASES)
        )
        return "\n".join(lines) or "None."


def _may_see(subject: Subject, case: Record) -> bool:
    """Never its own label, or one that was not yet known."""
    is_own = undated(case["subject_id"], case["as_of"]) == subject.identity
    return case["observed_at"] <= subject.as_of and not is_own


def _ago(subject: Subject, row: Record) -> str:
    """With no calendar date, from which a model could recall what came next."""
    days = (subject.as_of.date() - row["day"]).days
    return f"{days:,} day{'s' * (days > 1)} before" if days else "Earlier that day"
