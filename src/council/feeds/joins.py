"""The user's own columns, which join a pull by id."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from council.errors import InputError, listed
from council.feeds.stored import PullCheck
from council.feeds.universe import ID_COLUMN, IdTable
from council.packs.spec import Pack
from council.subjects.dataset import Dataset
from council.subjects.subject import FeedState, Subject, Value

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Joined(NamedTuple):
    """What one file adds to one subject."""

    fields: dict[str, Value]
    state: FeedState


class JoinedFile:
    """A table of the user's, read as some of a pack's fields. Making one refuses a bad file."""

    def __init__(self, table: IdTable, pack: Pack, fields: Collection[str]) -> None:
        self.name, now = Path(table.file).name, datetime.now(UTC)
        specs = {name: pack.fields[name].model_copy(update={"required": False}) for name in fields}
        columns = pack.model_copy(update={"fields": specs | {ID_COLUMN: table.id_spec}})
        with ExitStack() as stack:
            dataset = Dataset(
                table.file, columns, table.options_for(specs.keys() | {"as_of"}), stack
            )
            self.fields = dataset.fields & specs.keys()
            rows = list(dataset.subjects(now)) if self.fields else []
        self.columns_left = list(dataset.columns_left)
        self._saved = datetime.fromtimestamp(Path(table.file).expanduser().stat().st_mtime, UTC)
        self._rows: dict[str, dict[datetime, Subject]] = defaultdict(dict)
        problems = []
        for row in rows:
            # With no date of its own, a row holds for any day.
            day = _LONG_AGO if row.as_of == now else row.as_of
            given = table.normal(row.fields.pop(ID_COLUMN, ""))
            if causes := list(row.unreadable.values()) + ["it has no id"] * (not given):
                problems.append(f"{row.place}: {'; '.join(causes)}")
            elif (first := self._rows[given].setdefault(day, row)).fields != row.fields:
                problems.append(
                    f"{row.place}: {first.place} gives {given} other values for that date"
                )
        if problems:
            raise InputError(f"Correct {table.file}: {listed(problems, most=5)}.")

    def as_of(self, subject_id: str, now: datetime, stale_after: timedelta) -> Joined | None:
        """The subject's latest row that is not from the future."""
        own = self._rows.get(subject_id, {})
        if not (moment := max((one for one in own if one <= now), default=None)):
            return None
        is_old = moment != _LONG_AGO and now - moment > stale_after
        state = FeedState(
            feed="join",
            service=self.name,
            title="the joined figures",
            freshness="stand_in" if is_old else "live",
            fields=list(own[moment].fields),
            fetched_at=self._saved if moment == _LONG_AGO else moment,
            cause=f"its row is of {moment:%Y-%m-%d}" if is_old else None,
        )
        return Joined(own[moment].fields, state)

    def check(self, ids: Collection[str], now: datetime) -> PullCheck:
        ahead = [one for one in ids if one in self._rows and min(self._rows[one]) > now]
        strangers = sorted(self._rows.keys() - ids)
        joined = sum(one in self._rows for one in ids) - len(ahead)
        troubles = {
            "These ids match nothing in the pull": strangers,
            "These have only later rows": ahead,
        }
        detail = "".join(f" {what}: {listed(own)}." for what, own in troubles.items() if own)
        result = f"{joined:,} of {len(ids):,} have a row.{detail}"
        return PullCheck(f"The join of {self.name}", "warning" if detail else "passed", result)
