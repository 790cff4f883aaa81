"""Subjects with their known outcomes, as `eval`, `fit` and `backtest` read them from a file."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from council.calibration.labels import LabelRule
from council.errors import InputError
from council.hashing import digest
from council.learning.statement import Statement
from council.packs.spec import FieldSpec, Pack, column_key
from council.progress import Progress
from council.settings import Settings
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.sources import Input
from council.subjects.subject import Subject, Value

OBSERVED_AT = "observed_at"
_LABEL = "eval_label"


@dataclass(eq=False)
class Labelled:
    """A subject, what became of it and, once it is judged, what the council said."""

    subject: Subject
    favourable: bool | None
    """None if it has no usable label."""
    value: Value | None = None
    """The label or the number, as it was given."""
    verdict: str | None = None
    """The right one, where labels are the pack's own verdicts."""
    dated: bool = False
    """Whether its as-of time is its own, and not just the time at which it was read."""
    observed_at: datetime | None = None
    reviewed: bool = False
    """It was labelled because it went to review, so it is no part of a random sample."""
    statement: Statement | None = None
    further: dict[str, Value] = field(default_factory=dict)
    """Other columns about its outcome, which no model may see."""

    @cached_property
    def key(self) -> str:
        """It differs once the label is corrected."""
        day = self.subject.as_of.date() if self.observed_at else None
        return digest(self.subject.id, day, self.favourable, self.verdict)[:12]

    @cached_property
    def lot(self) -> str:
        """Its place in a random order that is the same every time."""
        return digest(self.subject.identity, self.dated and self.subject.as_of.date())

    @property
    def said(self) -> Statement:
        """Of a row that is known to be judged."""
        assert self.statement
        return self.statement

    def is_right(self, verdict: str | None, favourable: bool) -> bool:
        return (
            verdict == self.verdict if verdict and self.verdict else favourable == self.favourable
        )


def read_labelled(
    data: Input,
    pack: Pack,
    rule: LabelRule,
    options: ReadOptions,
    settings: Settings,
    progress: Progress,
    further: Mapping[str, tuple[str, FieldSpec]] = {},
) -> list[Labelled]:
    """Every row. The label and the `further` columns are taken out before any prompt is made."""
    hidden = {_LABEL: (rule.column, rule.spec), **further}
    for column, _ in hidden.values():
        if column_key(column) in map(column_key, options.map.values()):
            raise InputError(
                f"{column} is the label, so no model may see it. Take it out of --map."
            )
    columns = {name: column for name, (column, _) in hidden.items()}
    specs = {name: spec for name, (_, spec) in hidden.items()}
    now = datetime.now(UTC)
    with ExitStack() as stack:
        mapped = options.model_copy(update={"map": options.map | columns})
        dataset = Dataset(data, pack, mapped, stack, specs | {OBSERVED_AT: FieldSpec(type="date")})
        subjects = list(dataset.subjects(now))
    for note in dataset.notes():
        progress.note(note)
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    labels = [subject.fields.pop(_LABEL, None) for subject in subjects]
    rule = rule.in_unit_of(dataset, _LABEL).for_labels(labels, pack)
    rows = [
        Labelled(
            subject,
            rule.is_favourable(label),
            label,
            rule.verdict_of(label),
            dated=subject.as_of != now,
            observed_at=start_of_day(subject.fields.pop(OBSERVED_AT, None)),
            further={name: subject.fields.pop(name) for name in further if name in subject.fields},
        )
        for subject, label in zip(subjects, labels, strict=True)
    ]
    for index, cause in find_rejections(subjects, pack, settings.max_subject_characters).items():
        subjects[index].rejection = cause
    return rows


def with_labels(rows: list[Labelled], progress: Progress) -> list[Labelled]:
    known = [row for row in rows if row.favourable is not None]
    if len(known) < len(rows):
        progress.note(f"{len(rows) - len(known):,} rows have no usable label, and were left.")
    if len({row.favourable for row in known}) < 2:
        raise InputError(
            "The rows need both favourable and unfavourable labels. Check --favourable, raise "
            "--limit, or shuffle a file that is sorted by label."
        )
    return known


def start_of_day(value: Value | None) -> datetime | None:
    """So that a forward return never joins the data of the day on which it ended."""
    return datetime.fromisoformat(str(value)).replace(tzinfo=UTC) if value else None
