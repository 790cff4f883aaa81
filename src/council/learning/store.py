"""Fits on disk: one small JSON file each, and a larger one for what a predictor learnt."""

from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from council.errors import ConfigError
from council.files import atomically, private_folder
from council.learning.fit import Fit

if TYPE_CHECKING:
    from council.learning.predictor import Predictor


def stored_fits(home: Path) -> list[Fit]:
    """By method, and each one's latest version last."""
    files = sorted((home / "calibrations").glob("*.[0-9][0-9][0-9][0-9].json"))
    return [_read(Fit, file, "Delete it, and run `council fit`") for file in files]


def latest_fit(home: Path, method: str) -> Fit | None:
    """The one in use."""
    own = (fit for fit in reversed(stored_fits(home)) if fit.method == method)
    return next((fit for fit in own if not fit.retired), None)


def predictor_of(home: Path, fit: Fit) -> "Predictor":
    from council.learning.predictor import Predictor  # It takes a second to import.

    return _read(Predictor, _file(home, fit, ".predictor"), "Run `council fits rollback`")


def save_fit(home: Path, fit: Fit, predictor: "Predictor | None" = None) -> None:
    """As the next version. Earlier ones stay, since stored scans name them."""
    with FileLock(private_folder(home / "calibrations") / "lock"):
        versions = [one.version for one in stored_fits(home) if one.method == fit.method]
        fit.version = max(versions, default=0) + 1
        if predictor:
            _write(_file(home, fit, ".predictor"), predictor.model_dump_json())
        rewrite_fit(home, fit)


def rewrite_fit(home: Path, fit: Fit) -> None:
    _write(_file(home, fit), fit.model_dump_json(indent=1))


def _file(home: Path, fit: Fit, part: str = "") -> Path:
    return home / "calibrations" / f"{fit.name}{part}.json"


def _read[Stored: BaseModel](kind: type[Stored], file: Path, fix: str) -> Stored:
    try:
        return kind.model_validate_json(file.read_bytes())
    except OSError, ValidationError:
        raise ConfigError(f"Cannot read {file}. {fix}.") from None


def _write(file: Path, content: str) -> None:
    with atomically(file) as scratch:
        scratch.write_text(content, encoding="utf-8")
