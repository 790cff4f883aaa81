"""The council beside single prompts, on rows that nothing was tuned on.

uv run python benchmarks/quality.py DATA WORK TRIAL...

DATA holds the labelled sets. WORK keeps the model's answers, so running it again resumes.
A trial is a set's name, `steadiness`, `calibration`, `escalation` or `classic`, and may end in a
number of rows, as `fraud:40` does. Settings choose the model.
"""

import csv
import json
import os
import sys
from pathlib import Path

import council
from common import run_council
from council.calibration.metrics import auroc, interval
from labelled import SETS, Row, draw

LABEL = ("--label", "outcome", "--favourable", "good")
STEADY_ROWS = 50
CLASSIC_ROWS = 20
ESCALATED_ROWS = 4


def written(work: Path, name: str, rows: list[Row]) -> str:
    file = work / f"{name}-{len(rows)}.csv"
    with file.open("w", encoding="utf-8", newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return str(file)


def compare(file: str, name: str, *options: str) -> None:
    own = SETS[name]
    options += ("--pack", own.pack, "--question", own.question, *["--mask"] * own.mask)
    printed = run_council("eval", file, *LABEL, *options, "--repeats", "0", "--format", "json")
    for row in json.loads(printed):
        spans = (
            f"{figure} {row[figure]:.3f} ({row[f'{figure}_low']:.2f} to {row[f'{figure}_high']:.2f})"
            for figure in ("auroc", "council_lead", "accuracy")
            if row[figure] is not None
        )
        cost = f"{row['uncached_tokens']} uncached and {row['output_tokens']} output tokens"
        print(
            f"{name}, {row['rows']} rows, {row['method']}: {', '.join(spans)}, "
            f"abstention {row['abstention']:.2f}, {cost}"
        )


def one_column(rows: list[Row], column: str) -> None:
    """A text column counts by whether it is filled."""
    truth = [row["outcome"] == "good" for row in rows]
    cells = [row[column] for row in rows]
    values = [
        float(cell) if cell.replace(".", "").isdigit() else float(bool(cell)) for cell in cells
    ]
    low, high = interval(
        lambda at: auroc([truth[i] for i in at], [values[i] for i in at]),
        [str(at) for at in range(len(rows))],
    )
    print(f"{column} alone: auroc {auroc(truth, values):.3f} ({low:.2f} to {high:.2f})")


def steadiness(file: str) -> None:
    first, second = (
        council.evaluate(file, "moderation", limit=STEADY_ROWS, fresh=True, explain=False)
        for _ in range(2)
    )
    pairs = list(zip(first, second, strict=True))
    changed = sum(
        (one.status, one.verdict) != (other.status, other.verdict) for one, other in pairs
    )
    drift = max(abs((one.p_favourable or 0) - (other.p_favourable or 0)) for one, other in pairs)
    print(
        f"steadiness: {changed} of {len(pairs)} changed; p_favourable moved by at most {drift:.3f}"
    )


def calibration(file: str) -> None:
    council.evaluate(file, "moderation", explain=False)
    run_council("outcomes", "import", file, *LABEL, "--pack", "moderation")
    print(run_council("calibrate", "--pack", "moderation", "--no-save"))


def escalation(file: str, rows: list[Row]) -> None:
    results = council.evaluate(
        file, "moderation", explain=False, escalate=True, most_escalations=ESCALATED_ROWS
    )
    by_id = {result.subject_id: (result, row) for result, row in zip(results, rows, strict=True)}
    for held in results.discussions:
        result, row = by_id[held.subject_id or ""]
        ayes = sum((persona.median or 0) > 50 for persona in result.personas)
        print(
            f"{row['outcome']}, {result.status}: {held.answer or held.status} at {held.confidence}; "
            f"{ayes} of {len(result.personas)} personas were for it; "
            f"{held.prompt_tokens - held.cached_tokens} uncached and {held.output_tokens} output tokens"
        )


def main(data: str, work: str, *trials: str) -> None:
    folder = Path(work).absolute()
    folder.mkdir(exist_ok=True)
    os.environ["COUNCIL_HOME"] = str(folder / "home")
    for trial, _, count in (one.partition(":") for one in trials):
        name = trial if trial in SETS else "toxicity"
        usual = CLASSIC_ROWS if trial == "classic" else SETS[name].rows
        rows = draw(Path(data), name, True, int(count or usual))
        file = written(folder, name, rows)
        if trial in SETS:
            compare(file, name, "--no-sampled")
            for column in SETS[name].columns:
                one_column(rows, column)
        elif trial == "classic":
            for sampling in ("probability", "classic"):
                print(f"With {sampling} sampling:")
                compare(file, name, "--sampling", sampling)
        elif trial == "escalation":
            escalation(file, rows)
        else:
            {"steadiness": steadiness, "calibration": calibration}[trial](file)
        sys.stdout.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
