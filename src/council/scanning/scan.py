"""One scan: its steps, and the resources that they share."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import Field

from council.errors import ConfigError, CouncilError
from council.hashing import digest
from council.history.database import require_writable
from council.inference.answers import AnswerStore
from council.inference.client import Client
from council.inference.loop import IoLoop
from council.inference.seating import open_models
from council.judging.fit import latest_fit
from council.packs.loading import load_pack
from council.progress import Progress
from council.scanning.batches import run_in_batches
from council.scanning.ledger import Ledger
from council.scanning.recorder import Recorder
from council.scanning.sitting import Case, Council
from council.settings import Settings
from council.subjects.source import Input, ReadOptions, Source

_CHECKED_AT_ONCE = 10_000


class ScanOptions(ReadOptions, frozen=True):
    explain: bool = Field(True, description="Write findings and a rationale")
    fresh: bool = Field(False, description="Reuse no other scan's answers")
    resume: bool = Field(False, description="Continue the latest scan of this input and pack")


class Scan:
    """Use `open_scan`. The steps are load, check, and for each batch consult, gate, judge, store."""

    def __init__(
        self,
        data: "Input | None",
        pack: str | Path,
        options: ScanOptions,
        settings: Settings,
        progress: Progress,
        stack: ExitStack,
        on_input_read: Callable[[], None],
    ) -> None:
        self.pack = load_pack(pack)
        self.source = Source(data, self.pack, options, stack)
        for note in self.source.notes() if data is not None else ["Judging the pack's examples."]:
            progress.note(note)
        require_writable(settings.home)
        on_input_read()
        self._progress = progress
        self._loop = IoLoop()
        models = open_models(self.pack, settings, progress, self._loop, stack)
        names = {role: model.name for role, model in models.items()}
        offsets = [model.offsets for model in models.values()]
        samples = settings.samples or self.pack.samples
        method: dict[str, object] = {
            "models": names,
            "offsets": digest(offsets)[:16] if any(offsets) else None,
            "samples": samples,
            "explained": options.explain,
            "seed": settings.seed,
        }
        # What a calibration holds for. The seed is left out: it should not matter.
        key = digest(self.pack.hash, method | {"seed": None}, settings.sampling or "probability")[
            :12
        ]
        fit = latest_fit(settings.home, key)
        method["calibration"] = fit and fit.name
        self.ledger = self._open_ledger(settings, options, method | {"sampling": settings.sampling})
        stack.callback(self.ledger.close)
        self.id = self.ledger.scan_id
        state = self.ledger.state
        answers = AnswerStore(settings.home, self.id, state.fresh, settings.answer_store_mb)
        stack.callback(answers.close)
        stack.callback(self.stop)
        client = Client(answers, settings.seed, settings.sampling, Counter(state.spent))
        self._council = Council(
            self.pack, models, client, samples, options.explain, self._advance, fit
        )
        described = {"pack": self.pack.name, "pack_hash": self.pack.hash, "input": self.source.name}
        row = described | method | {"method": key, "subjects": self.source.count}
        self.recorder = Recorder(settings.home, self.ledger, client.spent, row)
        self._batches: dict[int, list[Case]] = {}
        self._done = self._to_do = 0.0
        self._counting = threading.Lock()
        answers.trim()
        untuned = dict.fromkeys(model.name for model in models.values() if not model.offsets)
        if untuned and settings.sampling != "classic":
            progress.note(f"No offsets for {', '.join(untuned)}: see `council packs tune`.")
        if fit:
            progress.note(
                f"Conviction is calibrated, by version {fit.version} of {fit.fitted_at:%Y-%m-%d}."
            )
        progress.note(f"Scan {self.id}, with {', '.join(dict.fromkeys(names.values()))}")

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
            causes = find_rejections(map(self.ledger.subject, chunk), self.pack)
            self.ledger.reject({chunk[row]: cause for row, cause in causes.items()})
            rejected += len(causes)
        self.ledger.state.checked = True
        self.ledger.save()
        return rejected

    def each_batch(self, work: Callable[[int], object]) -> None:
        """Call `work` with the number of each batch of unfinished subjects, several at once."""
        unfinished = self.ledger.unfinished()
        self._to_do = len(unfinished)
        self._advance(0)

        def run(number: int, positions: Sequence[int]) -> None:
            self._batches[number] = [Case(at, self.ledger.subject(at)) for at in positions]
            work(number)

        run_in_batches(unfinished, set(self._council.models.values()), run, self.stop)

    def consult(self, persona_id: str, batch: int) -> list[str]:
        return self._loop.run(self._council.consult(persona_id, self._batches[batch]))

    def hear(self, batch: int) -> None:
        self._loop.run(self._council.hear(self._batches[batch]))

    def gate(self, batch: int) -> int:
        """Returns how many subjects may go to the judge."""
        return len(self._council.gate(self._batches[batch]))

    def judge(self, batch: int) -> list[str]:
        return self._loop.run(self._council.judge(self._batches[batch]))

    def store(self, batch: int) -> None:
        self.recorder.record(self._batches.pop(batch))

    def finish(self) -> None:
        self.recorder.end(error=None)

    def stop(self) -> None:
        """End the model calls under way. The steps that wait for them raise ScanStoppedError."""
        self._loop.stop()

    def _advance(self, subjects: float) -> None:
        with self._counting:
            self._done += subjects
            self._progress.step("Judging", self._done, self._to_do)

    def _open_ledger(
        self, settings: Settings, options: ScanOptions, method: dict[str, object]
    ) -> Ledger:
        key = digest(self.pack.hash, self.source.fingerprint)[:16]
        ledger = Ledger.latest(settings.home, key) if options.resume else None
        if ledger and ledger.state.method:
            if changed := [name for name in method if method[name] != ledger.state.method[name]]:
                ledger.close()
                raise ConfigError(
                    f"Scan {ledger.scan_id} was begun with other settings ({', '.join(changed)}). "
                    "Resume it with the same ones, or leave --resume out to start a new scan."
                )
            self._progress.note(f"Resuming scan {ledger.scan_id}.")
        elif options.resume:
            self._progress.note("There is no scan of this input and pack to resume. Starting one.")
        ledger = ledger or Ledger.start(settings.home, key)
        ledger.state.method = method
        ledger.state.fresh |= options.fresh
        ledger.save()
        ledger.forget_older_scans()
        return ledger


@contextmanager
def open_scan(
    data: "Input | None",
    pack: str | Path,
    options: ScanOptions,
    settings: Settings,
    progress: Progress,
    on_input_read: Callable[[], None] = lambda: None,
) -> Iterator[Scan]:
    """Read the pack and the input, and reach the models. However it ends, the history says how.

    `on_input_read` lets the caller start its own slow work while an engine starts.
    """
    with ExitStack() as stack:
        scan = Scan(data, pack, options, settings, progress, stack, on_input_read)
        try:
            yield scan
        except BaseException as error:
            if scan.recorder.row.get("finished_at"):
                raise  # Trouble with printing the results is not the scan's.
            scan.stop()
            known = isinstance(error, CouncilError)
            with suppress(CouncilError):  # A full disk must not hide the first error.
                scan.recorder.end(str(error) if known else f"Stopped by {type(error).__name__}.")
            error.add_note(
                f"Finished work is kept. Run it again with --resume to finish scan {scan.id}."
            )
            raise
