"""Every error that council raises on purpose. Each message names the cause and the fix.

CouncilError
├── UsageError          the caller has to change something (exit status 2)
│   ├── ConfigError     settings, endpoints, models, keys
│   ├── InputError      the file or records to judge
│   │   ├── MissingColumnError    ... lacks a column that is needed
│   │   └── TooFewOutcomesError   ... or the history, which cannot be calibrated on yet
│   ├── PackError       a domain pack, or a panel
│   └── QueryError      a SQL query, or an id that the history does not hold
├── EngineError         a server that council starts did not come up, or Prefect's stopped
├── PoolDownError       no server of a model answers; a scan stops and can be resumed
├── StorageError        the home folder or the history cannot be written or read
│   └── DamagedError    ... because a file is cut short or corrupt
├── FeedError           a feed failed, or a pull is too broken to be judged
│   └── UnknownAssetError   ... because the service has no such asset
├── IncompleteScanError a scan ended, and too many of its subjects are incomplete
├── ScanStoppedError    the scan was closed while this work was under way
└── CallError           one model call failed for good; its subject becomes `incomplete`
    └── RefusedError    ... and sending it again cannot help
        └── TooLongError    ... because the prompt exceeds the model's context
"""

from collections.abc import Iterable
from difflib import get_close_matches


class CouncilError(Exception):
    exit_status = 1


class UsageError(CouncilError):
    exit_status = 2


class ConfigError(UsageError):
    pass


class InputError(UsageError):
    pass


class MissingColumnError(InputError):
    pass


class TooFewOutcomesError(InputError):
    pass


class PackError(UsageError):
    pass


class QueryError(UsageError):
    pass


class EngineError(CouncilError):
    pass


class PoolDownError(CouncilError):
    pass


class StorageError(CouncilError):
    pass


class DamagedError(StorageError):
    pass


class FeedError(CouncilError):
    pass


class UnknownAssetError(FeedError):
    pass


class IncompleteScanError(CouncilError):
    pass


class ScanStoppedError(CouncilError):
    pass


class CallError(CouncilError):
    pass


class RefusedError(CallError):
    pass


class TooLongError(RefusedError):
    pass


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
