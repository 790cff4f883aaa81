"""What a feed is, and which there are."""

import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from importlib import import_module
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from council import entry_points
from council.errors import ConfigError, PackError, suggest
from council.feeds import services
from council.feeds.client import Service, ServiceClient
from council.packs.spec import Pack
from council.settings import Settings

Reading = dict[str, Any]
"""Values by field. None is unknown, and no entry at all means that there is nothing to say."""

Number = Annotated[float | None, BeforeValidator(lambda given: None if given == "" else given)]
"""Services write numbers as text too, and an unknown one as empty text."""


class Shape(BaseModel):
    """The part of a reply that a feed relies on. A reply without it is a failure."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class Lookup(BaseModel, extra="allow"):
    """What a feed knows a subject by: its id, and as attributes all that the feeds in `needs` gave."""

    id: str


class Asset(Lookup):
    """What the crypto feeds know an asset by."""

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
    """Fills some of a subject's fields from a service.

    `read` raises a FeedError, or anything else, if it cannot tell. The fields are then unknown.
    """

    name: str
    title: str
    """What is missing when it is unavailable, in words for a model."""
    service: Service
    read: Callable[[ServiceClient, Any], Awaitable[Reading]]
    fields: tuple[str, ...]
    calls_a_subject: float = 1
    needs: tuple[str, ...] = ()
    """The feeds that tell it what it must know of a subject."""
    fresh_for: timedelta = timedelta(0)
    """A stored reading that is younger is used, and costs no call."""
    stands_in_for: timedelta = timedelta(days=3)
    """On an outage, a stored reading that is younger is used, with its age shown."""
    dated_by: str | None = None
    """The entry of a reading in which the service says when its figures are from."""
    lookup: ClassVar[type[Lookup]] = Lookup

    def may_be_read(self, settings: Settings) -> bool:
        """The SEC turns away callers that do not say who they are."""
        return bool(settings.contact) or self.service.name != "sec"


@dataclass(frozen=True)
class AssetFeed(Feed):
    """A feed that finds a crypto asset by its CoinGecko profile."""

    needs: tuple[str, ...] = ("profile",)
    lookup = Asset


@cache
def built_in_feeds() -> dict[str, Feed]:
    modules = pkgutil.iter_modules(services.__path__, f"{services.__name__}.")
    return {feed.name: feed for module in modules for feed in import_module(module.name).FEEDS}


def feed_named(name: str) -> Feed:
    """An installed package's feed takes the place of a built-in one of its name."""
    installed, built_in = entry_points.installed("feeds"), built_in_feeds()
    if name not in {*installed, *built_in}:
        raise PackError(
            f"The pack names an unknown feed {name!r}. {suggest(name, [*installed, *built_in])}"
        )
    feed = entry_points.load("feeds", name) if name in installed else built_in[name]
    if not isinstance(feed, Feed) or feed.name != name:
        raise ConfigError(f"The entry point {name} of council.feeds must be a Feed of that name.")
    return feed


def feeds_of(pack: Pack, settings: Settings) -> list[Feed]:
    if not pack.feeds:
        raise PackError(
            f"The {pack.name} pack names no `feeds`. Give it an input file, or add some."
        )
    feeds = list(map(feed_named, pack.feeds))
    for feed in feeds:
        for need in set(feed.needs) - pack.feeds.keys():
            raise PackError(f"The feed {feed.name} needs {need}. Add that to the pack's `feeds`.")
    return [feed for feed in feeds if feed.may_be_read(settings)]


def same_address(one: str, other: str) -> bool:
    """An EVM address is the same in any letter case. On other chains the case is part of it."""
    return one.lower() == other.lower() if one.lower().startswith("0x") else one == other


def fraction(percentage: float | None) -> float | None:
    return None if percentage is None else percentage / 100


def total(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
