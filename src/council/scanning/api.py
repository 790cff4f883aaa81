"""The Python call: a scan without Prefect."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from council.deliberation.document import Document
from council.errors import ConfigError, suggest
from council.judging.results import Result
from council.progress import Progress
from council.scanning.escalation import Escalation
from council.scanning.options import ScanOptions, scan_options
from council.scanning.scan import open_scan, pull_for
from council.settings import Settings, load_settings
from council.subjects.source import Input

if TYPE_CHECKING:
    import pandas as pd


class Results(list[Result]):
    """One result a subject, in the input's order."""

    discussions: Sequence[Document] = ()
    """With `escalate`, the outcome of each discussion."""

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
    chosen, settings, progress = (
        scan_options(**own).starting(),
        load_settings(**options),
        Progress(),
    )
    pull = pull_for(data, pack, chosen, settings, progress)
    with open_scan(pull or data, pack, chosen, settings, progress) as scan:
        scan.load()
        scan.check()
        scan.hearing.each_batch(scan.ledger.unfinished(), scan.hearing.hear)
        scan.finish()
        results = Results(scan.ledger.results())
        if chosen.escalate:
            Escalation(scan).hold_all()
        results.discussions = scan.discussions
        return results
