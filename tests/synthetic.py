"""Labelled plans for the starter pack, and a council that reads them with known flaws."""

import random
import re
from datetime import UTC, datetime

import numpy as np
from scipy.special import expit

from council.calibration.labelled import Labelled
from council.judging.results import JudgeRun
from council.learning.statement import Statement
from council.subjects.subject import Subject

RULE = {"label": "result", "favourable": "won"}
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def plans(count, seed=0, good_share=0.5, wording=0.0):
    """Only the scripted council can read the end of the long word. `wording` is how often the words tell."""
    chance = random.Random(seed)
    records = []
    for number in range(count):
        good = chance.random() < good_share
        looks_good = good if chance.random() < 0.85 else not good
        word = ("solid" if good else "yacht") if chance.random() < wording else "plain"
        sign = "".join(chance.choices("abcdefgh", k=6)) + "zq"[good] + "zq"[looks_good]
        records.append(
            {
                "id": f"p{seed}-{number}",
                "summary": f"A {word} plan for the office, {'x' * 30}{sign}",
                "result": "won" if good else "lost",
            }
        )
    return records


def reader(request, knowing=True):
    """`knowing` personas are always right, and the judge is 85% of the time."""
    text = getattr(request, "text", None) or request.prompt
    if not (sign := re.search(r"x{30}\w{6}([zq])([zq])", text)) or request.name == "single":
        return None
    good, looks_good = (one == "q" for one in sign.groups())
    if request.name == "judge":
        return {"verdict": "worthwhile" if looks_good else "flawed"}
    seen = good if knowing else looks_good
    return {
        "answer": "yes" if seen == ("champion" in request.name) else "no",
        "score": 90 if seen else 10,
    }


def judged_rows(good, seed, signal=2.5):
    """Rows with these outcomes, of which a noisy council has already spoken."""
    chance = np.random.default_rng(seed)
    evidence = np.where(good, 1, -1) * signal / 2 + chance.normal(size=len(good))
    rows = []
    for number, (favourable, own) in enumerate(zip(good, evidence, strict=True)):
        p = float(expit(own + 1 + chance.normal()))
        support = {"worthwhile": p, "flawed": 1 - p, "no_decision": 0}
        run = JudgeRun.model_construct(
            verdict=max(support, key=support.get), support=support, sampling="probability"
        )
        scores = {"champion": list(100 * expit(own + chance.normal(0, 0.3, 3)))}
        fields = {"budget": float(chance.integers(1000))}
        subject = Subject(id=f"s{seed}-{number}", as_of=NOW, place="", fields=fields)
        rows.append(Labelled(subject, bool(favourable), statement=Statement(scores, {}, [run])))
    return rows
