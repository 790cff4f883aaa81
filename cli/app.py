"""The `council` command."""

import io
import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType
from typing import Annotated

import typer
from council.cli import (
    backtest,
    calibration,
    deliberation,
    doctor,
    fits,
    history,
    nightly,
    outcomes,
    packs,
    pool,
    review,
    scan,
)
from council.cli.terminal import say, say_what_is_logged
from tqdm import tqdm

from council.errors import CouncilError
from council.interpreter import tuned_for_scanning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    # A rich traceback would print local variables, keys among them.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (scan.scan, history.show, history.sql, history.backup, doctor.doctor):
    app.command()(command)
for further in (
    nightly.nightly,
    nightly.password,
    nightly.pull,
    nightly.report,
    review.review,
    deliberation.deliberate,
):
    app.command()(further)
app.command("eval")(calibration.evaluate)
app.command()(fits.fit)
app.command()(backtest.backtest)
app.command()(calibration.calibrate)
app.command()(calibration.replay)
app.add_typer(fits.app, name="fits")
app.add_typer(outcomes.app, name="outcomes")
app.add_typer(packs.app, name="packs")
app.add_typer(pool.app, name="pool")


class Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Typer would swallow a KeyboardInterrupt, and its note on resuming."""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("council-verdicts"))
        raise typer.Exit


@app.callback()
def council(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Biased personas score each subject, and a judge commits to a verdict or abstains.

    Exit status: 0 done, 1 failed, 2 bad usage or input, 3 done with incomplete or rejected subjects.
    """


def main() -> None:
    # Libraries' progress bars would take a semaphore, which the exit below would report as leaked.
    tqdm.set_lock(threading.RLock())
    try:
        with tuned_for_scanning():
            _run()
    except SystemExit as ending:
        if "prefect" not in sys.modules:
            raise
        # All is stored and closed. Prefect's exit hooks would go on retrying a server that is gone.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(int(ending.code or 0))


def _run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    received: list[int] = []

    def interrupt(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C ends it at once.
        raise Interrupted

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    say_what_is_logged()
    try:
        app(prog_name="council")
    except CouncilError as error:
        say("\n".join([f"Error: {error}", *_notes(error)]), "red")
        sys.exit(error.exit_status)
    except Interrupted as stop:
        say(" ".join(["Stopped.", *_notes(stop)]), "yellow")
        sys.exit(128 + received[0])


def _notes(error: BaseException | None) -> list[str]:
    """Its own, or those of the error that it replaced on its way out through Prefect."""
    return (getattr(error, "__notes__", None) or _notes(error.__context__)) if error else []
