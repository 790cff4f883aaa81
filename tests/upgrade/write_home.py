"""Writes a home with one of everything that users store, and what each view then holds.

Run it in a checkout of the release whose format it is to record:

    PYTHONPATH=tests uv run python write_home.py format1.tar.xz
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

PERSONAS = ["champion", "sceptic", "accountant"]
QUESTION = "Should we open a second shop?"


def reader(request):
    """Personas and the judge read the sign in a plan or a post."""
    subject = request.body["messages"][-1]["content"]
    if "UP-" not in subject and "DOWN-" not in subject:
        return None
    up, p = "UP-" in subject, 0.9 if "STRONG" in subject else 0.8
    options = next(iter(request.schema["properties"].values())).get("enum", ())
    if request.name == "judge":
        return {"verdict": options[0 if up else 1], "p": p}
    return (
        {"answer": options[0 if up == ("champion" in request.name) else 1], "p": p}
        if options
        else None
    )


def labelled(field):
    chance = random.Random(0)
    for number in range(300):
        good, strong = chance.random() < 0.5, chance.random() < 0.6
        looks_good = good if chance.random() < (0.99 if strong else 0.55) else not good
        sign = f"{'UP' if looks_good else 'DOWN'}-{'STRONG' if strong else 'WEAK'}"
        yield {"id": f"p{number}", field: f"{sign} {number}", "result": "won" if good else "lost"}


def fill_home():
    import council
    from feed_server import FeedServer
    from helpers import COUNCIL, analyst, write_jsonl
    from scripted import ScriptedServer

    def run(*arguments):
        command = [COUNCIL, *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    os.environ |= {"COUNCIL_HOME": "home", "COUNCIL_ENDPOINT": ScriptedServer(reader).url}
    run("packs", "new", "plans")
    reference = [
        {"summary": "UP-STRONG", "budget": 1, "expect": {"verdict": "worthwhile", "for": PERSONAS}},
        {
            "summary": "DOWN-STRONG",
            "budget": 2,
            "expect": {"verdict": "flawed", "against": PERSONAS},
        },
    ]
    write_jsonl("plans/reference.jsonl", reference)
    run("packs", "tune", "plans")
    for pack, field in (("plans", "summary"), ("moderation", "text")):
        file = write_jsonl(f"{pack}.jsonl", labelled(field))
        council.evaluate(file, pack, explain=False)
        run("outcomes", "import", file, "--pack", pack, "--label", "result", "--favourable", "won")
        run("calibrate", "--pack", pack)
    with FeedServer() as feeds:
        os.environ |= feeds.settings
        council.evaluate(top=3)
    council.deliberate(QUESTION)
    with analyst(Path("home"), read_only=True):  # So that this scan stays in the journal.
        council.evaluate([{"id": "late", "summary": "UP-STRONG"}], "plans", explain=False)
        names = "SELECT DISTINCT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
        views = [row["view_name"] for row in json.loads(run("sql", names, "--format", "json"))]
        rows = {view: json.loads(run("sql", f"FROM {view}", "--format", "json")) for view in views}
    Path("views.json").write_text(json.dumps(rows))
    for cached in Path("home").glob("answers-*"):
        cached.unlink()
    for ledger in sorted(Path("home/scans").iterdir())[:-1]:
        shutil.rmtree(ledger)


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with TemporaryDirectory() as folder, tarfile.open(target, "w:xz") as archive:
        os.chdir(folder)
        fill_home()
        for name in ("home", "plans", "views.json"):
            archive.add(name)
