"""The pack's data checks, run by Great Expectations before any model call."""

import logging
import reprlib
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import great_expectations as gx
import great_expectations.expectations as expect
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from council.errors import CouncilError, listed
from council.packs.spec import FieldSpec, Pack
from council.subjects.subject import Subject

# Great Expectations keeps one context for the whole process.
_ONE_AT_A_TIME = threading.Lock()
# It sets this logger to INFO, and then announces a folder that it never uses.
logging.getLogger(ProgressBarsConfig.__module__).setLevel(logging.WARNING)


class _Check(NamedTuple):
    expectation: Any
    cell: Callable[[Subject], object]
    """What the expectation's column holds for a subject."""
    cause: Callable[[object], str]
    """Why a subject with that cell is rejected."""
    of_values: bool = False
    """It says nothing about a column with no value in it."""


def find_rejections(subjects: Iterable[Subject], pack: Pack, longest: int) -> dict[int, str]:
    """The cause for each subject that fails a check, by its index. `longest` is in characters."""
    checks = {check.expectation.column: check for check in _checks(pack, longest)}
    places, rows = [], []
    for subject in subjects:
        places.append(subject.place)
        rows.append([check.cell(subject) for check in checks.values()])
    frame = pd.DataFrame(rows, columns=list(checks), dtype=object)
    # Each expectation takes time, so those that can find nothing are left out.
    needed = [
        check.expectation
        for column, check in checks.items()
        if not check.of_values or frame[column].notna().any()
    ]
    failures = _failing_rows(frame, needed)
    causes: dict[int, list[str]] = {}
    for column, check in checks.items():
        for row in failures.get(column, ()):
            causes.setdefault(row, []).append(check.cause(frame.at[row, column]))
    return {row: f"{places[row]}: {'; '.join(found)}." for row, found in causes.items()}


def _checks(pack: Pack, longest: int) -> Iterator[_Check]:
    yield _Check(
        expect.ExpectColumnValuesToBeNull(column="earlier row with this id"),
        lambda subject: subject.repeats,
        lambda place: (
            f"its id is not unique: {place} has it too. Give each row its own, or another as_of"
        ),
    )
    yield _Check(
        expect.ExpectColumnValuesToBeNull(column="cells of a wrong type"),
        lambda subject: (
            subject.unreadable.get("row") or "; ".join(subject.unreadable.values()) or None
        ),
        str,
    )
    yield _Check(
        expect.ExpectColumnValuesToBeBetween(column="characters", max_value=longest),
        lambda subject: sum(
            len(str(subject.fields.get(name, ""))) for name in pack.fields_read_whole
        ),
        lambda length: (
            f"it holds {length:,} characters, and one subject may cost at most {longest:,}. "
            "Split it, or raise the setting max_subject_characters"
        ),
    )
    for name, spec in pack.fields.items():
        yield from _field_checks(name, spec)


def _field_checks(name: str, spec: FieldSpec) -> Iterator[_Check]:
    def value(subject: Subject) -> object:
        return subject.fields.get(name)

    if spec.required:
        yield _Check(
            expect.ExpectColumnValuesToNotBeNull(column=f"{name} present"),
            lambda subject: (
                (name in subject.fields or {name, "row"} & subject.unreadable.keys()) or None
            ),
            lambda _: f"{name} is required, and is empty",
        )
    if spec.min is not None or spec.max is not None:
        bounds = {"at least": spec.min, "at most": spec.max}
        allowed = " and ".join(f"{word} {at:g}" for word, at in bounds.items() if at is not None)
        hint = " (write 12% as 0.12 or as 12%)" if spec.is_fraction else ""
        yield _Check(
            expect.ExpectColumnValuesToBeBetween(
                column=f"{name} range", min_value=spec.min, max_value=spec.max
            ),
            value,
            lambda number: f"{name} is {number}, and must be {allowed}{hint}",
            of_values=True,
        )
    if choices := spec.choices:
        yield _Check(
            expect.ExpectColumnValuesToBeInSet(column=f"{name} choices", value_set=choices),
            value,
            lambda text: f"{name} is {reprlib.repr(text)}, and must be one of: {listed(choices)}",
            of_values=True,
        )


def _failing_rows(frame: pd.DataFrame, expectations: list[Any]) -> dict[str, list[int]]:
    return {
        expectation.column: outcome.result.get("unexpected_index_list", [])
        for expectation, outcome in zip(expectations, validate(frame, expectations), strict=True)
    }


def validate(frame: pd.DataFrame, expectations: list[Any]) -> list[Any]:
    """The result of each expectation, in their order. No two may be on the same column."""
    with _ONE_AT_A_TIME:
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = ProgressBarsConfig(globally=False)
        asset = context.data_sources.add_pandas("input").add_dataframe_asset("subjects")
        batch = asset.add_batch_definition_whole_dataframe("rows").get_batch({"dataframe": frame})
        suite = gx.ExpectationSuite("pack", expectations=expectations)
        report = batch.validate(suite, result_format="COMPLETE")
    by_column = {}
    for outcome in report.results:
        assert outcome.expectation_config is not None
        column = outcome.expectation_config.kwargs.get("column")
        if not outcome.success and not outcome.result:
            raise CouncilError(
                f"The data check of {column} could not run: {outcome.exception_info}"
            )
        by_column[column] = outcome
    return [by_column[getattr(expectation, "column", None)] for expectation in expectations]
