"""Judging a stored scan's panels again, with no persona call."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from council.errors import PackError, QueryError, listed
from council.history.database import snapshot
from council.history.reading import Record, records
from council.judging.prompts import Bench
from council.packs.spec import Pack
from council.panel.results import Finding, Passage, PersonaResult
from council.progress import Counting, Progress
from council.scanning.batches import run_in_batches
from council.scanning.sitting import PANEL_SHARE, Case, Council, in_rounds
from council.scanning.trial import open_trial
from council.settings import Settings
from council.subjects.subject import FeedState, Subject


class StoredScan(NamedTuple):
    scan: Record
    verdicts: list[Record]
    """Of the subjects that reached the judge."""
    cases: list[Case]


def load_scan(home: Path, scan_id: str | None, limit: int | None) -> StoredScan:
    with snapshot(home) as database:
        latest = "FROM scans WHERE scan_id = coalesce(?, scan_id) ORDER BY started_at DESC LIMIT 1"
        if not (scans := list(records(database.execute(latest, [scan_id])))):
            raise QueryError(
                f'There is no scan {scan_id or "yet"}. List them: council sql "FROM scans"'
            )

        def select(query: str) -> list[Record]:
            return list(records(database.execute(query, {"scan": scans[0]["scan_id"]})))

        verdicts = select(
            """SELECT verdicts.*, place, fields
            FROM verdicts JOIN subjects USING (scan_id, subject_id, snapshot)
            WHERE scan_id = $scan AND p_favourable IS NOT NULL ORDER BY position"""
        )[:limit]
        findings = defaultdict(list)
        for row in select("FROM findings WHERE scan_id = $scan ORDER BY position"):
            findings[_key(row), row["persona_id"]].append(_finding(row))
        feeds = defaultdict(list)
        for row in select("FROM feed_reads WHERE scan_id = $scan ORDER BY position"):
            feeds[_key(row)].append(FeedState(**row))
        panels: dict[object, dict[str, PersonaResult]] = defaultdict(dict)
        for row in select("FROM persona_results WHERE scan_id = $scan ORDER BY position"):
            own = findings[_key(row), row["persona_id"]]
            panels[_key(row)][row["persona_id"]] = PersonaResult(**row, findings=own)
    if not verdicts:
        raise QueryError(
            f"No subject of scan {scans[0]['scan_id']} reached the judge. Name another scan."
        )
    cases = [
        Case(
            at,
            Subject(**row, id=row["subject_id"], feeds=feeds[_key(row)]),
            panels[_key(row)],
        )
        for at, row in enumerate(verdicts)
    ]
    return StoredScan(scans[0], verdicts, cases)


def replay(
    stored: StoredScan, pack: Pack, judge_prompt: str | None, settings: Settings, progress: Progress
) -> list[dict[str, Any]]:
    """Each subject's answer then and now, both before any calibration. Nothing is stored."""
    if differing := pack.personas.keys() ^ stored.cases[0].panel.keys():
        raise PackError(
            f"The pack and the scan differ in their personas: {listed(sorted(differing))}. "
            "Replay with the scan's own personas, or run a new scan."
        )
    counting = Counting(progress, "Replaying", len(stored.cases) * (1 - PANEL_SHARE))
    with open_trial(
        pack, settings.model_copy(update={"seed": stored.scan["seed"]}), progress
    ) as trial:
        if judge_prompt:
            # Without its offset, a small model would change more verdicts than the prompt does.
            offsets, before = trial.models["judge"].offsets, Bench(pack).question_key
            pack = pack.model_copy(
                update={"instructions": pack.instructions | {"judge": judge_prompt}}
            )
            offsets.setdefault(Bench(pack).question_key, offsets.get(before, {}))
        # With classic sampling the rationale is part of the judge's reply, and may sway it.
        explain = stored.scan["explained"] and settings.sampling == "classic"
        council = Council(
            pack, trial.models, trial.client(), stored.scan["samples"], explain, counting.advance
        )

        def batch(_: int, indexes: Sequence[int]) -> None:
            cases = [stored.cases[index] for index in indexes]
            trial.loop.run(in_rounds(lambda: council.judge(cases)))

        run_in_batches(range(len(stored.cases)), [trial.models["judge"]], batch, trial.loop.stop)
    return list(map(_change, stored.verdicts, stored.cases))


def _change(then: Record, case: Case) -> dict[str, Any]:
    assert case.judgement is not None
    now = case.judgement.outcome
    before, after = then["judge_verdict"] or then["status"], now.verdict or now.status
    return {
        "subject_id": then["subject_id"],
        "before": before,
        "after": after,
        "changed": before != after,
        "p_favourable_before": then["p_favourable"],
        "p_favourable_after": now.p_favourable,
        "reason": now.reason,
        "as_of": then["as_of"],
    }


def _key(row: Record) -> tuple[str, int]:
    return row["subject_id"], row["snapshot"]


def _finding(row: Record) -> Finding:
    passage = row["passage"] and Passage(
        start=row["passage_start"], end=row["passage_end"], text=row["passage"]
    )
    return Finding(
        text=row["text"], fields=row["fields"], problem=row["problem"], passage=passage or None
    )
