"""The council's rules as both peers apply them, with nothing but the standard library.

A peer's job file holds, ready made, the prompts and schemas of council's own `classic` sampling.
"""

import json
from statistics import median
from typing import Any

Json = dict[str, Any]

SAMPLES = 3
ATTEMPTS = 3


def valid(text: str | None) -> Json | None:
    try:
        return dict(json.loads(text or ""))
    except ValueError:
        return None


def shape_of(ask: Json) -> Json:
    """The fields of a request's body that hold the reply to its schema."""
    schema = {"name": ask["name"], "strict": True, "schema": ask["schema"]}
    return ask["compact"] or {"response_format": {"type": "json_schema", "json_schema": schema}}


def judge_asks(job: Json, subject: Json, panel: dict[str, list[Json]]) -> list[Json]:
    """One a run, each with the personas in another order. What they share comes first."""
    scores = {name: [one["score"] for one in samples] for name, samples in panel.items()}
    findings, stances = [], {}
    for name, samples in panel.items():
        persona, middle = job["personas"][name], median(scores[name])
        typical = min(samples, key=lambda one: abs(one["score"] - middle))
        findings.append(f"{persona['title']}: {' '.join(f['reason'] for f in typical['findings'])}")
        stances[name] = f"{persona['title']}: {persona['concludes'][middle <= 50]} ({middle})"
    states = ("both_against", "second_for", "first_for", "both_for")
    tensions = []
    for pair in job["pairs"]:
        first, second = (median(scores[name]) > 50 for name in pair["between"])
        tensions.append(f"- {pair[states[2 * first + second]]}")
    shared = [subject["data"], "The panel's findings:", "<data>", *findings, "</data>"]
    shared += ["Tensions, to be read first:", *tensions, "The panel:"]
    judge = job["judge"]
    return [
        judge | {"user": "\n".join([*shared, *map(stances.__getitem__, order), judge["user"]])}
        for order in job["orders"]
    ]


def outcome(panel: dict[str, list[Json]], runs: list[Json | None]) -> Json:
    verdicts = {run and run["verdict"] for run in runs}
    agreed = "decided" if len(verdicts) == 1 else "judge_uncertain"
    status = agreed if runs and None not in verdicts else "incomplete"
    return {"status": status, "panel": panel, "runs": runs}
