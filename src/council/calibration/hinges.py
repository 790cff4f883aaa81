"""Which personas a verdict hinges on, found by asking the judge again."""

from dataclasses import replace
from pathlib import Path

from council.calibration.replay import load_scan, require_same_personas
from council.errors import CallError, QueryError
from council.history.database import snapshot
from council.history.reading import Record
from council.history.terms import Terms
from council.packs.loading import load_pack
from council.panel.results import PersonaResult
from council.pipeline import HERE
from council.progress import Progress
from council.runtime import open_runtime
from council.scanning.batches import Batch
from council.settings import Settings


def hinges_of(
    verdict: Record, pack: str | Path | None, settings: Settings, progress: Progress
) -> list[Record]:
    """For each persona, the judge's answer had it alone taken the other side. Nothing is stored."""
    if not verdict["judge_runs"]:
        raise QueryError(
            f"{verdict['subject_id']} never reached the judge, so it hinges on no persona."
        )
    stored = load_scan(
        settings.home, verdict["scan_id"], None, (verdict["subject_id"], verdict["snapshot"])
    )
    with snapshot(settings.home) as database:
        folder = Terms.of_scan(database, verdict["scan_id"]).folder
    loaded = load_pack(pack or (folder if folder and Path(folder).is_dir() else verdict["pack"]))
    require_same_personas(loaded, stored)
    (subject,), (panel,) = stored.subjects, stored.panels
    scored = [one for one in panel.values() if one.median is not None]
    panels = dict(enumerate([panel, *(panel | {one.persona_id: _opposite(one)} for one in scored)]))
    with open_runtime(
        settings.model_copy(update={"seed": stored.scan["seed"]}), progress
    ) as runtime:
        council = replace(
            runtime.council(loaded, explain=stored.scan["explained"]), rationales=False
        )
        results = HERE.judge(council, Batch(1, dict.fromkeys(panels, subject), panels))
    if failed := next((one for one in results.values() if one.status == "incomplete"), None):
        raise CallError(failed.reason)
    answers = [results[at].verdict or results[at].status for at in panels]
    if (then := verdict["judge_verdict"]) and answers[0] != then:
        progress.warn(
            f"The judge said {then} then, and says {answers[0]} now: its model or pack has changed."
        )
    return [
        {
            "persona": one.title,
            "score": round(one.median or 0),
            "hinges": answers[at] != answers[0],
            "otherwise": answers[at],
            "p_favourable": results[0].p_favourable,
            "p_favourable_otherwise": results[at].p_favourable,
        }
        for at, one in enumerate(scored, 1)
    ]


def _opposite(result: PersonaResult) -> PersonaResult:
    return result.model_copy(update={"median": 100 - (result.median or 0), "findings": []})
