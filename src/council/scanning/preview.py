"""Trying a pack on its own examples, with no model."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

from council.errors import InputError, PackError, suggest
from council.inference.requests import ModelRequest
from council.judging.context import context_of
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.tensions import tensions_of
from council.packs.spec import Pack
from council.panel.prompts import PersonaPrompts
from council.panel.results import Finding, PersonaResult
from council.settings import MAX_SUBJECT_CHARACTERS
from council.subjects.dataset import Dataset, ReadOptions
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_STAND_IN_SCORE = 80.0


def checked_subjects(pack: Pack, file: Path, besides: str | None = None) -> list[Subject]:
    """The subjects of one of the pack's files, once they have passed its own data checks.

    Each key must be a field, or start with `besides`.
    """
    try:
        with ExitStack() as stack:
            dataset = Dataset(file, pack, ReadOptions(), stack)
            subjects = list(dataset.subjects(datetime.now(UTC)))
    except InputError as error:
        raise PackError(str(error)) from None
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    mistakes = [
        f"{place}: Unknown field {key!r}. {suggest(key, pack.fields)}"
        for key, place in dataset.columns_left.items()
        if not (besides and key.startswith(besides))
    ]
    mistakes += find_rejections(subjects, pack, MAX_SUBJECT_CHARACTERS).values()
    if mistakes:
        raise PackError("\n".join(f"{file}: {mistake}" for mistake in mistakes))
    return subjects


def preview_prompts(
    pack: Pack, examples: list[Subject], example_id: str | None, classic: bool, plain: bool = True
) -> Iterator[tuple[str, ModelRequest]]:
    """Each prompt with a title. Where one holds a model's answers, stand-ins take their place."""
    by_id = {example.id: example for example in examples}
    if example_id and example_id not in by_id:
        raise PackError(f"The pack has no example {example_id!r}. {suggest(example_id, by_id)}")
    subject = by_id[example_id] if example_id else examples[0]
    panel = {}
    for name, persona in pack.personas.items():
        result = panel[name] = PersonaResult(persona_id=name, title=persona.title, status="no_data")
        if not pack.has_data(name, subject.fields):
            continue
        result.status, result.median, result.spread = "scored", _STAND_IN_SCORE, 0.0
        result.findings = [Finding(text="(Its findings stand here.)", fields=[])]
        prompts, facts = PersonaPrompts(pack, name, plain), facts_of(subject, pack, persona.fields)
        data = fence([fact.line for fact in facts])
        if classic:
            yield name, prompts.scoring(data, explain=True)
            continue
        for index in range(pack.samples):
            yield f"{name}, wording {index + 1}", prompts.wording(data, index)[1]
        findings = prompts.findings(data, facts, _STAND_IN_SCORE, pack.samples)
        yield f"{name}, findings, for a stand-in score", findings
    if scored := [name for name, result in panel.items() if result.status == "scored"]:
        judge = JudgePrompts(pack, plain)
        context = context_of(pack, subject, panel, tensions_of(pack, panel), with_long_texts=True)
        order = persona_orders(scored, pack.judge.runs, seed=0)[0]
        request = (
            judge.stated_verdict(context, order, 0, True)
            if classic
            else judge.verdict(context, order, 0)
        )
        yield "judge, run 1, for stand-in scores", request
