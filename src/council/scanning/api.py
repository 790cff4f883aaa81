"""The Python call: a scan without Prefect."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from council.errors import ConfigError, suggest
from council.judging.results import Result
from council.progress import Progress
from council.scanning.scan import Scan, ScanOptions, open_scan
from council.settings import Settings, load_settings
from council.subjects.source import Input

if TYPE_CHECKING:
    import pandas as pd


class Results(list[Result]):
    """One result a subject, in the input's order."""

    def to_pandas(self) -> "pd.DataFrame":
        """One row a subject: its verdict's columns, and each persona's median as `score_<id>`."""
        import pandas as pd

        return pd.DataFrame(
            result.summary() | {f"score_{one.persona_id}": one.median for one in result.personas}
            for result in self
        )


def evaluate(data: "Input | None" = None, pack: str | Path = "crypto", **options: Any) -> Results:
    """Judge records, a DataFrame or a file, and store the verdicts in the history.

    With no data it judges the pack's examples. The options are those of `council scan` (such as
    `map`, `limit`, `explain` and `fresh`) and any setting (such as `endpoint` and `model`).
    """
    known = ScanOptions.model_fields | Settings.model_fields
    for name in options.keys() - known.keys():
        raise ConfigError(f"evaluate() has no option {name!r}. {suggest(name, known)}")
    own = {name: options.pop(name) for name in ScanOptions.model_fields if name in options}
    with open_scan(data, pack, scan_options(**own), load_settings(**options), Progress()) as scan:
        scan.load()
        scan.check()
        scan.each_batch(lambda batch: _run_batch(scan, batch))
        scan.finish()
        return Results(scan.ledger.results())


def scan_options(**options: Any) -> ScanOptions:
    try:
        return ScanOptions(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ConfigError(f"Bad option {problem['loc'][0]}: {problem['msg']}.") from None


def _run_batch(scan: Scan, batch: int) -> None:
    scan.hear(batch)
    scan.store(batch)
