"""Every error that council raises on purpose. Each message names the cause and the fix.

CouncilError
├── UsageError
│   ├── ConfigError
│   │   └── OtherMethodError
│   ├── InputError
│   │   ├── MissingColumnError
│   │   └── TooFewOutcomesError
│   ├── PackError
│   └── QueryError
├── EngineError
├── PoolDownError
├── StorageError
│   └── DamagedError
├── FeedError
│   └── UnknownAssetError
├── ToolError
├── IncompleteScanError
├── ScanStoppedError
└── CallError
    ├── NoValidReplyError
    └── RefusedError
        └── TooLongError
"""

from collections.abc import Iterable
from difflib import get_close_matches


class CouncilError(Exception):
    """The base of all errors that council raises on purpose."""

    exit_status = 1


class UsageError(CouncilError):
    """The caller has to change something."""

    exit_status = 2


class ConfigError(UsageError):
    """A setting, endpoint, model or key is wrong."""


class OtherMethodError(ConfigError):
    """The settings differ from those that a scan was begun with."""


class InputError(UsageError):
    """The file or the records cannot be read as they are."""


class MissingColumnError(InputError):
    """The input lacks a column that is needed."""


class TooFewOutcomesError(InputError):
    """The history cannot be calibrated on yet."""


class PackError(UsageError):
    """A domain pack or a panel is wrong."""


class QueryError(UsageError):
    """A SQL query is wrong, or the history does not hold an id."""


class EngineError(CouncilError):
    """A server that council starts did not come up, or Prefect's stopped."""


class PoolDownError(CouncilError):
    """No server of a model answers. A scan stops, and can be resumed."""


class StorageError(CouncilError):
    """The home folder or the history cannot be written or read."""


class DamagedError(StorageError):
    """A stored file is cut short or corrupt."""


class FeedError(CouncilError):
    """A feed failed, or a pull is too broken to be judged."""


class UnknownAssetError(FeedError):
    """A service has no such asset."""


class ToolError(CouncilError):
    """A tool cannot tell. What it would have given is then unknown."""


class IncompleteScanError(CouncilError):
    """A scan ended, and too many of its subjects are incomplete."""


class ScanStoppedError(CouncilError):
    """The scan was closed while this work was under way."""


class CallError(CouncilError):
    """One model call failed for good, so its subject becomes `incomplete`."""


class NoValidReplyError(CallError):
    """The model replied each time, and never in the form that was asked for."""


class RefusedError(CallError):
    """A model refused a request, and sending it again cannot help."""


class TooLongError(RefusedError):
    """The prompt exceeds the model's context."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known one, or else the choices."""
    names = list(known)
    if nearest := get_close_matches(wrong, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Use one of: {listed(names)}."


def listed(names: Iterable[str], most: int = 20) -> str:
    items = list(names)
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
