"""What the benchmarks share: subjects, a scratch home, and running the command."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from council.network import free_port, responds
from council.packs.loading import load_pack
from council.processes import Child

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))  # For the scripted server.

COUNCIL = str(Path(sys.executable).with_name("council"))


def assets(count: int, seed: int = 0) -> list[dict[str, Any]]:
    """Crypto subjects that fill all nine slices, no two of which share a prompt."""
    chance = random.Random(seed)
    example = json.loads(load_pack("crypto").examples.read_text().splitlines()[0])
    counted = (
        "dex_buys_24h",
        "commits_90d",
        "holder_count",
        "news_articles_7d",
        "twitter_followers",
    )
    return [
        example
        | {field: chance.randrange(1, 999_999) for field in counted}
        | dict.fromkeys(("public_notice", "legal_status", "team_background"), f"Note {n}.")
        | {"id": f"asset-{n}", "name": f"Asset {n}", "max_supply": 1000 + n}
        for n in range(count)
    ]


def write_assets(file: Path, count: int) -> str:
    file.write_text("".join(json.dumps(asset) + "\n" for asset in assets(count)))
    return str(file)


@contextmanager
def scratch_home() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        os.environ["COUNCIL_HOME"] = folder
        yield Path(folder)


@contextmanager
def prefect_server() -> Iterator[None]:
    """A running server, as a nightly installation has."""
    port = str(free_port())
    url = os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--port", port]
    with (
        TemporaryDirectory() as folder,
        Child(command, Path(folder) / "log", {"PREFECT_HOME": folder}) as child,
        httpx.Client(trust_env=False) as client,
    ):
        child.wait_until(lambda: responds(client, f"{url}/health"), 180, "Prefect", "")
        yield


def run_council(*arguments: str) -> str:
    done = subprocess.run([COUNCIL, *arguments], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return done.stdout


def one_row(query: str) -> dict[str, Any]:
    return dict(json.loads(run_council("sql", query, "--format", "json"))[0])
