"""The two gates: whether the judge may run, and whether its runs commit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from council.judging.results import Decision, JudgeRun, Result
from council.packs.spec import NO_DECISION, Pack
from council.panel.results import PersonaResult
from council.subjects.subject import Subject
from council.subjects.wording import has_evidence

# Nearer than this, two verdicts are tied: a server's own rounding can swap them.
_LEAST_LEAD = 0.05

OUT_OF_TIME = Decision(
    status="incomplete", reason="The finish-by time came before it was judged.", out_of_time=True
)


def why_unfit(pack: Pack, subject: Subject) -> Decision | None:
    """The decision on a subject that no persona should read."""
    if subject.lacking:
        return Decision(status="incomplete", reason=subject.lacking)
    if subject.rejection:
        return Decision(status="rejected", reason=subject.rejection)
    return _too_little_data(pack, sum(has_evidence(subject, pack, name) for name in pack.personas))


def integrity_gate(pack: Pack, panel: Mapping[str, PersonaResult], samples: int) -> Decision | None:
    """The decision on a subject that the judge must not see, or None if it passes."""
    lacking: dict[str, list[str]] = {}
    for persona_id in pack.personas:
        result = panel.get(persona_id)
        if result is None or (result.status != "no_data" and len(result.samples) != samples):
            cause = (result and result.cause) or f"it lacks its {samples} samples"
            lacking.setdefault(cause, []).append(persona_id)
    if lacking:
        causes = (f"{', '.join(personas)} failed: {cause}." for cause, personas in lacking.items())
        return Decision(status="incomplete", reason=" ".join(causes))
    return _too_little_data(pack, sum(result.status == "scored" for result in panel.values()))


def _too_little_data(pack: Pack, with_data: int) -> Decision | None:
    if with_data < pack.min_lenses:
        return Decision(
            status="no_decision",
            reason=f"Too little data: {with_data} of {len(pack.personas)} personas had any, "
            f"and the pack needs {pack.min_lenses}.",
        )
    return None


def agreement_gate(pack: Pack, runs: Sequence[JudgeRun]) -> Decision:
    votes = Counter(run.verdict for run in runs)
    needed = len(runs) if pack.judge.agreement == "unanimous" else len(runs) // 2 + 1
    agreed = next((verdict for verdict, count in votes.items() if count >= needed), None)
    p_favourable = fmean(_favourable_share(pack, run) for run in runs)
    if agreed is None:
        tally = sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))
        split = ", ".join(f"{count} for {verdict}" for verdict, count in tally)
        reason = f"The judge's runs split: {split}."
        return Decision(status="judge_uncertain", reason=reason, p_favourable=p_favourable)
    if agreed == NO_DECISION:
        reason = "The judge found that the picture does not resolve."
        return Decision(status="no_decision", reason=reason, p_favourable=p_favourable)
    conviction = median(run.support.get(agreed, 0.0) for run in runs)
    if median(_lead(pack, run, agreed) for run in runs) < _LEAST_LEAD:
        reason = f"The judge's runs named {agreed}, but at {conviction:.2f} it is no clear first."
        return Decision(status="judge_uncertain", reason=reason, p_favourable=p_favourable)
    return Decision(
        status="decided",
        verdict=agreed,
        conviction=conviction,
        action=pack.verdicts[agreed].action_at(conviction),
        p_favourable=p_favourable,
        judge_verdict=agreed,
        judge_conviction=conviction,
        judge_favourable=pack.verdicts[agreed].favourable,
    )


def reading_gate(pack: Pack, result: Result) -> Result:
    """With pages unread, or after a tool failed, a subject can be condemned, but not cleared."""
    failed = {
        f"The tool {one.tool} failed: {one.error}.": None for one in result.steps if one.error
    }
    if not (result.unread or failed) or result.status in ("incomplete", "rejected"):
        return result
    said = (result.reason, result.unread, *failed)
    changes: dict[str, Any] = {"reason": " ".join(filter(None, said))}
    if result.verdict and pack.verdicts[result.verdict].favourable:
        changes |= dict.fromkeys(("verdict", "conviction", "action")) | {"status": "no_decision"}
    return result.model_copy(update=changes)


def _lead(pack: Pack, run: JudgeRun, verdict: str) -> float:
    """Over the likeliest other answer or, where only one conviction is stated, over chance."""
    own = run.support.get(verdict, 0.0)
    if run.sampling == "classic":
        return own - 1 / (len(pack.verdicts) + 1)
    return own - max(share for name, share in run.support.items() if name != verdict)


def _favourable_share(pack: Pack, run: JudgeRun) -> float:
    """Among the verdicts alone, since an abstention speaks for neither side."""
    shares = run.support if run.sampling == "probability" else {run.verdict: 1.0}
    good, bad = (
        sum(shares.get(name, 0.0) for name, one in pack.verdicts.items() if one.favourable == side)
        for side in (True, False)
    )
    return good / (good + bad) if good + bad else 0.5
