"""A scan that is ready to run: everything that can be checked without judging has been."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from council.errors import InputError
from council.feeds.stored import Pull, latest_pull, stored_pull
from council.history.database import require_writable
from council.inference.loop import EventLoopThread
from council.inference.model import Model
from council.investigation.tool import Reach
from council.packs.loading import load_pack
from council.packs.spec import Pack
from council.progress import Progress
from council.runtime import Runtime, open_runtime
from council.scanning.options import ScanOptions
from council.settings import Settings
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.sources import Input

if TYPE_CHECKING:
    from council.feeds.pull import PullPlan
    from council.investigation.toolbox import Toolbox


@dataclass(frozen=True, eq=False)
class ScanJob:
    """It has either a `dataset`, or the `plan` of a pull that will give one."""

    pack: Pack
    options: ScanOptions
    runtime: Runtime
    stack: ExitStack
    """Keeps the input and the checkpoint open, so that results can be read after the scan."""
    dataset: Dataset | None
    plan: "PullPlan | None"
    stored_pull: Pull | None
    keep: Sequence[str]
    """The input's columns that the output is to carry."""
    toolbox: "Toolbox | None"
    nightly: bool = False
    """Its changes are those since the night before, whatever was scanned in between."""

    def pull_feeds(self) -> Pull:
        assert self.plan is not None
        home, options = self.runtime.settings.home, self.options
        earlier = latest_pull(options, self.pack, home) if options.resume else None
        return earlier or self.plan.pull(self.runtime.loop, options.deadline)

    def dataset_of(self, pull: Pull | None) -> Dataset:
        if self.dataset:
            return self.dataset
        assert pull is not None
        return _read_pull(pull, self.pack, self.options, self.runtime.progress, self.stack)


@contextmanager
def prepare_scan(
    data: "Input | None",
    pack: str | Path,
    options: ScanOptions,
    settings: Settings,
    progress: Progress,
    *,
    shards: int = 1,
    keep: Sequence[str] = (),
    models: Sequence[Model] | None = None,
    loop: EventLoopThread | None = None,
    on_input_read: Callable[[], None] = lambda: None,
) -> Iterator[ScanJob]:
    """Read the pack and the input, then reach the models.

    `on_input_read` lets the caller start its own slow work while an engine starts.
    """
    with ExitStack() as stack:
        loaded, dataset, plan = load_pack(pack), None, None
        pull = stored_pull(Path(data)) if isinstance(data, str | Path) else None
        if options.is_set:
            from council.feeds.pull import PullPlan  # A scan of a file never needs the feeds' code.

            if data is not None:
                raise InputError(
                    f"Give either an input or the {options.universe_name} assets, and not both."
                )
            plan = PullPlan(options, loaded, options, settings, progress)
        elif options.join:
            raise InputError(
                "--join adds columns to a pull. Give --watchlist, --top or --trending, or put "
                "the columns into the input itself."
            )
        elif pull:
            dataset = _read_pull(pull, loaded, options, progress, stack)
        else:
            dataset = Dataset(data, loaded, options, stack)
            for note in dataset.notes() if data is not None else ["Judging the pack's examples."]:
                progress.note(note)
        if dataset:
            dataset.require_columns(keep)
        require_writable(settings.home)
        on_input_read()
        if shards > 1 and not options.escalate:
            models = []  # Only the workers need any.
        runtime = stack.enter_context(open_runtime(settings, progress, models, loop))
        toolbox = stack.enter_context(
            open_toolbox(loaded, runtime, options.reach if shards == 1 else None)
        )
        yield ScanJob(loaded, options, runtime, stack, dataset, plan, pull, keep, toolbox)


def open_toolbox(
    pack: Pack, runtime: Runtime, reach: Reach | None
) -> AbstractContextManager["Toolbox | None"]:
    if not reach:
        return nullcontext()
    from council.investigation.toolbox import Toolbox  # Most scans never need the tools' code.

    return closing(Toolbox(pack, runtime, reach))


def _read_pull(
    pull: Pull, pack: Pack, options: ScanOptions, progress: Progress, stack: ExitStack
) -> Dataset:
    pull.require_sound()
    progress.note(f"Judging the pull {pull.file}")
    return Dataset(pull.file, pack, ReadOptions(limit=options.limit), stack)
