"""Trying a pack on its own examples, with no model."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from council.errors import InputError, PackError, suggest
from council.inference.asks import Ask
from council.judging.brief import brief_on
from council.judging.prompts import Bench, persona_orders
from council.packs.spec import Pack
from council.panel.lens import Lens
from council.panel.prompts import PersonaPrompts
from council.panel.results import Finding, PersonaResult
from council.settings import MAX_SUBJECT_CHARACTERS
from council.subjects.source import ReadOptions, Source
from council.subjects.subject import Subject

_STAND_IN_SCORE = 80.0


def checked_subjects(pack: Pack, file: Path, besides: str | None = None) -> list[Subject]:
    """The subjects of one of the pack's files, once they have passed its own data checks.

    Each key must be a field, or start with `besides`.
    """
    try:
        with ExitStack() as stack:
            source = Source(file, pack, ReadOptions(), stack)
            subjects = list(source.subjects(datetime.now(UTC)))
    except InputError as error:
        raise PackError(str(error)) from None
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    mistakes = [
        f"{place}: Unknown field {key!r}. {suggest(key, pack.fields)}"
        for key, place in source.columns_left.items()
        if not (besides and key.startswith(besides))
    ]
    mistakes += find_rejections(subjects, pack, MAX_SUBJECT_CHARACTERS).values()
    if mistakes:
        raise PackError("\n".join(f"{file}: {mistake}" for mistake in mistakes))
    return subjects


def preview_prompts(
    pack: Pack, examples: list[Subject], example_id: str | None, classic: bool
) -> Iterator[tuple[str, Ask]]:
    """Each prompt with a title. Where one holds a model's answers, stand-ins take their place."""
    by_id = {example.id: example for example in examples}
    if example_id and example_id not in by_id:
        raise PackError(f"The pack has no example {example_id!r}. {suggest(example_id, by_id)}")
    subject = by_id[example_id] if example_id else examples[0]
    panel = {}
    for name, persona in pack.personas.items():
        lens = Lens(pack, name, subject)
        result = panel[name] = PersonaResult(persona_id=name, title=persona.title, status="no_data")
        if not lens.has_data:
            continue
        result.status, result.median, result.spread = "scored", _STAND_IN_SCORE, 0.0
        result.findings = [Finding(text="(Its findings stand here.)", fields=[])]
        prompts = PersonaPrompts(pack, name, lens.facts)
        if classic:
            yield name, prompts.scoring(explain=True)
        else:
            for index in range(pack.samples):
                yield f"{name}, wording {index + 1}", prompts.wording(index)[1]
            yield (
                f"{name}, findings, for a stand-in score",
                prompts.findings(_STAND_IN_SCORE, pack.samples),
            )
    if scored := [name for name, result in panel.items() if result.status == "scored"]:
        bench, brief = Bench(pack), brief_on(pack, subject, panel, with_long_texts=True)
        order = persona_orders(scored, pack.judge.runs, seed=0)[0]
        ask = (
            bench.stated_verdict(brief, order, 0, True)
            if classic
            else bench.verdict(brief, order, 0)
        )
        yield "judge, run 1, for stand-in scores", ask
