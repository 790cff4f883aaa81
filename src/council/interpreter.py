"""Python's own settings, for as long as a command or a flow runs. The Python calls leave them alone."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def tuned_for_scanning() -> Iterator[None]:
    threshold, interval = gc.get_threshold(), sys.getswitchinterval()
    # At its default, the garbage collector takes up to a third of the time.
    # Full collections must still come often: Prefect's finished runs hold each batch in a cycle.
    gc.set_threshold(100_000, 3, 3)
    # By default, the loop waits 5 ms after each socket call while another thread stores a batch.
    sys.setswitchinterval(0.0002)
    try:
        yield
    finally:
        gc.set_threshold(*threshold)
        sys.setswitchinterval(interval)
