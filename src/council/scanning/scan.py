"""One scan: its subjects, its state, and where its results go."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from council.errors import CouncilError, OtherMethodError, listed
from council.feeds.stored import Pull
from council.hashing import digest
from council.history.database import HistoryHeldError, snapshot
from council.history.reviews import Reviews
from council.history.terms import Terms
from council.inference.cache import CacheScope
from council.inference.offsets import add_offsets, own_offsets_file
from council.judging.clauses import with_clauses
from council.judging.gates import reading_gate, why_unfit
from council.learning.fit import UNCHECKED
from council.learning.store import stored_fits
from council.runtime import Council
from council.scanning.checkpoint import Checkpoint
from council.scanning.fitted import FitInUse, LapsedFit, Methods
from council.scanning.intake import Intake
from council.scanning.job import ScanJob
from council.scanning.method import Method
from council.scanning.recorder import Recorder
from council.scanning.sink import BatchResult
from council.subjects.subject import Subject

if TYPE_CHECKING:
    from council.deliberation.results import DiscussionResult


class Scan:
    """A scan under way, and afterwards its results. It is the `ResultSink` that writes the history."""

    def __init__(self, job: ScanJob, pull: Pull | None, run_id: str | None) -> None:
        self.pack, self.options, self.runtime = job.pack, job.options, job.runtime
        self.progress = job.runtime.progress
        self.pull = pull
        self.dataset = job.dataset_of(pull)
        self.kept = self.dataset.cells(job.keep)
        """Of each row, the cells that the output is to carry."""
        self.checkpoint = self._open_checkpoint()
        job.stack.callback(self.checkpoint.close)
        self.intake = Intake(job, self.dataset, self.checkpoint)
        self.id = self.checkpoint.scan_id
        self.scope = CacheScope(self.id, self.checkpoint.state.fresh)
        row: dict[str, Any] = {
            "pack": self.pack.name,
            "pack_hash": self.pack.hash,
            "input": self.dataset.name,
            "source": self.options.universe_name if self.options.is_set else self.dataset.name,
            "nightly": job.nightly,
            "terms": Terms.of(self.pack).model_dump(mode="json", exclude_defaults=True),
        }
        row |= _columns_of(self.checkpoint.state.method)
        row |= {"subjects": self.dataset.count, "prefect_run_id": run_id}
        self.recorder = Recorder(self.runtime.settings.home, self.checkpoint, row)
        self.discussions: list[DiscussionResult] = []
        self.reviews = self._read_reviews()
        self._method: Method | None = None
        self._fit: FitInUse | LapsedFit | None = None
        self._turn = threading.Lock()

    @property
    def notice(self) -> str:
        """What stands behind its convictions."""
        return self._fit.notice if self._fit else UNCHECKED

    @property
    def may_be_fitted(self) -> bool:
        """Before its method is known."""
        fits = stored_fits(self.runtime.settings.home) if self.options.fit else ()
        return any(fit.pack == self.pack.name and fit.has_predictor for fit in fits)

    def council(self) -> Council:
        """Its models are probed if a subject needs them, or a resumed scan must be held to them."""
        unfinished = map(self.subject, self.unfinished())
        return self.runtime.council(
            self.pack,
            self.scope,
            explain=self.options.explain,
            deadline=self.options.deadline,
            fitted=self.may_be_fitted,
            probe=bool(self.checkpoint.state.method or self.options.reach)
            or not all(why_unfit(self.pack, subject) for subject in unfinished),
        )

    def subject(self, position: int) -> Subject:
        return self.intake.subject(position)

    def unfinished(self) -> list[int]:
        """The positions of subjects with no result, or an incomplete one."""
        statuses, positions = self.checkpoint.statuses(), range(1, self.dataset.count + 1)
        return [at for at in positions if statuses.get(at, "incomplete") == "incomplete"]

    def record(self, batch: BatchResult) -> None:
        """The fit, then the history."""
        with self._turn:
            if batch.offsets and not self._method:
                # The first worker's are kept, so that from the next scan on all have the same.
                add_offsets(own_offsets_file(self.pack, self.runtime.settings.home), batch.offsets)
            if batch.method:
                self.settle(batch.method, from_a_batch=True)
            fit = self._fit
        results = fit.apply(batch.results, self.subject) if fit else batch.results
        gated = {at: reading_gate(self.pack, one) for at, one in results.items()}
        for at, one in gated.items():
            if any(persona.clauses for persona in one.personas):
                gated[at] = with_clauses(self.pack, self.subject(at), one)
            if self.reviews:
                review = self.reviews.latest(one.subject_id, self.subject(at).fields)
                gated[at].review = review["verdict"] if review else None
        self.recorder.record(gated, batch.spent)

    def settle(self, method: Method, from_a_batch: bool = False) -> None:
        """Every subject of a scan is judged by one method, however often it is resumed.

        Only the form of a model's replies may change under way. The scan is then filed as a mix.
        """
        begun = self.checkpoint.state.method
        if begun and "prompts" not in begun:
            raise OtherMethodError(
                f"Scan {self.id} was begun by an earlier release, with other prompts. Its results "
                "are kept. Leave --resume out to start a new scan."
            )
        earlier = Method(**begun) if begun else method
        forms = sorted({*earlier.forms, *method.forms})
        fell_back = earlier.forms != method.forms
        same = {
            name: getattr(earlier, name) == getattr(method, name)
            for name in ("prompts", "models", "samples", "explained", "seed", "sampling")
        }
        # Workers may keep the same weights under different paths.
        served_alike = from_a_batch or earlier.serving == method.serving
        blind = not all((*earlier.fingerprints.values(), *method.fingerprints.values()))
        same["weights"] = served_alike and (fell_back or blind or earlier.answers_like(method))
        # Workers that measure the same weights at once differ a little in what they find.
        same["offsets"] = fell_back or from_a_batch or earlier.offsets == method.offsets
        self._require_same(same)
        if self._method and self._method.forms == forms:
            return
        settled = earlier.model_copy(update={"forms": forms, "offsets": method.offsets})
        methods = Methods(self.runtime.settings.home)
        key = methods.key_of(settled)
        fit = methods.fit_for(key, self.pack, self.runtime.settings) if self.options.fit else None
        name = fit.fit.name if isinstance(fit, FitInUse) else None
        used = {"calibration": name, "fit": self.options.fit, "investigate": self.options.reach}
        if earlier.forms == forms:
            self._require_same({name: begun.get(name, now) == now for name, now in used.items()})
        self._method, self._fit = settled, fit
        self.checkpoint.state.method = settled.model_dump() | used | {"method": key}
        self.checkpoint.save()
        self.recorder.row |= _columns_of(self.checkpoint.state.method)
        self.progress.note(f"Scan {self.id}, with {', '.join(settled.serving)}")
        (self.progress.warn if isinstance(fit, LapsedFit) else self.progress.note)(self.notice)
        if isinstance(fit, FitInUse) and (
            lacking := (fit.fit.fields or {}).keys() - self.dataset.fields
        ):
            self.progress.warn(
                f"The fit learnt from {listed(sorted(lacking))}, for which this input has no column. "
                "Its figures and promises hold only for input like its own."
            )

    def _require_same(self, same: dict[str, bool]) -> None:
        if changed := [name for name, is_same in same.items() if not is_same]:
            raise OtherMethodError(
                f"Scan {self.id} was begun with other settings ({', '.join(changed)}). Give it, and "
                "every worker, the same ones, or leave --resume out to start a new scan."
            )

    def _read_reviews(self) -> Reviews | None:
        """None if the pack has none."""
        try:
            with snapshot(self.runtime.settings.home) as database:
                reviews = Reviews(database, self.pack.name)
        except HistoryHeldError:
            self.progress.note(
                "Another program holds the history, so this output shows no reviews."
            )
            return None
        return reviews if reviews.standing else None

    def _open_checkpoint(self) -> Checkpoint:
        key = digest(self.pack.hash, self.dataset.fingerprint)[:16]
        home = self.runtime.settings.home
        checkpoint = Checkpoint.latest(home, key) if self.options.resume else None
        if checkpoint:
            self.progress.note(f"Resuming scan {checkpoint.scan_id}.")
        elif self.options.resume:
            self.progress.note("There is no scan of this input and pack to resume. Starting one.")
        checkpoint = checkpoint or Checkpoint.start(home, key)
        checkpoint.state.fresh |= self.options.fresh
        checkpoint.forget_older_scans()
        return checkpoint


def _columns_of(method: dict[str, Any]) -> dict[str, Any]:
    """What the view `scans` says of a method."""
    shown = ("models", "offsets", "method", "calibration", "samples", "explained", "seed")
    return {name: method[name] for name in shown if name in method}


@contextmanager
def open_scan(job: ScanJob, pull: Pull | None, run_id: str | None) -> Iterator[Scan]:
    """Begin or resume the job's scan. However the block ends, the history says how."""
    scan = Scan(job, pull, run_id)
    try:
        if job.options.resume and (restored := scan.recorder.restore()):
            scan.progress.note(f"Restored {restored:,} results that the history had lost.")
        yield scan
        scan.recorder.end(None, job.runtime.take_spent())
    except BaseException as error:
        job.runtime.loop.stop()
        # A resume that was refused has changed nothing, and a full disk must not hide the first error.
        if isinstance(error, OtherMethodError) and not scan.recorder.has_written:
            raise
        with suppress(CouncilError):
            stopper = type(error).__name__ if isinstance(error, Exception) else "a cancellation"
            cause = str(error) if isinstance(error, CouncilError) else f"Stopped by {stopper}."
            scan.recorder.end(cause, job.runtime.take_spent())
        error.add_note(
            f"Finished work is kept. Run it again with --resume to finish scan {scan.id}."
        )
        raise
