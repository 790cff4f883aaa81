"""Sending the cases that the judge could not settle to a discussion among their personas."""

from contextlib import suppress
from itertools import islice
from statistics import median

from council.deliberation.panel import MODERATOR, Panel, Seat, fewest_turns
from council.deliberation.results import DiscussionResult
from council.deliberation.store import TranscriptStore
from council.deliberation.topic import Topic, numbered
from council.deliberation.transcript import PHASES
from council.errors import CallError
from council.history.database import fold_pending
from council.inference.loop import gather, until
from council.inference.requests import either
from council.judging.results import Result
from council.packs.spec import Pack
from council.progress import Counting
from council.scanning.scan import Scan
from council.subjects.subject import Subject
from council.subjects.wording import facts_of

_LONGEST_FACT = 2400


def is_unsettled(result: Result) -> bool:
    """The judge ran and did not commit. Too little data, or a failure, is nothing to discuss,
    and hostile text would sway a discussion too.
    """
    left_open = result.status in ("judge_uncertain", "no_decision") and result.judge_verdict is None
    return (
        left_open
        and not (result.hostile or result.unread)
        and bool(result.judge_runs)
        and sum(one.median is not None for one in result.personas) > 1
    )


class Escalation:
    """The discussions of one scan: `cases` holds the first results that the judge left open."""

    def __init__(self, scan: Scan) -> None:
        self._scan, self._runtime = scan, scan.runtime
        results = enumerate(scan.checkpoint.results(), 1)
        unsettled = ((at, one) for at, one in results if is_unsettled(one))
        self.cases = dict(islice(unsettled, scan.options.most_escalations))
        self._counting = Counting(scan.progress, "Discussing", len(self.cases) * len(PHASES))
        if left := sum(1 for _ in unsettled):
            scan.progress.note(f"{left:,} more unsettled subjects are over the cap on discussions.")
        self._models = {
            seat: self._runtime.layered(model, scan.scope, self._runtime.settings.seed)
            for seat, model in self._runtime.assign_pack(scan.pack, MODERATOR).items()
        }

    def hold_all(self) -> None:
        self.end(self._runtime.run(gather(map(self._discuss, self.cases))))

    def hold(self, position: int) -> DiscussionResult:
        return self._runtime.run(self._discuss(position))

    def stop(self) -> None:
        self._runtime.loop.stop()

    def end(self, results: list[DiscussionResult]) -> None:
        self._scan.discussions = results
        fold_pending(self._runtime.settings.home, wait=10)

    async def _discuss(self, position: int) -> DiscussionResult:
        """One that fails is stored as incomplete, and the others go on."""
        scan, result = self._scan, self.cases[position]
        if held := scan.checkpoint.discussion(position):
            self._counting.advance(len(PHASES))
            return DiscussionResult.model_validate_json(held)
        topic = _topic(scan.pack, scan.subject(position), result)
        store = TranscriptStore(self._runtime.settings.home, topic, _panel(scan.pack, result))
        with suppress(CallError, TimeoutError):
            with store.in_session(self._models, None) as discussion:
                async with until(scan.options.deadline):
                    for phase in PHASES:
                        await discussion.hold(phase)
                        self._counting.advance()
            scan.checkpoint.record_discussion(position, store.result.model_dump_json())
        return store.result


def _topic(pack: Pack, subject: Subject, result: Result) -> Topic:
    texts = [
        ("the feeds", caveat)
        for caveat in subject.model_copy(update={"steps": result.steps}).caveats()
    ]
    fetched = dict.fromkeys((step.tool, step.result) for step in result.steps if step.result)
    texts += [(f"the tool {tool}", text) for tool, text in fetched]
    for fact in facts_of(subject, pack, pack.council_fields, exact=True):
        if len(fact.text) <= _LONGEST_FACT:
            texts.append((fact.label, fact.line))
            continue
        found = [
            finding
            for one in result.personas
            for finding in one.findings
            if fact.field in finding.fields
        ]
        excerpts = dict.fromkeys(finding.passage.text for finding in found if finding.passage)
        texts += [
            (fact.label, f"{fact.label}, an excerpt: {one}")
            for one in excerpts or [fact.text[:_LONGEST_FACT]]
        ]
    meanings = " ".join(
        f"{name.capitalize()}: {verdict.meaning}" for name, verdict in pack.verdicts.items()
    )
    return Topic(
        question=f"Is this {pack.subject} {either(tuple(pack.verdicts))}?",
        background=" ".join(filter(None, (pack.policy, meanings))),
        options=tuple(pack.verdicts),
        evidence=numbered(texts),
        scan_id=result.scan_id,
        subject_id=result.subject_id,
        snapshot=result.snapshot,
    )


def _panel(pack: Pack, result: Result) -> Panel:
    scores = {one.persona_id: one.median for one in result.personas if one.median is not None}
    spreads = {one.persona_id: one.spread for one in result.personas}
    middle = median(scores.values())
    outlier = max(scores, key=lambda name: abs(scores[name] - middle))
    seats = {
        name: Seat(
            title=(persona := pack.personas[name]).title,
            brief=_brief(pack, name, score, spreads[name]),
            disposition="devil_advocate" if name == outlier else "member",
            temperature=persona.temperature,
        )
        for name, score in scores.items()
    }
    # Each persona has committed in private already, by scoring the subject alone.
    return Panel(
        name=pack.name,
        description=pack.description,
        seats=seats,
        hidden_position_protocol=False,
        summary_every=2 * len(seats),
        max_turns=fewest_turns(len(seats), min_challenges=1),
    )


def _brief(pack: Pack, persona_id: str, score: float, spread: float | None) -> str:
    own = tuple(name for name, one in pack.verdicts.items() if one.favourable == (score > 50))
    conclusion = pack.personas[persona_id].conclusion(score, pack.is_steady(spread))
    return (
        f"{pack.instructions[persona_id]} On your own, you concluded: {conclusion}. "
        f"That points to the answer {either(own)}."
    )
