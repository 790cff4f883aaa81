"""What the page shows of one scan, read from the history. The report and the desk share it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from council.errors import QueryError
from council.history.changes import changes_in, departures, earlier_scan
from council.history.reading import Record, records
from council.history.reviews import Reviews
from council.history.schema import literal
from council.history.terms import Terms
from council.learning.store import stored_fits
from council.subjects.subject import caption_of

_MOST_DISCUSSIONS = 10
_FEWEST_FOR_A_FIT, _FEWEST_A_SIDE, _GROWTH = 20, 3, 0.25
_OF_A_REVIEW = ("review_id", "verdict", "favourable", "note", "reviewer", "decided_at")


def find_scan(database: Connection, scan_id: str | None, pack: str | None) -> Record:
    """The named one, or else the latest."""
    given = {"scan_id": scan_id, "pack": pack}
    wanted = [f"{name} = {literal(value)}" for name, value in given.items() if value]
    query = f"FROM scans WHERE {' AND '.join(['true', *wanted])} ORDER BY started_at DESC LIMIT 1"
    if not (scan := next(records(database.execute(query)), None)):
        raise QueryError(
            f"The history has no {'such scan' if wanted else 'scan yet'}. "
            'Run `council scan`, or list them: council sql "FROM scans"'
        )
    return scan


def latest_discussions(database: Connection) -> list[Record]:
    query = f"""SELECT document FROM discussions WHERE scan_id IS NULL
        ORDER BY started_at DESC LIMIT {_MOST_DISCUSSIONS}"""
    return [row["document"] for row in records(database.execute(query))]


class ScanContent:
    """Its methods take a connection, so that the desk need not keep the history open."""

    def __init__(self, database: Connection, scan: Record, home: Path) -> None:
        self.scan, self._home = scan, home
        self.terms = Terms.of_scan(database, scan["scan_id"])
        self.reviews = Reviews(database, scan["pack"])

    def overview(self, database: Connection) -> dict[str, Any]:
        scan_id = self.scan["scan_id"]
        earlier = earlier_scan(database, scan_id)
        return {
            "previous": earlier and earlier["started_at"],
            "otherPacks": [] if earlier else self._other_packs(database),
            "changes": changes_in(database, scan_id),
            "departures": departures(database, scan_id),
            "subjects": list(map(self.summary, self.select(database, "summaries"))),
            "calibration": self._calibration(database),
            "discussions": latest_discussions(database),
        }

    def select(
        self, database: Connection, name: str, ids: Sequence[str] | None = None
    ) -> Iterator[Record]:
        """The rows of one of this folder's queries, for these subjects or for all."""
        values = {
            "scan": literal(self.scan["scan_id"]),
            "pack": literal(self.scan["pack"]),
            "chosen": "true"
            if ids is None
            else f"subject_id IN ({', '.join(map(literal, ids)) or 'NULL'})",
        }
        query = Path(__file__).with_name(f"{name}.sql").read_text()
        body = query[query.index("WITH") :]  # A subject's id must not land in a comment.
        return records(database.execute(re.sub(r"\$(\w+)", lambda key: values[key[1]], body)))

    def summary(self, row: Record) -> Record:
        own, name = dict(row), caption_of(row["fields"])
        fields = own.pop("fields")
        texts = ("; ".join(one) if isinstance(one, list) else one for one in fields.values())
        return own | {
            "name": name,
            "texts": "\n".join(text for text in texts if isinstance(text, str) and text != name),
            "review": shown_of(self.reviews.latest(row["id"], fields)),
        }

    def detail(self, row: Record) -> Record:
        terms, day = self.terms, row["as_of"].date()
        data = {name: terms.worded(name, value, day) for name, value in row["fields"].items()}
        data |= {
            name: terms.fields[name].absent or "" for name in row["empty"] if name in terms.fields
        }
        listed = [
            {"field": name, "label": terms.label(name), "value": value}
            for name, value in data.items()
        ]
        return dict(row["detail"], data=listed)

    def review_figures(self) -> Record:
        """How often people overruled each action, and whether they have decided enough for a new fit."""
        standing, pack = self.reviews.standing, self.scan["pack"]
        tallies: dict[str, Counter[str]] = {}
        for one in standing:
            is_overruled = one["council_verdict"] not in (None, one["verdict"])
            action = one["council_action"] or (
                "withheld" if one["council_verdict"] else "abstained"
            )
            tallies.setdefault(action, Counter()).update(
                decided=1,
                overruled=is_overruled,
                sampled=int(one["sampled"]),
                sampledOverruled=int(one["sampled"] and is_overruled),
            )
        fits = [fit for fit in stored_fits(self._home) if fit.pack == pack and not fit.retired]
        fit = max(fits, key=lambda fit: fit.fitted_at, default=None)
        new = sum(not fit or one["decided_at"] > fit.fitted_at for one in standing)
        wanted = max(_FEWEST_FOR_A_FIT, round(_GROWTH * fit.subjects) if fit else 0)
        sides = Counter(one["favourable"] for one in standing)
        return {
            "actions": [{"action": action, **tally} for action, tally in sorted(tallies.items())],
            "sinceFit": new,
            "toGo": max(0, wanted - new),
            "oneSided": not fit and min(sides[True], sides[False]) < _FEWEST_A_SIDE,
        }

    def _other_packs(self, database: Connection) -> list[str]:
        """Those that have judged these subjects before."""
        query = f"""SELECT DISTINCT pack FROM verdicts WHERE pack <> {literal(self.scan["pack"])}
            AND subject_id IN (
                SELECT subject_id FROM verdicts WHERE scan_id = {literal(self.scan["scan_id"])}
            )
            AND judged_at < {literal(self.scan["started_at"])} ORDER BY pack"""
        return [pack for (pack,) in database.execute(query).fetchall()]

    def _calibration(self, database: Connection) -> list[dict[str, Any]]:
        pack, method = self.scan["pack"], self.scan["method"]
        query = f"SELECT DISTINCT name FROM outcomes WHERE pack = {literal(pack)} ORDER BY len(name), name"
        if not (names := database.execute(query).fetchall()) or not method:
            return []
        from council.calibration.diagnostics import Diagnostics  # It takes a second to import.

        found = (
            {"outcome": name} | Diagnostics(database, pack, name, method).skill()
            for (name,) in names
        )
        return [tables for tables in found if "summary" in tables]


def shown_of(review: Record | None) -> Record | None:
    return review and {key: review[key] for key in _OF_A_REVIEW}
