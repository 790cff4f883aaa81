"""The scan that a flow run works on. Tasks find it here, so none of it goes to Prefect's server."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from council.scanning.scan import Scan

current_scan: ContextVar[Scan] = ContextVar("current_scan")


@contextmanager
def working_on(scan: Scan) -> Iterator[Scan]:
    token = current_scan.set(scan)
    try:
        yield scan
    finally:
        current_scan.reset(token)
