"""Which column fills which field."""

from collections.abc import Iterable, Mapping

from council.errors import InputError, listed, suggest
from council.packs.rules import SUBJECT_COLUMNS
from council.packs.spec import Pack, column_key


class Columns:
    """Matches headers to fields: by `--map`, else by the field's name, else by an alias."""

    def __init__(self, pack: Pack, mapping: Mapping[str, str]) -> None:
        self._pack = pack
        fields = {column_key(name): name for name in (*SUBJECT_COLUMNS, *pack.fields)}
        self._mapped: dict[str, str] = {}
        for field, column in mapping.items():
            if column_key(field) not in fields:
                raise InputError(
                    f"--map {field}={column}: the {pack.name} pack has no field {field!r}. "
                    f"The form is FIELD=COLUMN. {suggest(field, fields.values())}"
                )
            self._mapped[fields[column_key(field)]] = column
        # A mapped column fills only what it is mapped to, and `FIELD=` leaves a field out.
        taken = {column_key(column) for column in self._mapped.values()}
        self._wanted: dict[str, list[str]] = {}
        for name in fields.values():
            names = [name, *pack.fields[name].aliases] if name in pack.fields else [name]
            keys = [key for key in map(column_key, names) if key not in taken]
            if name in self._mapped:
                keys = [column_key(self._mapped[name])] if self._mapped[name] else []
            self._wanted[name] = keys
        self._keys = {key for keys in self._wanted.values() for key in keys}

    def wants(self, header: str) -> bool:
        return column_key(header) in self._keys

    def match(self, headers: Iterable[str]) -> dict[str, list[str]]:
        """Each field's columns: several where records spell one name in several ways."""
        by_key: dict[str, list[str]] = {}
        for header in headers:
            by_key.setdefault(column_key(header), []).append(header)
        return {
            field: next(by_key[key] for key in keys if key in by_key)
            for field, keys in self._wanted.items()
            if any(key in by_key for key in keys)
        }

    def require_usable(self, headers: list[str], source: str) -> None:
        matched = self.match(headers)
        for field, column in self._mapped.items():
            if column and field not in matched:
                raise InputError(
                    f"--map {field}={column}: {source} has no column {column!r}. "
                    f"{suggest(column, headers)}"
                )
        fields = self._pack.fields
        if not fields.keys() & matched.keys():
            raise InputError(
                f"No column of {source} matches a field of the {self._pack.name} pack. "
                f"Its columns: {listed(headers)}. The pack's fields: {listed(fields)}. "
                "Pass --map FIELD=COLUMN, or choose another --pack."
                + " For a list of ids, use --watchlist."
                * bool(self._pack.feeds and "id" in matched)
            )
        for field, spec in fields.items():
            if spec.required and field not in matched:
                raise InputError(
                    f"The {self._pack.name} pack requires {field}, and {source} has no such "
                    f"column. Pass --map {field}=COLUMN with one of: {listed(headers)}."
                )
