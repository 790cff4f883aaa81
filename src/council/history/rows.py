"""A result as the rows of the history's tables."""

from datetime import datetime
from itertools import groupby
from typing import Any

from council.history.journal import Line
from council.judging.results import Result
from council.subjects.subject import Subject

_BEHIND_A_VERDICT = {
    "judge_verdict",
    "judge_conviction",
    "judge_favourable",
    "hostile",
    "fit",
    "share_read",
    "first_pass",
}


def scan_line(row: dict[str, Any]) -> Line:
    return {"scan_id": row["scan_id"], "scans": [row]}


def subject_line(
    result: Result, subject: Subject, position: int, pack: str, judged_at: datetime
) -> Line:
    tables: dict[str, list[dict[str, Any]]] = {
        "verdicts": [
            result.summary()
            | result.model_dump(include=_BEHIND_A_VERDICT)
            | {"pack": pack, "judged_at": judged_at}
        ],
        "subjects": [
            subject.model_dump(include={"place", "as_of", "fields", "empty", "input"})
            | {"position": position}
        ],
        "persona_results": [
            persona.model_dump(
                exclude={"samples", "findings", "clauses", "unanswered", "retryable"}
            )
            | {"position": at}
            for at, persona in enumerate(result.personas, 1)
        ],
        "samples": [
            sample.model_dump(exclude={"call", "probabilities"})
            | sample.call.model_dump()
            | {"persona_id": persona.persona_id, "sample": at}
            for persona in result.personas
            for at, sample in enumerate(persona.samples, 1)
        ],
        "findings": [
            finding.model_dump(exclude={"passage"})
            | {
                "persona_id": persona.persona_id,
                "position": at,
                "supported": finding.supported,
                "passage": finding.passage and finding.passage.text,
                "passage_start": finding.passage and finding.passage.start,
                "passage_end": finding.passage and finding.passage.end,
                "page": finding.passage and finding.passage.page,
                "section": finding.passage and finding.passage.section,
            }
            for persona in result.personas
            for at, finding in enumerate(persona.findings, 1)
        ],
        "clauses": [
            clause.model_dump(exclude={"start", "end"})
            | {"position": at, "passage_start": clause.start, "passage_end": clause.end}
            for at, clause in enumerate(result.clauses or (), 1)
        ],
        "steps": [
            step.model_dump() | {"step": at}
            for _, own in groupby(result.steps, lambda step: step.persona_id)
            for at, step in enumerate(own, 1)
        ],
        "tensions": [
            {
                "priority": at,
                "first_persona": tension.first,
                "second_persona": tension.second,
                "state": tension.state,
                "meaning": tension.meaning,
            }
            for at, tension in enumerate(result.tensions, 1)
        ],
        "feed_reads": [
            state.model_dump() | {"position": at} for at, state in enumerate(subject.feeds, 1)
        ],
        "judge_runs": [
            run.model_dump(exclude={"call", "support"})
            | run.call.model_dump()
            | {
                "run": at,
                "conviction": run.support[run.verdict],
                "probabilities": run.support if run.sampling == "probability" else None,
            }
            for at, run in enumerate(result.judge_runs, 1)
        ],
    }
    keys = {"scan_id": result.scan_id, "subject_id": result.subject_id}
    line = {table: [keys | row for row in rows] for table, rows in tables.items()}
    return keys | {"snapshot": result.snapshot} | line
