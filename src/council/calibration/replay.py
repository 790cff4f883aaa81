"""Judging a stored scan's panels again, with no persona call."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from council.errors import PackError, QueryError, listed
from council.history.database import snapshot
from council.history.reading import Record, records
from council.judging.prompts import JudgePrompts
from council.judging.results import Result
from council.packs.spec import Pack
from council.panel.results import Finding, Passage, PersonaResult
from council.pipeline import HERE, PANEL_SHARE
from council.progress import Counting, Progress
from council.runtime import Council, open_runtime
from council.scanning.batches import Batch, each_batch
from council.settings import Settings
from council.subjects.subject import FeedState, Step, Subject


class StoredScan(NamedTuple):
    """A scan as the history holds it, from which its judge can be run again."""

    scan: Record
    verdicts: list[Record]
    """Of the subjects that reached the judge."""
    subjects: list[Subject]
    panels: list[dict[str, PersonaResult]]


def load_scan(
    home: Path, scan_id: str | None, limit: int | None, only: tuple[str, int] | None = None
) -> StoredScan:
    """`only` names one subject and its snapshot."""
    with snapshot(home) as database:
        latest = "FROM scans WHERE scan_id = coalesce(?, scan_id) ORDER BY started_at DESC LIMIT 1"
        if not (scans := list(records(database.execute(latest, [scan_id])))):
            raise QueryError(
                f'There is no scan {scan_id or "yet"}. List them: council sql "FROM scans"'
            )

        def select(query: str) -> list[Record]:
            own = " AND (subject_id, snapshot) = ($subject, $snapshot)" * bool(only)
            given = {
                "scan": scans[0]["scan_id"],
                **dict(zip(("subject", "snapshot"), only or (), strict=False)),
            }
            return list(records(database.execute(query.replace("$scan", f"$scan{own}"), given)))

        verdicts = select(
            """SELECT verdicts.*, place, fields, empty
            FROM verdicts JOIN subjects USING (scan_id, subject_id, snapshot)
            WHERE scan_id = $scan AND p_favourable IS NOT NULL ORDER BY position"""
        )[:limit]
        findings = defaultdict(list)
        for row in select("FROM findings WHERE scan_id = $scan ORDER BY position"):
            findings[_key(row), row["persona_id"]].append(_finding(row))
        feeds = defaultdict(list)
        for row in select("FROM feed_reads WHERE scan_id = $scan ORDER BY position"):
            feeds[_key(row)].append(FeedState(**row))
        steps = defaultdict(list)
        for row in select("FROM steps WHERE scan_id = $scan ORDER BY step"):
            steps[_key(row)].append(Step(**row))
        panels: dict[object, dict[str, PersonaResult]] = defaultdict(dict)
        for row in select("FROM persona_results WHERE scan_id = $scan ORDER BY position"):
            own = findings[_key(row), row["persona_id"]]
            panels[_key(row)][row["persona_id"]] = PersonaResult(**row, findings=own)
    if not verdicts:
        raise QueryError(
            f"No subject of scan {scans[0]['scan_id']} reached the judge. Name another scan."
        )
    subjects = [
        Subject(**row, id=row["subject_id"], feeds=feeds[_key(row)], steps=steps[_key(row)])
        for row in verdicts
    ]
    return StoredScan(scans[0], verdicts, subjects, [panels[_key(row)] for row in verdicts])


def replay(
    stored: StoredScan, pack: Pack, judge_prompt: str | None, settings: Settings, progress: Progress
) -> list[dict[str, Any]]:
    """Each subject's answer then and now, both before any fit. Nothing is stored."""
    require_same_personas(pack, stored)
    counting = Counting(progress, "Replaying", len(stored.subjects) * (1 - PANEL_SHARE))
    own = settings.model_copy(update={"seed": stored.scan["seed"]})
    results: dict[int, Result] = {}

    def judge_again(council: Council, batch: Batch) -> None:
        panels = {at: stored.panels[at] for at in batch.subjects}
        results.update(HERE.judge(council, replace(batch, panels=panels)))

    with open_runtime(own, progress) as runtime:
        council = replace(runtime.council(pack, explain=stored.scan["explained"]), rationales=False)
        if judge_prompt:
            reworded = pack.model_copy(
                update={"instructions": pack.instructions | {"judge": judge_prompt}}
            )
            before, after = (
                JudgePrompts(one, False, council.explain).question_key for one in (pack, reworded)
            )
            # Without its offset, a small model would change more verdicts than the prompt does.
            if before in (offsets := council.models["judge"].offsets):
                offsets.setdefault(after, offsets[before])
            council = replace(council, pack=reworded)
        each_batch(
            council, range(len(stored.subjects)), stored.subjects.__getitem__, judge_again, counting
        )
    return [_change(then, results[at]) for at, then in enumerate(stored.verdicts)]


def require_same_personas(pack: Pack, stored: StoredScan) -> None:
    if differing := pack.personas.keys() ^ stored.panels[0].keys():
        raise PackError(
            f"The pack and the scan differ in their personas: {listed(sorted(differing))}. "
            "Replay with the scan's own personas, or run a new scan."
        )


def _change(then: Record, now: Result) -> dict[str, Any]:
    alone = then["fit"] or {
        "judge_status": then["status"],
        "judge_p_favourable": then["p_favourable"],
    }
    before, after = then["judge_verdict"] or alone["judge_status"], now.verdict or now.status
    return {
        "subject_id": then["subject_id"],
        "before": before,
        "after": after,
        "changed": before != after,
        "p_favourable_before": alone["judge_p_favourable"],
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
    return Finding(**row | {"passage": passage or None})
