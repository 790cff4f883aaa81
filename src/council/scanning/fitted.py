"""Which fit a scan uses. Once a pack has one, no verdict gets an action without one that holds."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import ValidationError

from council.errors import ConfigError, DamagedError, listed
from council.files import atomically, private_folder
from council.hashing import digest
from council.history.database import HistoryHeldError, snapshot
from council.judging.results import Decision, Result
from council.learning.clause_flags import flagged_by_fit
from council.learning.fit import Fit
from council.learning.statement import Statement
from council.learning.store import predictor_of, save_fit, stored_fits
from council.packs.spec import Pack
from council.scanning.method import Method
from council.settings import Settings
from council.subjects.subject import Subject

if TYPE_CHECKING:
    from council.learning.fitted_council import FittedCouncil
    from council.learning.predictor import Predictor

_Results = dict[int, Result]


class FitInUse:
    """A fit that holds for a scan, with its predictor if it has one."""

    def __init__(self, pack: Pack, fit: Fit, settings: Settings) -> None:
        self.fit, self.notice = fit, fit.notice
        self.council = _fitted_council(pack, fit, settings) if fit.has_predictor else None
        self._pack = pack

    def apply(self, results: _Results, subject_at: Callable[[int], Subject]) -> _Results:
        """A subject that the judge never saw stays as it is: a fit is no stand-in for a panel."""
        judged = {at: one for at, one in results.items() if one.judge_runs}
        if self.council:
            if self.council.predictor.clause_blend:
                for at in [
                    at for at, one in judged.items() if any(own.clauses for own in one.personas)
                ]:
                    results = results | {
                        at: flagged_by_fit(self.council, self._pack, subject_at(at), judged.pop(at))
                    }
            statements = list(map(Statement.of, judged.values()))
            decisions = self.council.decide(list(map(subject_at, judged)), statements)
            judged = dict(
                zip(judged, map(_overruled, judged.values(), decisions, strict=True), strict=True)
            )
        return results | {at: self.fit.apply(one, self._pack) for at, one in judged.items()}


class LapsedFit(NamedTuple):
    """Stands in for a fit that was made for another method."""

    notice: str

    def apply(self, results: _Results, subject_at: Callable[[int], Subject]) -> _Results:
        withheld = {"action": None, "reason": self.notice}
        return {
            at: one.model_copy(update=withheld) if one.action else one
            for at, one in results.items()
        }


class Methods:
    """The methods that a home has seen. Their keys are the `method` of the view `scans`."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._fits = stored_fits(home)
        self._known = {fit.method: Method(**fit.basis) for fit in self._fits if fit.basis}
        for file in sorted((home / "methods").glob("*.json")):
            try:
                self._known[file.stem] = Method.model_validate_json(file.read_bytes())
            except ValidationError:
                raise DamagedError(f"{file} is damaged. Delete it, and run this again.") from None

    def key_of(self, method: Method) -> str:
        """Fingerprints vary a little, so a key is looked up, and made only for a new method."""
        for key, known in self._known.items():
            if known.pack == method.pack and not known.differences(method):
                return key
        key = digest(method.model_dump())[:12]
        with atomically(private_folder(self._home / "methods") / f"{key}.json") as scratch:
            scratch.write_text(method.model_dump_json(indent=1), encoding="utf-8")
        self._known[key] = method
        return key

    def fit_for(self, key: str, pack: Pack, settings: Settings) -> FitInUse | LapsedFit | None:
        """If this method's fits were all rolled back, it is unfitted by choice."""
        own, method = [fit for fit in self._fits if fit.method == key], self._known[key]
        if not (live := [fit for fit in own or self.fits_of(method.pack) if not fit.retired]):
            return None
        latest = live[-1]
        basis = self._known.get(latest.method)
        changes = latest.changes_in(pack) if own else basis.differences(method) if basis else []
        if own and not changes:
            return FitInUse(pack, latest, settings)
        changed = f" (changed: {listed(changes)})" if changes else ""
        return LapsedFit(
            f"No action is given, since the fit of {latest.fitted_at:%Y-%m-%d} was made for another "
            f"method{changed}. Run `council fit` again, or scan with --no-fit."
        )

    def save(self, fit: Fit, pack: Pack, predictor: "Predictor | None" = None) -> None:
        """With its method inside, so that the file alone says what it holds for."""
        basis = self._known.get(fit.method)
        fit.pack, fit.basis = pack.name, basis.model_dump() if basis else None
        save_fit(self._home, fit, predictor)

    def fits_of(self, pack: str) -> list[Fit]:
        """Oldest first."""
        own = (fit for fit in self._fits if self._is_of(fit, pack))
        return sorted(own, key=lambda fit: fit.fitted_at)

    def _is_of(self, fit: Fit, pack: str) -> bool:
        """Only the history knows the pack of a fit from format 1. In doubt, it counts."""
        if known := self._known.get(fit.method):
            return known.pack == pack
        if fit.pack:
            return fit.pack == pack
        try:
            with snapshot(self._home) as database:
                query = "SELECT DISTINCT pack FROM scans WHERE method = ?"
                return (pack,) in database.execute(query, [fit.method]).fetchall()
        except HistoryHeldError:
            return True


def _fitted_council(pack: Pack, fit: Fit, settings: Settings) -> "FittedCouncil":
    # These take a second to import, which a scan without a predictor is spared.
    from council.learning.fitted_council import FittedCouncil

    predictor, embedder = predictor_of(settings.home, fit), None
    if predictor.embedder:
        from council.engines.embedder import Embedder

        embedder = Embedder(settings.embedding_model)
        if embedder.identity != predictor.embedder:
            raise ConfigError(
                f"The fit was made with another embedding model than {settings.embedding_model}. "
                "Set embedding_model back, or run `council fits rollback`."
            )
    return FittedCouncil(pack, predictor, embedder)


def _overruled(result: Result, decision: Decision) -> Result:
    """The judge's rationale stays only with the verdict that it was written for."""
    rationale = result.rationale
    if decision.verdict != result.verdict and decision.fit:
        pulls = (
            one
            for one in decision.fit.moved_by
            if (one.log_odds > 0) == ((decision.p_favourable or 0) > 0.5)
        )
        sources = "; ".join(
            one.source + f" ({', '.join(one.words)})" * bool(one.words) for one in islice(pulls, 3)
        )
        said = f"said {result.verdict}" if result.verdict else "did not decide"
        rationale = (
            f"The judge alone {said}."
            + f" By the labels, these weigh most: {sources}." * bool(sources)
        )
    return result.model_copy(update=dict(decision) | {"rationale": rationale})
