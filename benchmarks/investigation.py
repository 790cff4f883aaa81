"""Investigation on cases whose deciding fact can only be fetched, and on real abstentions.

uv run python benchmarks/investigation.py WORK fetched
uv run python benchmarks/investigation.py WORK abstentions DATA

`fetched` judges 30 fictional, model-labelled listings. Their facts are on an MCP server, which is this
file with the argument `serve`. WORK keeps the model's answers.
"""

import os
import random
import sys
from pathlib import Path

import council
from common import one_row
from council.calibration.evaluation import EvalOptions
from council.calibration.labelled import read_labelled
from council.calibration.labels import LabelRule
from council.calibration.stored_labels import store_labelled
from council.packs.loading import load_pack
from council.progress import Progress
from council.settings import load_settings
from labelled import SETS, draw

GOODS = (
    "oak table",
    "road bike",
    "camera lens",
    "winter coat",
    "garden shed",
    "sewing machine",
    "violin",
    "tent",
    "pram",
    "drill",
)
FACTS = {
    "genuine": (
        "A registered shop since 2011, with a verified address and 900 completed orders.",
        "The seller's identity is verified. All past buyers received their goods.",
        "A family business with its own workshop, and no complaint in eight years.",
    ),
    "scam": (
        "Fourteen buyers paid for this same item and received nothing.",
        "The firm does not exist, and the photos were copied from another shop.",
        "Police warn that this seller takes deposits and then disappears.",
    ),
    "impostor": (
        "The account's owner reported it stolen yesterday, and did not post this.",
        "The password was reset from a new device abroad, and the owner is locked out.",
        "The real holder says that a stranger has been using her account since Monday.",
    ),
}
CASES = {f"case-{n}": kind for n, kind in enumerate(random.Random(0).sample([*FACTS] * 10, 30))}
PACK = """name: listings
extends: fraud
personas:
  pattern: {tools: [records]}
  identity: {tools: [records]}
  behaviour: {tools: [records]}
  defence: {tools: [records]}
  track_record: {tools: [records]}
"""
ABSTENTIONS, LABELS = 4, 400


def serve() -> None:
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("records", log_level="ERROR")

    @server.tool()
    def seller(subject_id: str) -> str:
        """What is on record about the seller and their account."""
        return random.Random(subject_id).choice(FACTS[CASES[subject_id]])

    @server.tool()
    def postage(subject_id: str) -> str:
        """How the item would be shipped."""
        return random.Random(subject_id).choice(("By parcel post.", "By courier."))

    server.run()


def cost(results: council.Results) -> str:
    spent = one_row(
        "SELECT coalesce(prompt_tokens - cached_tokens, 0) AS prompt, coalesce(output_tokens, 0) AS output "
        f"FROM scans WHERE scan_id = '{results[0].scan_id}'"
    )
    return ", ".join(f"{count / len(results):,.0f} {kind} tokens" for kind, count in spent.items())


def fetched(work: Path) -> None:
    (pack := work / "listings").mkdir(exist_ok=True)
    (pack / "pack.yaml").write_text(PACK)
    records = [
        {
            "id": name,
            "title": f"Used {good}",
            "description": f"A {good} in good order, for ${40 + 15 * n}.",
        }
        for n, name in enumerate(CASES)
        for good in [GOODS[n % len(GOODS)]]
    ]
    tools = {
        "records": {"command": [sys.executable, __file__, "serve"], "allow": ["seller", "postage"]}
    }
    for name, options in {"plain": {}, "investigated": {"investigate_all": True}}.items():
        results = council.evaluate(records, pack, tools=tools, **options)
        right = sum(one.verdict == CASES[one.subject_id] for one in results)
        sides = sum(one.judge_favourable == (CASES[one.subject_id] == "genuine") for one in results)
        print(
            f"{name}: {right} right verdicts, {sides} on the right side; "
            f"a case took a further {cost(results)}",
            flush=True,
        )


def abstentions(data: Path) -> None:
    """On the sentences of contracts, with other rows' labels for `similar` to find."""
    rows = draw(data, "contracts", True, SETS["contracts"].rows)
    open_rows = [
        row
        for row, one in zip(rows, council.evaluate(rows, "contracts", fit=False), strict=True)
        if one.status != "decided" and not one.hostile
    ][:ABSTENTIONS]
    pack, settings = load_pack("contracts"), load_settings()
    labelled = read_labelled(
        draw(data, "contracts", False, LABELS),
        pack,
        LabelRule("outcome", ["good"], [], None),
        EvalOptions(),
        settings,
        Progress(),
    )
    store_labelled(settings.home, pack, "outcome", labelled)
    good = [row["outcome"] == "good" for row in open_rows]
    looked = council.evaluate(open_rows, "contracts", fit=False, investigate=True)
    talked = council.evaluate(open_rows, "contracts", fit=False, escalate=True)
    held = {one.subject_id: one.answer for one in talked.discussions}
    sides = {
        "--investigate": [one.judge_favourable for one in looked],
        "--escalate": [
            held.get(one.subject_id) and held[one.subject_id] == "fair" for one in talked
        ],
        "a plain vote": [
            sum((own.median or 0) > 50 for own in one.personas) > len(one.personas) / 2
            for one in talked
        ],
    }
    for name, own in sides.items():
        settled = sum(side is not None for side in own)
        right = sum(side is truth for side, truth in zip(own, good, strict=True))
        print(f"{name}: {settled} of {len(own)} settled, {right} on the right side")
    spent = "avg(prompt_tokens - cached_tokens) AS prompt, avg(output_tokens) AS output"
    print(
        f"Investigating took {cost(looked)} a case. A discussion:",
        one_row(f"SELECT {spent} FROM discussions"),
    )


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve()
    else:
        os.environ["COUNCIL_HOME"] = str((folder := Path(sys.argv[1]).absolute()) / "home")
        fetched(folder) if sys.argv[2] == "fetched" else abstentions(Path(sys.argv[3]))
