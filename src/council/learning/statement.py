"""What the council said of one subject, as a fit reads it."""

import math
from statistics import fmean, geometric_mean, median
from typing import NamedTuple, Self

from council.judging.gates import agreement_gate
from council.judging.hostility import withheld
from council.judging.results import Decision, JudgeRun, Result
from council.packs.spec import NO_DECISION, Pack

JUDGE, PANEL = "The judge", "The panel as a whole"
_LEAST = 1e-4
_CLEAR_LOG_ODDS = 3.5


class Statement(NamedTuple):
    """The panel's scores and the judge's runs. It has no runs if there was too little data."""

    scores: dict[str, list[float]]
    """Each sample's, by persona."""
    states: dict[tuple[str, str], str]
    runs: list[JudgeRun]
    hostile: bool = False

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(
            {
                one.persona_id: [sample.score for sample in one.samples]
                for one in result.personas
                if one.samples
            },
            {(one.first, one.second): one.state for one in result.tensions},
            result.judge_runs,
            result.hostile,
        )

    def unfitted(self, pack: Pack) -> Decision:
        if not self.runs:
            return Decision(status="no_decision")
        return self._guarded(pack, agreement_gate(pack, self.runs))

    def weighted(self, pack: Pack, chance: float) -> Decision:
        """With `chance` as each run's share of the favourable side. The judge still names the kind."""
        runs = [
            run.model_copy(
                update={
                    "support": (support := _weighted(pack, run, chance)),
                    "verdict": max(support, key=support.__getitem__),
                    "sampling": "probability",
                }
            )
            for run in self.runs
        ]
        decision = agreement_gate(pack, runs)
        if decision.verdict and decision.judge_favourable != (chance > 0.5):
            reason = f"The likeliest verdict is {decision.verdict}, but the other side is likelier."
            decision = Decision(status="judge_uncertain", reason=reason, p_favourable=chance)
        return self._guarded(pack, decision)

    def numbers(self, pack: Pack) -> dict[str, float]:
        """By their source, and after a colon by what they are. A clear case is about 1 or -1."""
        shares = [_shares(pack, run) for run in self.runs]
        mean = {name: fmean(one[name] for one in shares) for name in shares[0]}
        good, bad = (
            sum(mean[name] for name, one in pack.verdicts.items() if one.favourable == side)
            for side in (True, False)
        )
        overall = geometric_mean(max(median(own) / 100, _LEAST) for own in self.scores.values())
        numbers = {JUDGE: _log_odds(good / (good + bad)), PANEL: _log_odds(overall)}
        numbers |= {f"{JUDGE}:{name}": share for name, share in mean.items()}
        for name, own in self.scores.items():
            numbers |= {f"{name}:{at}": _log_odds(score / 100) for at, score in enumerate(own)}
            numbers[f"{name}:spread"] = (max(own) - min(own)) / 100
        states = ("both_for", "both_against", "first_for", "second_for")
        return numbers | {
            f"{first} {second}:{state}": float(state == held) / 2
            for (first, second), held in self.states.items()
            if held != "no_data"
            for state in states
        }

    def _guarded(self, pack: Pack, decision: Decision) -> Decision:
        is_condemned = decision.judge_favourable is False
        return withheld(decision) if self.hostile and not is_condemned else decision


def _shares(pack: Pack, run: JudgeRun) -> dict[str, float]:
    """A classic run states one conviction, so the other verdicts share the rest."""
    rest = (1 - run.support[run.verdict]) / len(pack.verdicts)
    return {name: max(run.support.get(name, rest), 1e-12) for name in (*pack.verdicts, NO_DECISION)}


def _weighted(pack: Pack, run: JudgeRun, chance: float) -> dict[str, float]:
    shares, sides = _shares(pack, run), {True: chance, False: 1 - chance}
    held = dict.fromkeys(sides, 0.0)
    for name, verdict in pack.verdicts.items():
        held[verdict.favourable] += shares[name]
    return {
        name: sides[verdict.favourable] * shares[name] / held[verdict.favourable]
        for name, verdict in pack.verdicts.items()
    }


def _log_odds(share: float) -> float:
    bounded = min(max(share, _LEAST), 1 - _LEAST)
    return math.log(bounded / (1 - bounded)) / _CLEAR_LOG_ODDS
