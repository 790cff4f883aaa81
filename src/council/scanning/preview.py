"""Trying a pack on its own examples, with no model."""

from collections.abc import Iterator

from council.errors import PackError, suggest
from council.inference.requests import ModelRequest
from council.judging.context import context_of
from council.judging.prompts import JudgePrompts, persona_orders
from council.judging.tensions import tensions_of
from council.packs.spec import Pack
from council.panel.findings import citable
from council.panel.prompts import PersonaPrompts
from council.panel.results import Finding, PersonaResult
from council.subjects.fence import fence
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_STAND_IN_SCORES = {"for": 80.0, "against": 20.0}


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
        if not pack.has_data(name, subject.known):
            continue
        score = _STAND_IN_SCORES[persona.bias]
        result.status, result.median, result.spread = "scored", score, 0.0
        result.findings = [Finding(text="", fields=[], why="(Its finding stands here.)")]
        prompts, facts = PersonaPrompts(pack, name, plain), facts_of(subject, pack, persona.fields)
        data = fence([fact.line for fact in facts])
        if classic:
            yield name, prompts.scoring(data)
        for index in range(0 if classic else pack.samples):
            yield f"{name}, wording {index + 1}", prompts.wording(data, index)[1]
        if evidence := citable(pack, name, subject, score, read={}):
            yield f"{name}, findings, for a stand-in score", prompts.finding(data, evidence, score)
    if scored := [name for name, result in panel.items() if result.status == "scored"]:
        judge = JudgePrompts(pack, plain, explained=True)
        context = context_of(pack, subject, panel, tensions_of(pack, panel), with_long_texts=True)
        order = persona_orders(scored, pack.judge.runs, seed=0)[0]
        request = (
            judge.stated_verdict(context, order, 0) if classic else judge.verdict(context, order, 0)
        )
        yield "judge, run 1, for stand-in scores", request
