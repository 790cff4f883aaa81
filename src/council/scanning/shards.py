"""A share of a scan, as it travels to a worker and as its results travel back."""

import threading
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

from council.inference.cache import CacheScope
from council.inference.offsets import Offsets, offsets_for
from council.investigation.tool import Reach
from council.judging.reference import Reference
from council.packs.spec import Pack
from council.scanning.method import Method
from council.scanning.scan import Scan
from council.scanning.sink import BatchResult
from council.subjects.subject import Subject


class ShardInput(BaseModel):
    """All that a worker needs, apart from its own endpoints."""

    scope: CacheScope
    pack: Pack
    offsets: Offsets
    references: list[Reference]
    explain: bool
    fitted: bool
    reach: Reach | None
    deadline: datetime | None
    settings: dict[str, Any]
    subjects: dict[int, Subject]

    @classmethod
    def of(cls, scan: Scan, positions: Sequence[int]) -> Self:
        settings = scan.runtime.settings
        return cls(
            scope=scan.scope,
            pack=scan.pack,
            offsets=offsets_for(scan.pack, settings.home),
            references=scan.runtime.references_of(scan.pack),
            explain=scan.options.explain,
            fitted=scan.may_be_fitted,
            reach=scan.options.reach,
            deadline=scan.options.deadline,
            settings=settings.model_dump(include={"sampling", "samples", "seed"}),
            subjects={position: scan.subject(position) for position in positions},
        )


class Shard:
    """A worker's `ResultSink`. It sends each batch on, and writes no history."""

    def __init__(self, given: ShardInput, send: Callable[[int, BatchResult], None]) -> None:
        self.sent = 0
        self._subjects = given.subjects
        self._send = send
        self._turn = threading.Lock()

    def subject(self, position: int) -> Subject:
        return self._subjects[position]

    def settle(self, method: Method) -> None:
        """The scan does that, with the method that each batch carries."""

    def record(self, batch: BatchResult) -> None:
        with self._turn:
            self._send(self.sent + 1, batch)
            self.sent += 1
