"""Finding the feeds, sources, tools and document readers that other installed packages add."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

from council.errors import ConfigError

Group = Literal["feeds", "sources", "readers", "tools"]


@cache
def installed(group: Group) -> dict[str, EntryPoint]:
    """None is imported before it is used, so a broken one stops only those who ask for it."""
    return {entry.name: entry for entry in entry_points(group=f"council.{group}")}


def load(group: Group, name: str) -> Any:
    entry = installed(group)[name]
    try:
        return entry.load()
    except Exception as error:
        raise ConfigError(
            f"The entry point {name} = {entry.value} of council.{group} cannot be loaded "
            f"({type(error).__name__}: {error}). Mend or uninstall its package."
        ) from error
