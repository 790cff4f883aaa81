"""Which assets a pull is about."""

import re
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, field_validator, model_validator

from council import data
from council.errors import InputError, MissingColumnError, listed
from council.packs.spec import FieldSpec, Pack, column_key
from council.progress import Progress
from council.subjects.dataset import Dataset, ReadOptions

DEFAULT_WATCHLIST = "default"
_COLUMNS = {
    "coingecko_id": FieldSpec(required=True, aliases=["id", "api_id", "coin_id"]),
    "priority": FieldSpec(type="number"),
}
_ID = re.compile(r"\w[\w.-]*", re.ASCII)


class Universe(BaseModel, extra="forbid", frozen=True):
    """The subjects that a pull is about: a watchlist, the largest, or the trending."""

    watchlist: str | None = Field(
        None, description="Pull the assets of this file from the feeds. `default` is built in"
    )
    top: int | None = Field(None, ge=1, le=20_000, description="Or so many, by market cap")
    trending: bool = Field(False, description="Or those that are trending")

    @property
    def is_set(self) -> bool:
        return bool(self.watchlist or self.top or self.trending)

    @property
    def universe_name(self) -> str:
        if self.watchlist:
            return f"watchlist {Path(self.watchlist).name}"
        return f"top {self.top}" if self.top else "trending"

    @field_validator("watchlist", mode="before")
    @classmethod
    def _as_text(cls, given: object) -> object:
        return str(given) if isinstance(given, Path) else given

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if sum(map(bool, (self.watchlist, self.top, self.trending))) > 1:
            raise ValueError("give only one of watchlist, top and trending")
        return self


def read_watchlist(name: str, pack: Pack, options: ReadOptions, progress: Progress) -> list[str]:
    """Ids by priority: the lowest number first, and in the file's order without one."""
    coins = "markets" in pack.feeds
    file = Path(data.__file__).with_name("watchlist.csv") if name == DEFAULT_WATCHLIST else name
    columns = pack.model_copy(update={"fields": _COLUMNS, "name": "watchlist"})
    fix = "A watchlist has a column `id`" + (
        ", with CoinGecko's ids such as bitcoin, and not symbols." if coins else "."
    )
    mapped = {
        "coingecko_id" if column_key(field) == "id" else field: column
        for field, column in options.map.items()
    }
    own = options.model_copy(update={"limit": None, "map": mapped | {"as_of": ""}})
    with ExitStack() as stack:
        try:
            dataset = Dataset(file, columns, own, stack)
        except MissingColumnError:
            raise InputError(
                f"{name} has no column of ids. {fix} To name another, pass --map id=COLUMN."
            ) from None
        rows = list(dataset.subjects(datetime.now(UTC)))
    if (left := dataset.columns_left) and name != DEFAULT_WATCHLIST:
        progress.warn(
            f"A pull takes today's figures from the feeds, so these columns of {name} were left: "
            f"{listed(left)}."
        )
    ranked, problems = [], []
    for row in rows:
        coin, priority = str(row.fields.get("coingecko_id", "")), row.fields.get("priority")
        if row.unreadable or not (_ID.fullmatch(coin) if coins else coin):
            problems.append(
                f"{row.place}: {'; '.join(row.unreadable.values()) or f'{coin!r} is no id'}"
            )
        rank = priority if isinstance(priority, float | int) else float("inf")
        ranked.append((rank, coin.lower() if coins else coin))
    if problems:
        raise InputError(f"Correct {name}: {listed(problems, most=5)}. {fix}")
    return list(dict.fromkeys(coin for _, coin in sorted(ranked, key=lambda pair: pair[0])))
