"""Where a batch's results go."""

from typing import Protocol

from pydantic import BaseModel

from council.inference.offsets import Offsets
from council.judging.results import Result
from council.scanning.method import Method
from council.subjects.subject import Subject


class BatchResult(BaseModel):
    """One finished batch. It is also what a shard's worker sends back."""

    number: int = 0
    results: dict[int, Result]
    method: Method | None = None
    """None if no subject needed a model."""
    offsets: Offsets = {}
    """Those that were measured for it."""
    spent: dict[str, int] = {}
    """Requests and tokens since the batch before."""


class ResultSink(Protocol):
    """Holds the subjects of a scan or of one shard, and takes their results."""

    def subject(self, position: int) -> Subject: ...

    def settle(self, method: Method) -> None:
        """Learn how the subjects will be judged, and raise if that cannot be."""

    def record(self, batch: BatchResult) -> None: ...
