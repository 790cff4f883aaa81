"""An LLM council: biased personas score a subject, and a judge commits or abstains."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from council.errors import CouncilError

if TYPE_CHECKING:
    from council.api import (
        Results,
        aevaluate,
        backtest,
        deliberate,
        estimate,
        eval,
        evaluate,
        fit,
        import_outcomes,
    )
    from council.history.reading import sql
    from council.judging.results import Result

__all__ = [
    "CouncilError",
    "Result",
    "Results",
    "aevaluate",
    "backtest",
    "deliberate",
    "estimate",
    "eval",
    "evaluate",
    "fit",
    "import_outcomes",
    "sql",
]

# Set before any of these libraries is imported, and inherited by the servers that council starts.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "VLLM_NO_USAGE_STATS": "1",
}.items():
    os.environ.setdefault(_name, _value)

# Imported on first use, so that `council --help` and `council sql` start quickly.
_MODULES = {"Result": "council.judging.results", "sql": "council.history.reading"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'council' has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "council.api")), name)
