"""Which fit a scan uses. Once a pack has one, no verdict gets an action without one that holds."""

from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from council.errors import DamagedError, listed
from council.files import atomically, private_folder
from council.hashing import digest
from council.history.database import HistoryHeldError, snapshot
from council.judging.fit import DecisionT, Fit, save_fit, stored_fits
from council.packs.spec import Pack
from council.scanning.method import Method


class LapsedFit(NamedTuple):
    """Stands in for a fit that was made for another method."""

    notice: str

    def apply(self, decision: DecisionT, pack: Pack) -> DecisionT:
        withheld = {"action": None, "reason": self.notice}
        return decision.model_copy(update=withheld) if decision.action else decision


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

    def fit_for(self, key: str) -> Fit | LapsedFit | None:
        if own := [fit for fit in self._fits if fit.method == key]:
            return own[-1]
        method = self._known[key]
        if not (others := [fit for fit in self._fits if self._is_of(fit, method.pack)]):
            return None
        latest = max(others, key=lambda fit: fit.fitted_at)
        basis = self._known.get(latest.method)
        changes = f" (changed: {listed(basis.differences(method))})" if basis else ""
        return LapsedFit(
            f"No action is given, since the fit of {latest.fitted_at:%Y-%m-%d} was made for another "
            f"method{changes}. Run `council calibrate` again, or scan with --no-fit."
        )

    def save(self, fit: Fit, pack: Pack) -> None:
        """With its method inside, so that the file alone says what it holds for."""
        basis = self._known.get(fit.method)
        fit.pack, fit.basis = pack.name, basis.model_dump() if basis else None
        save_fit(self._home, fit)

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
