"""The mistakes that a well-formed pack.yaml can still hold."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from council.errors import suggest
from council.packs.spec import NO_DECISION, FieldSpec, PackSpec, column_key

Place = tuple[str | int, ...]
SUBJECT_COLUMNS = ("id", "as_of", "feed_states")


class Mistake(NamedTuple):
    """Something wrong in a pack, and where in pack.yaml it stands."""

    place: Place
    message: str


def find_mistakes(pack: PackSpec) -> Iterator[Mistake]:
    yield from _field_names(pack)
    for name, field in pack.fields.items():
        yield from _field_options(pack, name, field)
    yield from _personas(pack)
    yield from _pairs(pack)
    yield from _verdicts(pack)
    yield from _unknown(("judge", "fields"), pack.judge.fields, pack.fields, "field")
    yield from _precedents(pack)


def _unknown(
    place: Place, names: Sequence[str], known: Iterable[str], noun: str
) -> Iterator[Mistake]:
    for position, name in enumerate(names):
        if name not in known:
            yield Mistake((*place, position), f"Unknown {noun} {name!r}. {suggest(name, known)}")
        elif name in names[:position]:
            yield Mistake((*place, position), f"The {noun} {name!r} stands twice. Remove one.")


def _field_names(pack: PackSpec) -> Iterator[Mistake]:
    owners = {column_key(name): f"the subject's own {name}" for name in SUBJECT_COLUMNS}
    labelled: dict[str, str] = {}
    for name, field in pack.fields.items():
        owner = f"the field {name}"
        for column in (name, *field.aliases, *field.percent_aliases):
            if (first := owners.setdefault(column_key(column), owner)) != owner:
                yield Mistake(("fields", name), f"{column!r} already names {first}. Rename it.")
        if (twin := labelled.setdefault(pack.labels[name], name)) != name:
            yield Mistake(
                ("fields", name, "label"),
                f"The field {twin} has the same label, and findings cite labels. Change one.",
            )


def _field_options(pack: PackSpec, name: str, field: FieldSpec) -> Iterator[Mistake]:
    numeric = ("number", "integer")
    needs = dict.fromkeys(("min", "max", "bands", "coarse", "compare"), numeric) | {
        "format": ("date",) if field.format == "age" else numeric,
        "future": ("date",),
        "stale_after_days": ("date",),
        "choices": ("text",),
        "long": ("text",),
        "words": ("boolean",),
    }
    for option, types in needs.items():
        if option in field.model_fields_set and field.type not in types:
            yield Mistake(
                ("fields", name, option),
                f"{option} does not apply to the type {field.type}. "
                f"Set type to {' or '.join(types)}, or remove it.",
            )
    if field.absent and field.required:
        message = "A row without a required field is rejected. Remove absent, or required."
        yield Mistake(("fields", name, "absent"), message)
    if field.percent_aliases and not field.is_fraction:
        message = "Only a share or a change comes in percent. Set format to percent or change."
        yield Mistake(("fields", name, "percent_aliases"), message)
    if field.min is not None and field.max is not None and field.min > field.max:
        yield Mistake(("fields", name, "min"), "min is above max. Swap them.")
    if field.compare:
        numbers = [other for other, spec in pack.fields.items() if spec.is_numeric]
        place = ("fields", name, "compare", "field")
        yield from _unknown(place, [field.compare.field], numbers, "numeric field")


def _personas(pack: PackSpec) -> Iterator[Mistake]:
    if pack.min_lenses > len(pack.personas):
        yield Mistake(("min_lenses",), f"There are only {len(pack.personas)} personas. Lower it.")
    for name, persona in pack.personas.items():
        place = ("personas", name)
        if name in ("judge", "moderator"):
            yield Mistake(place, f"{name!r} is reserved. Give this persona another id.")
        yield from _unknown((*place, "fields"), persona.fields, pack.fields, "field")
        if all(field in pack.fields and pack.fields[field].context for field in persona.fields):
            yield Mistake((*place, "fields"), "It sees only context fields. Add one that is data.")
        if persona.examples and pack.prompt_order == "subject_first":
            message = "Examples stand before the subject. Remove them, or prompt_order."
            yield Mistake((*place, "examples"), message)
        asked = [wording.ask for wording in persona.wordings]
        yield from _unknown((*place, "questions"), asked, asked, "wording")
        for position, wording in enumerate(persona.wordings):
            own = not isinstance(persona.questions[position], str)
            answers = (*place, "questions", position) if own else (*place, "answers")
            if len(set(wording.answers.values())) == 1:
                yield Mistake(answers, "Every answer has the same score. Make them differ.")
        for position, field in enumerate(persona.fields):
            compare = pack.fields[field].compare if field in pack.fields else None
            if compare and compare.field in pack.fields and compare.field not in persona.fields:
                yield Mistake(
                    (*place, "fields", position),
                    f"{field} is compared with {compare.field}. Add that to the slice too.",
                )


def _pairs(pack: PackSpec) -> Iterator[Mistake]:
    for position, pair in enumerate(pack.pairs):
        yield from _unknown(("pairs", position, "between"), pair.between, pack.personas, "persona")


def _verdicts(pack: PackSpec) -> Iterator[Mistake]:
    if NO_DECISION in pack.verdicts:
        yield Mistake(("verdicts", NO_DECISION), "The judge can always abstain. Remove this entry.")
    if len({verdict.favourable for verdict in pack.verdicts.values()}) == 1:
        yield Mistake(("verdicts",), "Mark at least one verdict favourable, and one not.")
    for name, verdict in pack.verdicts.items():
        yield from _unknown(("verdicts", name, "needs"), verdict.needs, pack.personas, "persona")
        if isinstance(verdict.action, dict) and 0 not in verdict.action:
            yield Mistake(
                ("verdicts", name, "action"),
                f"There is no action below conviction {min(verdict.action):g}. Add one for 0.",
            )


def _precedents(pack: PackSpec) -> Iterator[Mistake]:
    for position, precedent in enumerate(pack.judge.precedents):
        place = ("judge", "precedents", position)
        yield from _unknown((*place, "against"), precedent.against, pack.personas, "persona")
        yield from _unknown((*place, "no_data"), precedent.no_data, pack.personas, "persona")
        verdicts = [*pack.verdicts, NO_DECISION]
        yield from _unknown((*place, "verdict"), [precedent.verdict], verdicts, "verdict")
