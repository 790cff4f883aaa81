"""What a persona concludes about a subject."""

from collections.abc import Sequence
from statistics import median
from typing import Literal

from pydantic import BaseModel, Field

from council.inference.requests import Call
from council.settings import Sampling


class Sample(BaseModel):
    """One score from one persona."""

    score: float
    call: Call
    question: str | None = None
    """The wording, with probability sampling."""
    probabilities: dict[str, float] = {}
    """Of its answers, with any offset removed."""
    part: int | None = None
    """Of a long text, the part (from 1) that stands for this sample."""


class Passage(BaseModel):
    """The place in a long text that a finding is about."""

    start: int
    end: int
    text: str
    page: int | None = None
    section: str | None = None

    @property
    def place(self) -> str:
        """Such as "page 3, section 7.2". It is empty where the text has neither."""
        parts = {"page": self.page, "section": self.section}
        return ", ".join(f"{name} {at}" for name, at in parts.items() if at)


class Finding(BaseModel):
    """The fact or passage that a persona's score rests on most."""

    text: str
    """The evidence, quoted by code, and then `why`."""
    fields: list[str]
    why: str | None = None
    """A few words of the model's own, which hold no figure."""
    problem: str | None = None
    """Why the data does not support it. The judge is then not shown it."""
    passage: Passage | None = None

    @property
    def supported(self) -> bool:
        return self.problem is None


class PersonaResult(BaseModel):
    """One persona's samples, consensus and findings for one subject."""

    persona_id: str
    title: str
    status: Literal["scored", "no_data", "failed"]
    saw: str = ""
    """Its slice, as it was worded for the model."""
    model: str | None = None
    sampling: Sampling | None = None
    parts: int = 1
    clauses: list[tuple[int, int, list[float]]] = Field(default_factory=list)
    """Of a document that it searched, where each clause that it read lies, and its samples."""
    unanswered: int = 0
    """Further clauses, on which its model gave no valid answer."""
    samples: list[Sample] = []
    median: float | None = None
    spread: float | None = None
    findings: list[Finding] = []
    reused: bool = False
    cause: str | None = None
    retryable: bool = False


def consensus(scores: Sequence[float]) -> tuple[float, float]:
    """The median and the spread."""
    return median(scores), max(scores) - min(scores)
