"""Which assets a pull is about."""

import re
from collections.abc import Collection
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, field_validator, model_validator

from council import data
from council.errors import InputError, MissingColumnError, listed
from council.packs.spec import FieldSpec, Pack, column_key
from council.subjects.dataset import EVERY_COLUMN, Dataset, ReadOptions

DEFAULT_WATCHLIST = "default"
ID_COLUMN = "coingecko_id"
_PRIORITY = FieldSpec(type="number")
_ID = re.compile(r"\w[\w.-]*", re.ASCII)


class Universe(BaseModel, extra="forbid", frozen=True):
    """The subjects that a pull is about: a watchlist, the largest, or the trending."""

    watchlist: str | None = Field(
        None, description="Pull the assets of this file from the feeds. `default` is built in"
    )
    top: int | None = Field(None, ge=1, le=20_000, description="Or so many, by market cap")
    trending: bool = Field(False, description="Or those that are trending")
    join: list[str] = Field([], description="Files whose columns are added to those assets, by id")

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

    @field_validator("join", mode="before")
    @classmethod
    def _as_texts(cls, given: object) -> object:
        return list(map(str, given if isinstance(given, list | tuple) else [given] * bool(given)))

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if sum(map(bool, (self.watchlist, self.top, self.trending))) > 1:
            raise ValueError("give only one of watchlist, top and trending")
        return self


class IdTable:
    """A file whose rows have the ids of a pull's subjects: a watchlist, or one to join."""

    id_spec = FieldSpec(required=True, aliases=["id", "api_id", "coin_id"])

    def __init__(self, name: str, pack: Pack, options: ReadOptions) -> None:
        default = Path(data.__file__).with_name("watchlist.csv")
        self.file = default if name == DEFAULT_WATCHLIST else name
        self._coins = "markets" in pack.feeds
        self._options = options.model_copy(update={"limit": None})
        self._pack = pack.model_copy(
            update={"fields": {ID_COLUMN: self.id_spec, "priority": _PRIORITY}}
        )
        self._map = {
            ID_COLUMN if column_key(field) == "id" else field: column
            for field, column in options.map.items()
        }
        self._fix = "It needs a column `id`" + (
            ", with CoinGecko's ids such as bitcoin, and not symbols." if self._coins else "."
        )
        # One --map serves every file, so each takes the entries for which it has a column.
        with ExitStack() as stack:
            headers = self._headers(stack)
        self._map = {
            field: column
            for field, column in self._map.items()
            if column_key(column) in {"", *headers}
        }
        self.mapped = {column_key(column) for column in self._map.values()}

    def options_for(self, fields: Collection[str]) -> ReadOptions:
        wanted = set(map(column_key, (ID_COLUMN, *fields)))
        own = {field: column for field, column in self._map.items() if column_key(field) in wanted}
        dates = {} if "as_of" in fields else {"as_of": ""}
        return self._options.model_copy(update={"map": own | dates})

    def normal(self, given: object) -> str:
        return str(given).lower() if self._coins else str(given)

    def ranked_ids(self) -> list[str]:
        """By priority: the lowest number first, and in the file's order without one."""
        with ExitStack() as stack:
            rows = list(
                self._open(self.options_for(["priority"]), stack).subjects(datetime.now(UTC))
            )
        ranked, problems = [], []
        for row in rows:
            coin, priority = str(row.fields.get(ID_COLUMN, "")), row.fields.get("priority")
            if row.unreadable or not (_ID.fullmatch(coin) if self._coins else coin):
                problems.append(
                    f"{row.place}: {'; '.join(row.unreadable.values()) or f'{coin!r} is no id'}"
                )
            rank = priority if isinstance(priority, float | int) else float("inf")
            ranked.append((rank, self.normal(coin)))
        if problems:
            raise InputError(f"Correct {self.file}: {listed(problems, most=5)}. {self._fix}")
        return list(dict.fromkeys(coin for _, coin in sorted(ranked, key=lambda pair: pair[0])))

    def _headers(self, stack: ExitStack) -> set[str]:
        """Found by the mapped id if the file has that column, and else by the usual names."""
        if column := self._map.get(ID_COLUMN):
            with suppress(InputError):
                return self._headers_by({ID_COLUMN: column}, stack)
        return self._headers_by({}, stack)

    def _headers_by(self, mapping: dict[str, str], stack: ExitStack) -> set[str]:
        options = self._options.model_copy(update={"map": mapping | {"as_of": ""}})
        return set(map(column_key, self._open(options, stack).require_columns([EVERY_COLUMN])))

    def _open(self, options: ReadOptions, stack: ExitStack) -> Dataset:
        try:
            return Dataset(self.file, self._pack, options, stack)
        except MissingColumnError:
            raise InputError(
                f"{self.file} has no column of ids. {self._fix} To name another, pass --map id=COLUMN."
            ) from None
