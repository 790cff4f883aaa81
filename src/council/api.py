"""The Python calls. They run the same code as the commands, without Prefect."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from council import estimating
from council.errors import ConfigError, CouncilError, suggest
from council.inference.loop import EventLoopThread
from council.inference.model import Model
from council.judging.results import CLAUSE_COLUMNS, Result
from council.packs.loading import load_pack
from council.pipeline import run_scan
from council.progress import Progress
from council.scanning.job import prepare_scan
from council.scanning.options import ScanOptions, checked
from council.settings import Settings, load_settings
from council.subjects.dataset import ReadOptions
from council.subjects.sources import Input

if TYPE_CHECKING:
    import pandas as pd

    from council.calibration.fit_council import FitReport
    from council.calibration.outcomes import Imported
    from council.deliberation.results import DiscussionResult


_Key = tuple[str, str, int]


class Results(list[Result]):
    """One result a subject, in the input's order."""

    discussions: Sequence["DiscussionResult"] = ()
    """With `escalate`, what each discussion came to."""
    notice: str = ""
    """Which fit stands behind the convictions, or that no outcome has checked them."""
    _personas: Sequence[str] = ()
    _kept: dict[_Key, dict[str, object]] = {}
    _rows: dict[_Key, int] = {}
    """Where each result's subject stands in `_index`, if a DataFrame was judged."""
    _index: "pd.Index[Any]"

    def to_pandas(self) -> "pd.DataFrame":
        """One row a subject: its verdict's columns, and each persona's median as `score_<id>`.

        If a DataFrame was judged, this has its index, so the two join.
        """
        import pandas as pd

        reviewed = any(result.review for result in self)

        def row(result: Result) -> dict[str, Any]:
            medians = dict.fromkeys(self._personas) | {
                one.persona_id: one.median for one in result.personas
            }
            scores = {f"score_{name}": median for name, median in medians.items()}
            return result.summary(
                self._kept.get(_key(result), {}),
                {"review": result.review} | scores if reviewed else scores,
            )

        table = pd.DataFrame(map(row, self))
        keys = list(map(_key, self))
        if keys and self._rows.keys() >= set(keys):
            table.index = self._index[[self._rows[key] for key in keys]]
        return table

    def clauses_to_pandas(self) -> "pd.DataFrame":
        """One row for each flagged clause of a document: its page, section, persona, score and words."""
        import pandas as pd

        rows = [row for result in self for row in result.clause_rows()]
        return pd.DataFrame(rows, columns=list(CLAUSE_COLUMNS))


def evaluate(data: "Input | None" = None, pack: str | Path = "crypto", **options: Any) -> Results:
    """Judge records, a DataFrame or a file, and store the verdicts in the history.

    With no data it judges the pack's examples. The options are those of `council scan` (such as
    `map`, `limit`, `keep` and `fresh`) and any setting (such as `endpoint` and `model`).
    """
    return _evaluate(data, pack, options, None)


async def aevaluate(
    data: "Input | None" = None, pack: str | Path = "crypto", **options: Any
) -> Results:
    """As `evaluate`, while the caller's loop goes on. Cancelling it stops the scan, resumably."""
    loop = EventLoopThread()
    scan = asyncio.ensure_future(asyncio.to_thread(_evaluate, data, pack, options, loop))
    try:
        return await asyncio.shield(scan)
    finally:
        await asyncio.to_thread(loop.stop)
        with suppress(CouncilError):
            await scan
        await asyncio.to_thread(loop.close)


def _evaluate(
    data: "Input | None", pack: str | Path, options: dict[str, Any], loop: EventLoopThread | None
) -> Results:
    keep = _several(options.pop("keep", ()))
    own, settings, models = _configured("evaluate", ScanOptions, options)
    with prepare_scan(
        data, pack, own.starting(), settings, Progress(), keep=keep, models=models, loop=loop
    ) as job:
        scan = run_scan(job)
        results = Results(scan.checkpoint.results())
        results.discussions, results._personas = scan.discussions, list(job.pack.personas)
        results.notice = scan.notice
        keys = list(map(_key, results))
        results._kept = dict(zip(keys, scan.kept, strict=False))
        if hasattr(data, "iloc"):
            frame: Any = data
            results._index = frame.index
            results._rows = dict(zip(keys, scan.dataset.row_numbers(), strict=True))
        return results


def estimate(
    data: "Input | None" = None, pack: str | Path = "crypto", **options: Any
) -> estimating.Estimate:
    """What `evaluate` would cost with the same arguments. No model is called."""
    keep = _several(options.pop("keep", ()))
    own, settings, models = _configured("estimate", ScanOptions, options)
    with prepare_scan(data, pack, own, settings, Progress(), keep=keep, models=models) as job:
        return estimating.estimate(job)


def deliberate(
    question: str,
    evidence: str | Path | Sequence[str | Path] = (),
    panel: str | Path = "decision",
    options: Sequence[str] = (),
    encoding: str | None = None,
    **settings: Any,
) -> "DiscussionResult":
    """Hold a moderated discussion, store it, and return what it came to.

    `evidence` names text files, and `options` the possible answers. Any setting may follow.
    """
    from council.deliberation.panel import load_panel
    from council.deliberation.session import open_deliberation
    from council.deliberation.topic import topic_of
    from council.deliberation.transcript import PHASES

    _, loaded, models = _configured("deliberate", _NoOptions, settings)
    topic = topic_of(question, _several(evidence), options, encoding)
    with open_deliberation(topic, load_panel(panel), loaded, Progress(), models=models) as opened:
        for phase in PHASES:
            opened.hold(phase)
    return opened.store.result


def import_outcomes(
    data: Input,
    pack: str | Path = "crypto",
    *,
    label: str,
    favourable: object = (),
    unfavourable: object = (),
    above: float | None = None,
    name: str | None = None,
    reviewed: bool = False,
    **options: Any,
) -> "Imported":
    """As `council outcomes import`. Returns how many were stored, and how many verdicts they join."""
    from council.calibration import outcomes
    from council.calibration.labels import LabelRule

    rule = LabelRule(label, _several(favourable), _several(unfavourable), above)
    own, settings, _ = _configured("import_outcomes", ReadOptions, options)
    return outcomes.import_outcomes(
        data, load_pack(pack), name or label, rule, own, settings.home, Progress(), reviewed
    )


def eval(
    data: Input,
    pack: str | Path = "crypto",
    *,
    label: str,
    favourable: object = (),
    unfavourable: object = (),
    above: float | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """As `council eval`: one row of figures a method. `attrs["left_out"]` has each row that failed."""
    import pandas as pd

    from council.calibration.comparison import compare
    from council.calibration.evaluation import EvalOptions, evaluate_labelled
    from council.calibration.labels import LabelRule

    rule = LabelRule(label, _several(favourable), _several(unfavourable), above)
    own, settings, models = _configured("eval", EvalOptions, options)
    evaluation = evaluate_labelled(data, load_pack(pack), rule, own, settings, Progress(), models)
    figures = pd.DataFrame(compare(evaluation)).set_index("method")
    figures.attrs["left_out"] = evaluation.left_out
    return figures


def fit(
    data: "Input | None" = None,
    pack: str | Path = "crypto",
    *,
    label: str | None = None,
    favourable: object = (),
    unfavourable: object = (),
    above: float | None = None,
    **options: Any,
) -> "FitReport":
    """As `council fit`, from labelled data or from the history. `error_rate` may be a dict by action."""
    from council.calibration.fit_council import FitOptions, fit_council, source_of

    source = source_of(data, label, _several(favourable), _several(unfavourable), above)
    own, settings, models = _configured("fit", FitOptions, options)
    return fit_council(source, load_pack(pack), own, settings, Progress(), models)


def backtest(
    data: Input,
    pack: str | Path = "crypto",
    *,
    label: str,
    favourable: object = (),
    unfavourable: object = (),
    above: float | None = None,
    **options: Any,
) -> "pd.DataFrame":
    """As `council backtest`: one row a verdict. `attrs` has its tables, and `left_out`."""
    import pandas as pd

    from council.calibration import backtest as testing
    from council.calibration.labels import LabelRule
    from council.calibration.performance import performance

    rule = LabelRule(label, _several(favourable), _several(unfavourable), above)
    own, settings, models = _configured("backtest", testing.BacktestOptions, options)
    rows, left_out = testing.backtest(
        data, load_pack(pack), rule, own, settings, Progress(), models
    )
    verdicts = pd.DataFrame(rows)
    verdicts.attrs.update(performance(rows).items(), left_out=left_out)
    return verdicts


def _key(result: Result) -> _Key:
    """It still names the result after the list is sorted, copied or pickled."""
    return result.scan_id, result.subject_id, result.snapshot


class _NoOptions(BaseModel):
    pass


def _configured[Options: BaseModel](
    call: str, kind: type[Options], given: dict[str, Any]
) -> tuple[Options, Settings, list[Model] | None]:
    """A call's keywords as its own options, the settings, and a `Model` if one was given."""
    known = kind.model_fields | Settings.model_fields
    for name in given.keys() - known.keys():
        raise ConfigError(f"{call}() has no option {name!r}. {suggest(name, known)}")
    models = [given.pop("model")] if isinstance(given.get("model"), Model) else None
    own = {name: given.pop(name) for name in kind.model_fields if name in given}
    return checked(kind, **own), load_settings(**given), models


def _several(given: Any) -> list[str]:
    return list(map(str, given if isinstance(given, list | tuple | set) else [given]))
