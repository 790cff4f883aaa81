"""What the council concludes about a subject."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from council.inference.requests import Call
from council.packs.spec import PairState
from council.panel.results import Passage, PersonaResult
from council.settings import Sampling
from council.subjects.subject import Step, Subject

Status = Literal["decided", "no_decision", "judge_uncertain", "incomplete", "rejected"]
CLAUSE_COLUMNS = ("subject_id", "page", "section", "persona_id", "score", "text")
_PRINTED = (
    *("subject_id", "status", "verdict", "conviction", "action", "p_favourable"),
    *("reason", "rationale", "as_of", "scan_id"),
)


class Tension(BaseModel):
    """How two opposed personas stand on one subject."""

    first: str
    second: str
    state: PairState
    meaning: str


class JudgeRun(BaseModel):
    """One of the judge's readings of a panel."""

    verdict: str
    """One of the pack's, or `no_decision`."""
    support: dict[str, float]
    """Each verdict's probability or, with classic sampling, the conviction stated for its own."""
    sampling: Sampling
    persona_order: list[str]
    rationale: str | None = None
    call: Call


class Influence(BaseModel):
    """How far one source moved a fitted verdict from that of an average subject."""

    source: str
    log_odds: float
    """Above 0 is for the subject."""
    words: list[str] = []


class NearCase(BaseModel):
    """A labelled subject that resembles the one judged."""

    subject_id: str
    label: str
    favourable: bool
    similarity: float
    excerpt: str


class Weighing(BaseModel):
    """What a fit did to the judge's decision."""

    judge_status: Status
    judge_p_favourable: float | None
    moved_by: list[Influence]
    nearest: list[NearCase]


class Clause(Passage):
    """A clause of a document that a persona found against."""

    field: str
    persona_id: str
    score: float


class Decision(BaseModel):
    """A verdict, or the reason why there is none."""

    status: Status
    verdict: str | None = None
    conviction: float | None = None
    action: str | None = None
    p_favourable: float | None = None
    reason: str | None = None
    rationale: str | None = None
    judge_verdict: str | None = None
    """What the judge's runs agreed on, before any fit. So are the next two."""
    judge_conviction: float | None = None
    judge_favourable: bool | None = None
    fit: Weighing | None = None
    hostile: bool = False
    """Its text works on its judges, so nothing may clear it but a person."""
    retryable: bool = False
    """It is incomplete for a cause that another attempt may mend."""
    out_of_time: bool = False
    """It is incomplete because the finish-by time came."""


class Result(Decision):
    """A subject's decision, with the panel and the judge's runs behind it."""

    scan_id: str
    subject_id: str
    as_of: datetime
    snapshot: int = 1
    """Counts the scan's verdicts on this subject, where the input has it on several dates."""
    unread: str | None = None
    """What of its documents could not be read."""
    share_read: float | None = None
    """Of a document that was searched, the share of its text that any persona read."""
    clauses: list[Clause] | None = None
    """Of such a document, those that were flagged."""
    first_pass: str | None = None
    """If it was investigated, its verdict or status before that."""
    steps: list[Step] = []
    review: str | None = None
    """The verdict that a person gave this subject, while its data were the same."""
    personas: list[PersonaResult] = []
    tensions: list[Tension] = []
    judge_runs: list[JudgeRun] = []

    def summary(
        self, kept: Mapping[str, object] = {}, more: Mapping[str, object] = {}
    ) -> dict[str, Any]:
        """The columns that a scan prints, then `more`, then those that are `kept` from the input."""
        columns = {column: getattr(self, column) for column in _PRINTED} | dict(more)
        for name, cell in kept.items():
            while name in columns:
                name = f"input_{name}"
            columns[name] = cell
        return columns

    def clause_rows(self) -> list[dict[str, Any]]:
        """One for each flagged clause, with `CLAUSE_COLUMNS`."""
        own = ({"subject_id": self.subject_id, **dict(one)} for one in self.clauses or ())
        return [{column: row[column] for column in CLAUSE_COLUMNS} for row in own]

    @property
    def cause(self) -> str | None:
        return self.reason


def result_for(
    scan_id: str,
    subject: Subject,
    decision: Decision,
    personas: Iterable[PersonaResult] = (),
    tensions: Sequence[Tension] = (),
    runs: Sequence[JudgeRun] = (),
) -> Result:
    return Result(
        **dict(decision),
        scan_id=scan_id,
        subject_id=subject.id,
        as_of=subject.as_of,
        snapshot=subject.snapshot,
        unread=subject.unread,
        steps=subject.steps,
        personas=list(personas),
        tensions=list(tensions),
        judge_runs=list(runs),
    )
