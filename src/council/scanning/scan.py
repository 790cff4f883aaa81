"""One scan: its input, its state, and where its results go."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from council.deliberation.document import Document
from council.errors import ConfigError, CouncilError, InputError
from council.feeds.pull import Pull, latest_pull, pull_feeds, stored_pull
from council.hashing import digest
from council.history.database import require_writable
from council.inference.offsets import offsets_for
from council.judging.fit import Fit
from council.packs.loading import load_pack
from council.progress import Progress
from council.scanning.fitted import LapsedFit, Methods
from council.scanning.hearing import UNREACHED, Heard, Hearing
from council.scanning.ledger import Ledger
from council.scanning.method import Method
from council.scanning.options import ScanOptions
from council.scanning.recorder import Recorder
from council.settings import Settings
from council.subjects.source import Input, ReadOptions, Source
from council.subjects.subject import Subject

_CHECKED_AT_ONCE = 10_000


def pull_for(
    data: "Input | None",
    pack: str | Path,
    options: ScanOptions,
    settings: Settings,
    progress: Progress,
) -> Pull | None:
    """The pull that the options ask for, or the stored one that `data` names."""
    if not options.is_set:
        return (
            stored_pull(Path(data))
            if str(data).endswith(".jsonl") and isinstance(data, str | Path)
            else None
        )
    if data is not None:
        raise InputError(
            f"Give either an input or the {options.universe_name} assets, and not both."
        )
    loaded = load_pack(pack)
    earlier = latest_pull(options, loaded, settings.home) if options.resume else None
    return earlier or pull_feeds(options, loaded, options, settings, progress, options.deadline)


class Scan:
    """Use `open_scan`. The steps are load, check, the hearing of what is unfinished, and finish."""

    def __init__(
        self,
        data: "Input | Pull | None",
        pack: str | Path,
        options: ScanOptions,
        settings: Settings,
        progress: Progress,
        stack: ExitStack,
    ) -> None:
        self.pack = load_pack(pack)
        self.options = options
        self.settings = settings
        self.progress = progress
        self.deadline = options.deadline
        self.unreached = 0
        self.discussions: list[Document] = []
        self.pull = data if isinstance(data, Pull) else None
        self._stack = stack
        self._fit: Fit | LapsedFit | None = None
        self._method: Method | None = None
        if isinstance(data, Pull):
            data.require_sound()
            self.source = Source(data.file, self.pack, ReadOptions(limit=options.limit), stack)
            progress.note(f"Judging the pull {data.file}")
        else:
            self.source = Source(data, self.pack, options, stack)
            for note in (
                self.source.notes() if data is not None else ["Judging the pack's examples."]
            ):
                progress.note(note)
        require_writable(settings.home)

    @cached_property
    def hearing(self) -> Hearing:
        """On this machine's models. A scan in shards needs none."""
        offsets, explain = offsets_for(self.pack, self.settings.home), self.options.explain
        return Hearing(self.pack, offsets, explain, self.settings, self.progress, self._stack)

    def begin(self, sharded: bool) -> None:
        self._sharded = sharded
        hearing = None if sharded else self.hearing
        self.ledger = self._open_ledger()
        self.id, self.fresh = self.ledger.scan_id, self.ledger.state.fresh
        self.spent = Counter(self.ledger.state.spent)
        row = {"pack": self.pack.name, "pack_hash": self.pack.hash, "input": self.source.name}
        self.recorder = Recorder(self.settings.home, self.ledger, self.spent, row)
        self.recorder.row["subjects"] = self.source.count
        self.recorder.row |= _columns_of(self.ledger.state.method)
        if hearing:
            hearing.take_up(self)
            if self.ledger.state.method:  # A resume that must be refused changes nothing.
                hearing.identify()
        if self.options.resume and (restored := self.recorder.restore()):
            self.progress.note(f"Restored {restored:,} results that the history had lost.")

    def settle(self, method: Method) -> None:
        """Every subject of a scan is judged by one method, however often it is resumed.

        Only the form of a model's replies may change under way. The scan is then filed as a mix.
        """
        begun = self.ledger.state.method
        earlier = Method(**method.model_dump() | begun)
        forms = sorted({*earlier.forms, *method.forms})
        fell_back = earlier.forms != method.forms
        same = {
            name: getattr(earlier, name) == getattr(method, name)
            for name in ("prompts", "models", "samples", "explained", "seed", "sampling")
        }
        # Workers may keep the same weights under different paths.
        served_alike = self._sharded or earlier.serving == method.serving
        blind = not all((*earlier.fingerprints.values(), *method.fingerprints.values()))
        same["weights"] = served_alike and (fell_back or blind or earlier.answers_like(method))
        same["offsets"] = fell_back or earlier.offsets == method.offsets
        self._require_same(same)
        if self._method and self._method.forms == forms:
            return
        settled = earlier.model_copy(update={"forms": forms, "offsets": method.offsets})
        methods = Methods(self.settings.home)
        key = methods.key_of(settled, self.pack)
        fit = methods.fit_for(key) if self.options.fit else None
        used = {"calibration": fit.name if isinstance(fit, Fit) else None, "fit": self.options.fit}
        if earlier.forms == forms:
            self._require_same({name: begun.get(name, now) == now for name, now in used.items()})
        self._method, self._fit = settled, fit
        self.ledger.state.method = settled.model_dump() | used | {"method": key}
        self.ledger.save()
        self.recorder.row |= _columns_of(self.ledger.state.method)
        self.progress.note(f"Scan {self.id}, with {', '.join(settled.serving)}")
        if isinstance(fit, LapsedFit):
            self.progress.warn(fit.notice)
        elif fit:
            self.progress.note(fit.notice)

    def _require_same(self, same: dict[str, bool]) -> None:
        if changed := [name for name, is_same in same.items() if not is_same]:
            raise ConfigError(
                f"Scan {self.id} was begun with other settings ({', '.join(changed)}). Give it, and "
                "every worker, the same ones, or leave --resume out to start a new scan."
            )

    def load(self) -> int:
        if not self.ledger.state.loaded:
            self.ledger.add_subjects(self.source.subjects(self.ledger.state.started_at))
        return self.source.count

    def check(self) -> int:
        """Mark the rows that fail the pack's data checks, and return how many do."""
        if self.ledger.state.checked:
            return self.recorder.counts["rejected"]
        from council.subjects.checks import find_rejections  # It takes seconds to import.

        rejected = 0
        positions = range(1, self.source.count + 1)
        for start in range(0, len(positions), _CHECKED_AT_ONCE):
            chunk = positions[start : start + _CHECKED_AT_ONCE]
            causes = find_rejections(
                map(self.ledger.subject, chunk), self.pack, self.settings.max_subject_characters
            )
            self.ledger.reject({chunk[row]: cause for row, cause in causes.items()})
            rejected += len(causes)
        self.ledger.state.checked = True
        self.ledger.save()
        return rejected

    def subject(self, position: int) -> Subject:
        return self.ledger.subject(position)

    def record(self, heard: list[Heard]) -> None:
        if fit := self._fit:
            heard = [one._replace(result=fit.apply(one.result, self.pack)) for one in heard]
        self.recorder.record(heard)

    def finish(self) -> None:
        self.unreached = self.ledger.count_with_reason(UNREACHED.reason)
        self.recorder.end(error=None)

    def _open_ledger(self) -> Ledger:
        key, home = digest(self.pack.hash, self.source.fingerprint)[:16], self.settings.home
        ledger = Ledger.latest(home, key) if self.options.resume else None
        if ledger:
            self.progress.note(f"Resuming scan {ledger.scan_id}.")
        elif self.options.resume:
            self.progress.note("There is no scan of this input and pack to resume. Starting one.")
        ledger = ledger or Ledger.start(home, key)
        self._stack.callback(ledger.close)
        ledger.state.fresh |= self.options.fresh
        ledger.save()
        ledger.forget_older_scans()
        return ledger


def _columns_of(method: dict[str, Any]) -> dict[str, Any]:
    """What the view `scans` says of a method."""
    shown = ("models", "offsets", "method", "calibration", "samples", "explained", "seed")
    return {name: method[name] for name in shown if name in method}


@contextmanager
def open_scan(
    data: "Input | Pull | None",
    pack: str | Path,
    options: ScanOptions,
    settings: Settings,
    progress: Progress,
    on_input_read: Callable[[], None] = lambda: None,
    sharded: bool = False,
) -> Iterator[Scan]:
    """Read the pack and the input, and reach the models. However it ends, the history says how.

    `on_input_read` lets the caller start its own slow work while an engine starts.
    """
    with ExitStack() as stack:
        scan = Scan(data, pack, options, settings, progress, stack)
        on_input_read()
        scan.begin(sharded)
        try:
            yield scan
        except BaseException as error:
            if scan.recorder.row.get("finished_at"):
                raise  # Trouble after the last verdict is not the scan's.
            if not sharded:
                scan.hearing.loop.stop()
            known = isinstance(error, CouncilError)
            with suppress(CouncilError):  # A full disk must not hide the first error.
                scan.recorder.end(str(error) if known else f"Stopped by {type(error).__name__}.")
            error.add_note(
                f"Finished work is kept. Run it again with --resume to finish scan {scan.id}."
            )
            raise
