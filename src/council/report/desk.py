"""The review desk: what a person should look at next, and keeping what they decide."""

import getpass
import threading
import time
from collections import OrderedDict
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from duckdb import DuckDBPyConnection as Connection
from pydantic import BaseModel, Field

from council.errors import ConfigError, InputError, QueryError, UsageError, suggest
from council.history.changes import changes_in
from council.history.database import snapshot
from council.history.reading import Record
from council.history.schema import literal
from council.history.terms import Terms
from council.investigation.cases import LabelledCases
from council.packs.loading import builtin_packs, load_pack
from council.report.content import ScanContent, find_scan, shown_of
from council.subjects.subject import undated

Cause = Literal["abstained", "action", "sample"]
_Key = tuple[str, int]
_QUEUED, _KEPT_OPEN = 200, 500
_SAMPLE_SHARE, _FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLE_EVERY = 0.05, 3, 100, 5
_CASES_SECONDS = 10


class ReviewConflictError(UsageError):
    """Somebody else has decided since the reviewer opened the subject."""


class Choice(BaseModel, extra="forbid"):
    """A reviewer's decision, as the page sends it."""

    id: str
    snapshot: int
    verdict: str | None
    """None undoes it."""
    note: str = Field("", max_length=5000)
    reviewer: str = Field(min_length=1, max_length=100)
    seen: str | None
    """The id of the latest review that the reviewer was shown."""


class Desk:
    """One scan under review. It opens the history only for a moment, so scans go on beside it."""

    def __init__(self, home: Path, scan_id: str | None, pack: str | None) -> None:
        self._home = home
        is_folder = pack and pack not in builtin_packs() and Path(pack).expanduser().is_dir()
        loaded = load_pack(pack) if pack and is_folder else None
        with snapshot(home) as database:
            scan = find_scan(database, scan_id, loaded.name if loaded else pack)
            self._content = content = ScanContent(database, scan, home)
            if not content.terms.verdicts:
                if not loaded and scan["pack"] not in builtin_packs():
                    raise ConfigError(f"Pass --pack with the folder of the {scan['pack']} pack.")
                content.terms = Terms.of(loaded or load_pack(scan["pack"]))
            self._sample = self._draw_sample(database)
        self._opened: OrderedDict[_Key, Record] = OrderedDict()
        self._cases: tuple[float, LabelledCases] | None = None
        self._turn = threading.Lock()

    def head(self) -> dict[str, Any]:
        """All that the page needs at once. It is quick however large the scan."""
        content = self._content
        with snapshot(self._home) as database:
            causes, waiting = self._queue(database)
            rows = content.select(database, "summaries", [subject_id for subject_id, _ in causes])
            summaries = {(row["id"], row["snapshot"]): content.summary(row) for row in rows}
        return {
            "scan": content.scan,
            "reviews": content.review_figures(),
            "queue": [summaries[key] | {"cause": cause} for key, cause in causes.items()],
            "waiting": waiting,
            "reviewer": getpass.getuser(),
            "packArgument": content.scan["pack"]
            if content.scan["pack"] in builtin_packs()
            else content.terms.folder,
            "choices": [
                {"verdict": name, "meaning": one.meaning, "favourable": one.favourable}
                for name, one in content.terms.verdicts.items()
            ],
        }

    def overview(self) -> dict[str, Any]:
        with snapshot(self._home) as database:
            return self._content.overview(database)

    def subject(self, subject_id: str, number: int) -> dict[str, Any]:
        content = self._content
        with snapshot(self._home) as database:
            summary = self._row(database, "summaries", subject_id, number)
            row = self._row(database, "details", subject_id, number)
            changes = changes_in(database, content.scan["scan_id"], subject_id)
            if not self._cases or time.monotonic() - self._cases[0] > _CASES_SECONDS:
                self._cases = time.monotonic(), LabelledCases(database, content.scan["pack"])
        with self._turn:
            self._opened[subject_id, number] = summary
            if len(self._opened) > _KEPT_OPEN:
                self._opened.popitem(last=False)
        nearest = self._cases[1].nearest(
            undated(subject_id, row["as_of"]), row["fields"], datetime.now(UTC)
        )
        return {
            "subject": content.summary(summary),
            "detail": content.detail(row) | {"nearest": nearest},
            "change": next((one for one in changes if one["snapshot"] == number), None),
        }

    def decide(self, choice: Choice) -> dict[str, Any]:
        content, key = self._content, (choice.id, choice.snapshot)
        verdicts = content.terms.verdicts
        if choice.verdict is not None and choice.verdict not in verdicts:
            raise InputError(
                f"The pack has no verdict {choice.verdict!r}. {suggest(choice.verdict, verdicts)}"
            )
        if not (row := self._opened.get(key)):
            with snapshot(self._home) as database:
                row = self._row(database, "summaries", *key)
        if row["status"] == "rejected":
            raise InputError("This row was rejected. Correct it, and scan it again.")
        with self._turn:
            latest = content.reviews.latest(choice.id, row["fields"])
            if latest and latest["review_id"] != choice.seen:
                did = f"decided {latest['verdict']}" if latest["verdict"] else "undone the decision"
                raise ReviewConflictError(
                    f"{latest['reviewer']} has {did} meanwhile, so yours was not "
                    "stored. Decide again to overrule that."
                )
            review = content.reviews.add(
                self._home,
                choice.model_dump(include={"snapshot", "verdict", "note", "reviewer"})
                | {
                    "pack": content.scan["pack"],
                    "scan_id": content.scan["scan_id"],
                    "subject_id": choice.id,
                    "fields": row["fields"],
                    "favourable": verdicts[choice.verdict].favourable if choice.verdict else None,
                    "sampled": key in self._sample,
                    "council_verdict": row["verdict"],
                    "council_action": row["action"],
                },
            )
            return {"review": shown_of(review), "reviews": content.review_figures()}

    def _row(self, database: Connection, query: str, subject_id: str, number: int) -> Record:
        for row in list(self._content.select(database, query, [subject_id])):
            if row["snapshot"] == number:
                return row
        raise QueryError(f"Scan {self._content.scan['scan_id']} has no subject {subject_id!r}.")

    @property
    def _judged(self) -> str:
        own = literal(self._content.scan["scan_id"])
        return f"scan_id = {own} AND status NOT IN ('incomplete', 'rejected')"

    def _draw_sample(self, database: Connection) -> list[_Key]:
        """By lot among all subjects, whatever their verdict, so that any first part of it is fair too."""
        count = round(_SAMPLE_SHARE * self._content.scan["subjects"])
        query = f"""SELECT subject_id, snapshot FROM verdicts WHERE {self._judged}
            ORDER BY md5(subject_id), snapshot LIMIT {min(max(count, _FEWEST_SAMPLED), _MOST_SAMPLED)}"""
        return database.execute(query).fetchall()

    def _queue(self, database: Connection) -> tuple[dict[_Key, Cause], int]:
        """Its first part, and its length. The sample is spread through it, so that a short visit has some."""
        actions = ", ".join(map(literal, ["", *self._content.terms.needs_a_person]))
        query = f"""SELECT subject_id, snapshot, if(status = 'decided', 'action', 'abstained') AS cause
            FROM verdicts WHERE {self._judged} AND coalesce(action, '') IN ({actions})
            ORDER BY cause, abs(p_favourable - 0.5) NULLS LAST, subject_id, snapshot"""
        causes: dict[_Key, Cause] = {
            (one, number): cause for one, number, cause in database.execute(query).fetchall()
        }
        query = f"""SELECT subject_id, snapshot FROM reviewed_verdicts
            WHERE {self._judged} AND reviewer IS NOT NULL"""
        done = set(database.execute(query).fetchall())
        sample = [key for key in self._sample if key not in done]
        taken = done.union(sample)
        others = [key for key in causes if key not in taken]
        turns = {key: at for at, key in enumerate(others)}
        turns |= {key: at * (_SAMPLE_EVERY - 1) - 1 for at, key in enumerate(sample, 1)}
        first = islice(sorted(turns, key=turns.__getitem__), _QUEUED)
        return {key: causes.get(key, "sample") for key in first}, len(turns)
