"""What the council concludes about a subject."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from council.inference.asks import Call
from council.packs.spec import PairState
from council.panel.results import PersonaResult
from council.settings import Sampling

Status = Literal["decided", "no_decision", "judge_uncertain", "incomplete", "rejected"]


class Tension(BaseModel):
    first: str
    second: str
    state: PairState
    meaning: str


class JudgeRun(BaseModel):
    verdict: str
    """One of the pack's, or `no_decision`."""
    support: dict[str, float]
    """Each verdict's probability or, with classic sampling, the conviction stated for its own."""
    sampling: Sampling
    persona_order: list[str]
    rationale: str | None = None
    call: Call


class Outcome(BaseModel):
    status: Status
    verdict: str | None = None
    conviction: float | None = None
    action: str | None = None
    p_favourable: float | None = None
    reason: str | None = None
    rationale: str | None = None
    judge_verdict: str | None = None
    """What the judge's runs agreed on, before any calibration. So are the next two."""
    judge_conviction: float | None = None
    judge_favourable: bool | None = None


class Result(Outcome):
    scan_id: str
    subject_id: str
    as_of: datetime
    snapshot: int = 1
    """Counts the scan's verdicts on this subject, where the input has it on several dates."""
    personas: list[PersonaResult] = []
    tensions: list[Tension] = []
    judge_runs: list[JudgeRun] = []

    def summary(self) -> dict[str, Any]:
        """The columns that a scan prints."""
        own = (name for name in Outcome.model_fields if not name.startswith("judge_"))
        columns = ("subject_id", *own, "as_of", "scan_id")
        return {column: getattr(self, column) for column in columns}
