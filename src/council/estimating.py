"""What a scan would cost: its steps are rehearsed on a sample of its subjects, with no model call."""

import json
import random
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from council.history.database import HistoryHeldError, snapshot
from council.inference.cache import CacheScope
from council.inference.model import Model
from council.inference.offsets import FINGERPRINT, label_of, offsets_for
from council.inference.rehearsal import Guess, RehearsedModel
from council.inference.requests import ModelRequest
from council.packs.spec import Pack
from council.panel.prompts import PersonaPrompts
from council.pipeline import decide
from council.runtime import Council, Runtime
from council.scanning.batches import Batch
from council.scanning.job import ScanJob
from council.subjects.subject import Subject

_MOST_REHEARSED = 300
_EARLIER_SCANS = """
SELECT scan_id, CAST(models AS VARCHAR), epoch(finished_at - started_at), prompt_tokens
FROM scans WHERE pack = ? AND finished_at IS NOT NULL AND prompt_tokens > 0
ORDER BY started_at DESC LIMIT 20
"""
_LEANINGS = """
SELECT 'persona_' || persona_id, avg(CAST(median > 50 AS DOUBLE)) FROM persona_results
WHERE scan_id = $scan AND median IS NOT NULL GROUP BY ALL
UNION ALL
SELECT 'judge', avg(CAST(p_favourable > 0.5 AS DOUBLE)) FROM verdicts
WHERE scan_id = $scan AND p_favourable IS NOT NULL GROUP BY ALL HAVING count(*) > 0
"""


class Estimate(NamedTuple):
    """What a scan would cost. Prompt tokens include those that a server's prefix cache will hold."""

    subjects: int
    requests: int
    prompt_tokens: int
    output_tokens: int
    reused_requests: int
    """Those that stored answers save. They are not among the `requests`."""
    seconds: int | None
    """At the pace of earlier scans with this pack and these models. None if there are none."""


class _EarlierScan(NamedTuple):
    id: str
    models: str
    seconds: float
    prompt_tokens: int


class _Rehearsal(Runtime):
    """Another runtime's models, which are taken to hold the weights that they last held."""

    def __init__(self, real: Runtime, pack: Pack, guess: Guess) -> None:
        super().__init__(real.settings, real.progress, real.loop, real.models, real.cache)
        self.offsets = offsets_for(pack, real.settings.home)
        self._guess = guess
        self._rehearsed: list[RehearsedModel] = []

    def layered(self, model: Model, scope: CacheScope, seed: int) -> Model:
        weights = self.run(self._weights_of(model))
        self._rehearsed.append(RehearsedModel(model, self.cache, scope, weights, seed, self._guess))
        return self._rehearsed[-1]

    def take_cost(self) -> Counter[str]:
        return sum((self.run(model.take_cost()) for model in self._rehearsed), Counter[str]())

    async def _probe(self, models: set[Model], deadline: datetime | None) -> None:
        for model in models:
            tuned = self.offsets.get(label_of(model.name, model.profile.plain), {})
            last = self.cache.last_fingerprint(model.identity) or tuned.get(FINGERPRINT, {})
            self._fingerprints[model] = last
            if not self.settings.sampling and any("classic" in probe for probe in last):
                model.profile.probabilities = False


def estimate(job: ScanJob) -> Estimate:
    pack, options, progress = job.pack, job.options, job.runtime.progress
    if options.reach or options.escalate:
        progress.warn("Investigations and discussions depend on the verdicts, and are not counted.")
    count, drawn, subjects = _sample(job)
    earlier, leanings = _history(job)
    rehearsal = _Rehearsal(job.runtime, pack, partial(_guess, pack, _sides(pack), leanings))
    scope = CacheScope("rehearsal", options.fresh)
    council = rehearsal.council(pack, scope, explain=options.explain, offsets=rehearsal.offsets)
    cost = rehearsal.take_cost()
    if cost["requests"]:
        progress.note(f"{cost['requests']:,} of the requests measure the model's offsets, once.")
    decide(council, Batch(1, subjects))
    cost.update({kind: round(own * count / drawn) for kind, own in rehearsal.take_cost().items()})
    counts = {kind: cost[kind] for kind in Estimate._fields[1:-1]}
    return Estimate(count, **counts, seconds=_seconds(council, earlier, cost["prompt_tokens"]))


def _sample(job: ScanJob) -> tuple[int, int, dict[int, Subject]]:
    """How many subjects there are, how many were drawn, and those of them that pass the checks."""
    from council.subjects.checks import find_rejections  # It takes seconds to import.

    dataset = job.dataset_of(job.pull_feeds() if job.dataset is None else None)
    wanted = set(random.Random(0).sample(range(dataset.count), min(dataset.count, _MOST_REHEARSED)))
    drawn = [one for at, one in enumerate(dataset.subjects(datetime.now(UTC))) if at in wanted]
    rejected = find_rejections(drawn, job.pack, job.runtime.settings.max_subject_characters)
    return (
        dataset.count,
        len(drawn),
        {at: one for at, one in enumerate(drawn) if at not in rejected},
    )


def _history(job: ScanJob) -> tuple[list[_EarlierScan], dict[str, float]]:
    """The pack's latest scans, and how often each role was for a subject in the largest."""
    try:
        with snapshot(job.runtime.settings.home) as database:
            rows = database.execute(_EARLIER_SCANS, [job.pack.name]).fetchall()
            scans = list(map(_EarlierScan._make, rows))
            largest = max(scans, key=lambda scan: scan.prompt_tokens).id if scans else None
            return scans, dict(database.execute(_LEANINGS, {"scan": largest}).fetchall())
    except HistoryHeldError:
        job.runtime.progress.note("Another program holds the history, so no time is estimated.")
        return [], {}


def _sides(pack: Pack) -> dict[str, dict[bool, str]]:
    """By question, the firmest answer for a subject and against it."""
    return {
        key: {side: wording.firmest(side) for side in (True, False)}
        for name, persona in pack.personas.items()
        for key, wording in zip(
            PersonaPrompts(pack, name, plain=False).question_keys, persona.wordings, strict=True
        )
    }


def _guess(
    pack: Pack,
    sides: Mapping[str, Mapping[bool, str]],
    leanings: Mapping[str, float],
    request: ModelRequest,
    chance: float,
) -> dict[str, Any]:
    """The side decides what else is asked: a persona that finds no fault writes less."""
    in_favour = chance < leanings.get(request.name, 0.6)
    verdicts = (name for name, verdict in pack.verdicts.items() if verdict.favourable == in_favour)
    return {
        "answer": sides.get(request.question_key, {}).get(in_favour),
        "score": 80 if in_favour else 20,
        "verdict": next(verdicts, next(iter(pack.verdicts))),
        "conviction": 0.9,
    }


def _seconds(council: Council, earlier: list[_EarlierScan], prompt_tokens: int) -> int | None:
    """By the three scans nearest in size, since a small one is mostly its start."""
    names = {role: model.name for role, model in council.models.items()}
    alike = [scan for scan in earlier if json.loads(scan.models or "{}") == names]
    nearest = sorted(alike, key=lambda scan: abs(scan.prompt_tokens - prompt_tokens))[:3]
    paces = [scan.seconds / scan.prompt_tokens for scan in nearest]
    return round(prompt_tokens * median(paces)) if paces else None
