"""Run a command until standard input closes, then end it and all that it started.

The system closes the pipe however the parent ends, which no signal handler can promise.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil

GRACE_SECONDS = 10


def main() -> int:
    child = psutil.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)
    done = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: done.set())

    def watch_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        done.set()

    threading.Thread(target=watch_parent, daemon=True).start()
    while not done.wait(0.2) and child.poll() is None:
        pass
    with contextlib.suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        child.terminate()
        child.wait(GRACE_SECONDS)
    # vLLM's workers outlive a crashed server, and would keep its GPU's memory.
    with contextlib.suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):
        os.killpg(child.pid, signal.SIGKILL) if sys.platform != "win32" else child.kill()
    return 0


if __name__ == "__main__":
    sys.exit(main())
