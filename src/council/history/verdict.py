"""Everything that the history holds about one verdict."""

from datetime import date
from pathlib import Path

from council.errors import QueryError
from council.history.changes import changes_in
from council.history.database import snapshot
from council.history.reading import Record, records
from council.history.reviews import Reviews
from council.history.schema import SUBJECT_TABLES, literal
from council.history.terms import Terms

_MOST_PAST = 10
_OF_THE_PAST = "scan_id, subject_id, pack, as_of, judged_at, status, verdict, conviction, action"


def verdict_in_full(
    home: Path, subject_id: str, scan_id: str | None, day: date | None = None
) -> Record:
    """The subject's latest verdict, or that of one scan or day, with the rows of every view."""
    with snapshot(home) as database:

        def select(view: str, condition: str) -> list[Record]:
            # Binding parameters would import pandas, which takes longer than all the rest.
            return list(records(database.execute(f"FROM {view} WHERE {condition}")))

        wanted = f"subject_id = {literal(subject_id)}"
        in_scan = f" AND scan_id = {literal(scan_id)}" if scan_id else ""
        on_day = f" AND as_of::DATE = {literal(day)}" if day else ""
        latest = "max(judged_at) OVER (PARTITION BY scan_id) DESC, as_of DESC"
        found = select("verdicts", f"{wanted}{in_scan}{on_day} ORDER BY {latest} LIMIT 1")
        if not found:
            nearest = select(
                "(SELECT DISTINCT subject_id FROM verdicts)",
                f"subject_id <> {literal(subject_id)} AND "
                f"contains(lower(subject_id), lower({literal(subject_id)})) ORDER BY 1 LIMIT 5",
            )
            similar = ", ".join(row["subject_id"] for row in nearest)
            raise QueryError(
                f"The history has no subject {subject_id!r}{f' in scan {scan_id}' if scan_id else ''}"
                f"{f' as of {day}' if day else ''}. "
                + (f"Similar: {similar}." if similar else 'List them: council sql "FROM verdicts"')
            )
        scan = f"scan_id = {literal(found[0]['scan_id'])} AND snapshot = {found[0]['snapshot']}"
        views = [view for view in SUBJECT_TABLES if view != "verdicts"]
        details = {view: select(view, f"{scan} AND {wanted}") for view in views}
        details["discussions"] = select("discussions", f"{scan} AND {wanted}")
        (own,) = select("scans", f"scan_id = {literal(found[0]['scan_id'])}")
        subject, terms = details.pop("subjects")[0], Terms.of_scan(database, own["scan_id"])
        for finding in details["findings"]:
            finding["labels"] = list(map(terms.label, finding["fields"]))
        changes = changes_in(database, own["scan_id"], subject_id)
        review = Reviews(database, own["pack"]).latest(subject_id, subject["fields"])
        past = select(
            f"(SELECT {_OF_THE_PAST} FROM verdicts)",
            f"{wanted} AND pack = {literal(own['pack'])} "
            f"ORDER BY judged_at DESC, as_of DESC LIMIT {_MOST_PAST}",
        )
        about = {
            "subject": subject,
            "calibration": own["calibration"],
            "review": review if review and review["verdict"] else None,
            "change": next(
                (one for one in changes if one["snapshot"] == found[0]["snapshot"]), None
            ),
            "history": past,
        }
        return found[0] | about | details
