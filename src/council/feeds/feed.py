"""What a feed is, and which there are."""

import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from council.feeds import services
from council.feeds.caller import Caller, Service

Reading = dict[str, Any]
"""Values by field. None is unknown, and no entry at all means that there is nothing to say."""

Number = Annotated[float | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Services write numbers as text too, and an unknown one as empty text."""


class Shape(BaseModel):
    """The part of a reply that a feed relies on. A reply without it is a failure."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class Asset(BaseModel):
    """What feeds know an asset by."""

    id: str
    name: str = ""
    symbol: str = ""
    contracts: dict[str, str] = {}
    """Addresses by CoinGecko's name for the chain, its home chain first."""
    native: bool = False
    """It is a chain's own coin, and any contract is a wrapper."""
    homepages: list[str] = []
    repositories: list[str] = []
    snapshot_space: str | None = None


@dataclass(frozen=True)
class Feed:
    name: str
    title: str
    """What is missing when it is unavailable, in words for a model."""
    service: Service
    read: Callable[[Caller, Asset], Awaitable[Reading]]
    fields: tuple[str, ...]
    calls_an_asset: float = 1
    needs: tuple[str, ...] = ("profile",)
    """The feeds that tell it what it must know of an asset."""
    fresh_for: timedelta = timedelta(0)
    """A stored reading that is younger is used, and costs no call."""
    stands_in_for: timedelta = timedelta(days=3)
    """On an outage, a stored reading that is younger is used, with its age shown."""


@cache
def all_feeds() -> dict[str, Feed]:
    modules = pkgutil.iter_modules(services.__path__, f"{services.__name__}.")
    return {feed.name: feed for module in modules for feed in import_module(module.name).FEEDS}


def same_address(one: str, other: str) -> bool:
    """An EVM address is the same in any letter case. On other chains the case is part of it."""
    return one.lower() == other.lower() if one.lower().startswith("0x") else one == other


def fraction(percentage: float | None) -> float | None:
    return None if percentage is None else percentage / 100


def total(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
