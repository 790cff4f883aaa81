"""Child processes that never outlive council, even when it is killed outright."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import psutil

from council.errors import EngineError
from council.files import private_folder, storing

_MOST_LOG_BYTES = 20_000_000


def usable_cores() -> int:
    """Physical ones: a second thread on a core only slows a model."""
    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else sys.maxsize
    return min(psutil.cpu_count(logical=False) or 1, allowed)


class Child:
    """Runs a command under a tether, in a session of its own, so that Ctrl-C does not reach it."""

    def __init__(self, command: Sequence[str], log: Path, env: Mapping[str, str]) -> None:
        self.log = log
        private_folder(log.parent)
        with storing(log):
            if log.exists() and log.stat().st_size > _MOST_LOG_BYTES:
                log.replace(log.with_suffix(".old"))
            with log.open("ab") as output:
                self._log_start = output.tell()
                self._tether = subprocess.Popen(
                    [sys.executable, "-P", str(Path(__file__).with_name("_tether.py")), *command],
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **env},
                    start_new_session=True,
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._tether.poll() is None

    def wait_until(self, ready: Callable[[], bool], seconds: float, what: str, fix: str) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                state = f"was not ready in {seconds:.0f} s" if self.running else "did not start"
                raise EngineError(f"{what} {state}: {self.last_words()} {fix} Its log: {self.log}")
            time.sleep(0.1)

    def recent_output(self) -> str:
        with self.log.open("rb") as log:
            log.seek(max(self._log_start, self.log.stat().st_size - 200_000))
            return log.read().decode(errors="replace")

    def last_words(self) -> str:
        lines = self.recent_output().strip().splitlines()
        errors = [line for line in lines if "error" in line.lower() and "above" not in line]
        return (errors or lines or ["it wrote nothing"])[-1].strip()[-400:].rstrip(".") + "."

    def ask_to_stop(self) -> None:
        if self._tether.stdin:
            self._tether.stdin.close()

    def stop(self) -> None:
        self.ask_to_stop()
        self._tether.wait()
