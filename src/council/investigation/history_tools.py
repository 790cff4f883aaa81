"""The tools that read the history: a subject's own past, and labelled cases like it."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from council.history.database import snapshot
from council.history.reading import Record, records
from council.history.schema import literal
from council.investigation.cases import LabelledCases
from council.investigation.tool import Tool
from council.judging.results import NearCase
from council.packs.spec import Pack
from council.subjects.subject import Subject
from council.subjects.wording import describe

_LINES = 8
_PRICE = "price"


class HistoryTools:
    """They read the history as it stood when the scan began, so no verdict depends on its batch."""

    def __init__(self, pack: Pack, home: Path) -> None:
        self._pack, self._home = pack, home
        self._judged = f"pack = {literal(pack.name)} AND judged_at < {literal(datetime.now(UTC))}"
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
    def _cases(self) -> LabelledCases:
        with self._turn, snapshot(self._home) as database:
            return LabelledCases(database, self._pack.name)

    def _nearest(self, subject: Subject) -> list[NearCase]:
        return self._cases.nearest(subject.identity, subject.fields, subject.as_of)

    def _has_cases(self, subject: Subject) -> bool:
        return bool(self._nearest(subject))

    def _similar(self, subject: Subject) -> str:
        return "\n".join(
            f"Another case, which was {one.label}: {one.excerpt}" for one in self._nearest(subject)
        )


def _ago(subject: Subject, row: Record) -> str:
    """With no calendar date, from which a model could recall what came next."""
    days = (subject.as_of.date() - row["day"]).days
    return f"{days:,} day{'s' * (days > 1)} before" if days else "Earlier that day"
