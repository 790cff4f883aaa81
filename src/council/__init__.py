"""An LLM council: biased personas score a subject, and a judge commits or abstains."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from council.errors import CouncilError

if TYPE_CHECKING:
    from council.deliberation.api import deliberate
    from council.history.reading import sql
    from council.judging.results import Result
    from council.scanning.api import Results, evaluate

__all__ = ["CouncilError", "Result", "Results", "deliberate", "evaluate", "sql"]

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
_LAZY = {
    "Result": "council.judging.results",
    "Results": "council.scanning.api",
    "deliberate": "council.deliberation.api",
    "evaluate": "council.scanning.api",
    "sql": "council.history.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'council' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
