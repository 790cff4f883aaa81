"""A pack's fits over time: listing them, comparing two, and going back."""

from typing import Any

from council.calibration.metrics import auroc, brier
from council.calibration.stored_labels import StoredLabels
from council.errors import InputError, listed
from council.history.database import snapshot
from council.learning.fit import Fit
from council.learning.store import latest_fit, rewrite_fit
from council.packs.spec import Pack
from council.scanning.fitted import FitInUse, Methods
from council.settings import Settings

_MOST_COMPARED = 5000


class Versions:
    """The fits that a home holds for one pack, for any method."""

    def __init__(self, pack: Pack, settings: Settings) -> None:
        self._pack, self._settings = pack, settings
        self._fits = Methods(settings.home).fits_of(pack.name)

    def listing(self) -> list[dict[str, Any]]:
        return list(map(self._summary, self._fits))

    def compared(self, *names: str) -> list[dict[str, Any]]:
        fits = list(map(self._named, names))
        rows = list(map(self._summary, fits))
        if len({(fit.method, fit.outcome) for fit in fits}) == 1:
            rows = [row | own for row, own in zip(rows, self._on_new_rows(fits), strict=True)]
        return rows

    def roll_back(self, to: str | None) -> Fit | None:
        """Returns the fit that is then in use."""
        if to:
            named = self._named(to)
            method, last = named.method, named.version
        elif live := [fit for fit in self._fits if not fit.retired]:
            method, last = live[-1].method, live[-1].version - 1
        else:
            raise InputError(f"The {self._pack.name} pack has no fit in use to roll back.")
        for fit in self._fits:
            if fit.method == method and (fit.version > last or (to and fit.version == last)):
                fit.retired = fit.version > last
                rewrite_fit(self._settings.home, fit)
        return latest_fit(self._settings.home, method)

    def _named(self, name: str) -> Fit:
        """A bare version is one of the latest fit's method."""
        latest = self._fits[-1].method if self._fits else None
        for fit in self._fits:
            if name == fit.name or (name, latest) == (str(fit.version), fit.method):
                return fit
        known = listed(fit.name for fit in self._fits) or "none"
        raise InputError(f"The {self._pack.name} pack has no fit {name}. It has: {known}.")

    def _summary(self, fit: Fit) -> dict[str, Any]:
        own = (one for one in self._fits if one.method == fit.method and not one.retired)
        is_latest = fit.version == max((one.version for one in own), default=None)
        proof = fit.proof[0] if fit.proof else {}
        return {
            "fit": fit.name,
            "version": fit.version,
            "state": "rolled back" if fit.retired else "in use" if is_latest else "superseded",
            "fitted_at": fit.fitted_at.replace(microsecond=0),
            "outcome": fit.outcome,
            "subjects": fit.subjects,
            "auroc": proof.get("auroc"),
            "brier": proof.get("brier"),
            "promises": ", ".join(f"{what}: {rate:g}" for what, rate in fit.promised.items()),
        }

    def _on_new_rows(self, fits: list[Fit]) -> list[dict[str, Any]]:
        used = [FitInUse(self._pack, fit, self._settings) for fit in fits]
        seen = {key for one in used if one.council for key in one.council.predictor.seen}
        with snapshot(self._settings.home) as database:
            stored = StoredLabels(database, self._pack, fits[0].outcome, fits[0].method)
            stored.recall(
                rows := [row for row in stored.judged if row.key not in seen][:_MOST_COMPARED]
            )
        truth = [bool(row.favourable) for row in rows]
        subjects, said = [row.subject for row in rows], [row.said for row in rows]
        figures = []
        for one in used:
            decisions = (
                one.council.decide(subjects, said)
                if one.council
                else [statement.unfitted(self._pack) for statement in said]
            )
            chances = [decision.p_favourable or 0 for decision in decisions]
            own = (
                {"auroc_on_them": auroc(truth, chances), "brier_on_them": brier(truth, chances)}
                if rows
                else {}
            )
            figures.append({"new_rows": len(rows), **own})
        return figures
