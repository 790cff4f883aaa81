"""A share of a scan, as it travels to a worker and as its results travel back."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

from council.inference.offsets import Offsets, offsets_for
from council.judging.results import Outcome, Result
from council.packs.spec import Pack
from council.scanning.hearing import Heard, heard
from council.scanning.method import Method
from council.scanning.scan import Scan
from council.scanning.sitting import Case
from council.subjects.subject import Subject


class Parcel(BaseModel):
    """All that a worker needs, apart from its own endpoints."""

    scan_id: str
    pack: Pack
    offsets: Offsets
    explain: bool
    fresh: bool
    deadline: datetime | None
    settings: dict[str, Any]
    subjects: dict[int, Subject]

    @classmethod
    def of(cls, scan: Scan, positions: Sequence[int]) -> Self:
        return cls(
            scan_id=scan.id,
            pack=scan.pack,
            offsets=offsets_for(scan.pack, scan.settings.home),
            explain=scan.options.explain,
            fresh=scan.fresh,
            deadline=scan.deadline,
            settings=scan.settings.model_dump(include={"sampling", "samples", "seed"}),
            subjects={position: scan.subject(position) for position in positions},
        )


class Delivery(BaseModel):
    """One finished batch."""

    method: Method | None
    """None if no subject of the shard needed a model."""
    spent: dict[str, int]
    results: dict[int, Result]

    def record_in(self, scan: Scan) -> None:
        if self.method:
            scan.settle(self.method)
        scan.spent.update(self.spent)
        scan.record([Heard(at, scan.subject(at), result) for at, result in self.results.items()])


class Shard:
    """A worker's docket. It sends each batch on, and writes no history."""

    def __init__(self, parcel: Parcel, send: Callable[[int, Delivery], None]) -> None:
        self.id, self.fresh, self.deadline = parcel.scan_id, parcel.fresh, parcel.deadline
        self.spent: Counter[str] = Counter()
        self.sent = 0
        self._subjects = parcel.subjects
        self._method: Method | None = None
        self._send = send
        self._reported: Counter[str] = Counter()
        self._turn = threading.Lock()

    def subject(self, position: int) -> Subject:
        return self._subjects[position]

    def settle(self, method: Method) -> None:
        self._method = method

    def record(self, heard: list[Heard]) -> None:
        with self._turn:
            spent = Counter(dict(self.spent))
            results = {one.position: one.result for one in heard}
            self._send(
                self.sent + 1,
                Delivery(method=self._method, spent=spent - self._reported, results=results),
            )
            self._reported, self.sent = spent, self.sent + 1


def record_unheard(scan: Scan, positions: Sequence[int], outcome: Outcome) -> None:
    scan.record(
        [heard(scan.id, scan.pack, Case(at, scan.subject(at)), outcome) for at in positions]
    )
