"""Council beside plain asyncio and Inspect AI, on one server.

uv run python benchmarks/side_by_side.py instant|gguf|vllm [--subjects N] [--rounds N] [--model M]

With vllm, any further arguments go to `council pool up`. Every run is a new process, on an empty
prefix cache, and every other round takes the contestants in reverse.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import served
from assets import assets, next_night, write_assets
from common import COUNCIL, Record, one_row, prefect_server, scratch_home, timed
from council.engines.weights import DEFAULT_MODEL
from peer_job import peer_job

PEERS = Path(__file__).with_name("peers")
CONTESTANTS = ("plain", "default", "inspect", "classic")
_SPENT = """SELECT requests, prompt_tokens - coalesce(cached_tokens, 0) AS uncached, output_tokens AS output,
    subjects, incomplete,
    (SELECT string_agg(saw, chr(10)) FROM persona_results WHERE scan_id = s.scan_id) AS slices,
    (SELECT count(*) FROM findings WHERE scan_id = s.scan_id) AS findings,
    (SELECT count(*) FROM persona_results WHERE scan_id = s.scan_id AND reused) AS reused
FROM scans AS s ORDER BY started_at DESC LIMIT 1"""


def inspect_python() -> str:
    """In an environment of its own, compiled as council's is."""
    script = str(PEERS / "with_inspect.py")
    subprocess.run(["uv", "sync", "--quiet", "--compile-bytecode", "--script", script], check=True)
    return subprocess.check_output(["uv", "python", "find", "--script", script], text=True).strip()


@contextmanager
def measured(cold: served.Cold) -> Iterator[tuple[served.Served, Record]]:
    with cold() as server:
        before, row = server.tokens(), {}
        yield server, row
        uncached, output = (now - then for now, then in zip(server.tokens(), before, strict=True))
        row |= {"server_uncached": uncached, "server_output": output}


def run_peer(python: str, script: str, cold: served.Cold, file: str) -> Record:
    job, result = Path(file).with_name("job.json"), Path(file).with_name("result.json")
    with measured(cold) as (server, row):
        job.write_text(json.dumps(peer_job(file, server)))
        row["seconds"] = timed(python, str(PEERS / script), str(job), str(result))[0]
    row |= json.loads(result.read_text())
    results = row.pop("results")
    kept = (
        samples[0]["findings"] for one in results for samples in one["panel"].values() if samples
    )
    incomplete = sum(one["status"] == "incomplete" for one in results)
    return row | {
        "subjects": len(results),
        "incomplete": incomplete,
        "findings": sum(map(len, kept)),
        "reused": 0,
    }


def run_council(cold: served.Cold, file: str, *options: str) -> Record:
    with measured(cold) as (server, row):
        os.environ["COUNCIL_API_KEY"] = server.key
        row["seconds"] = timed(COUNCIL, "scan", file, "--endpoint", server.root, *options)[0]
        row |= one_row(_SPENT)
        row["floor"] = server.count_tokens(row.pop("slices"))
    return row


def measure_offsets(cold: served.Cold) -> None:
    """As a model's first use does, once. That is no part of a night's work."""
    with cold() as server:
        os.environ["COUNCIL_API_KEY"] = server.key
        seconds = timed(COUNCIL, "scan", "--limit", "1", "--endpoint", server.root)[0]
    print(f"The first use, which measures offsets, took {seconds:.0f} s.")


def runs_of(
    name: str, cold: served.Cold, subjects: list[Record], offsets: Path
) -> Iterator[tuple[str, Record]]:
    with scratch_home() as home:
        if offsets.exists():
            offsets.copy_into(home)
        file = write_assets(home / "first.jsonl", subjects)
        if name == "plain":
            yield "plain asyncio", run_peer(sys.executable, "plain.py", cold, file)
        elif name == "inspect":
            yield "Inspect AI", run_peer(inspect_python(), "with_inspect.py", cold, file)
        elif name == "classic":
            yield "council, classic", run_council(cold, file, "--sampling", "classic")
        else:
            yield "council", run_council(cold, file)
            second = write_assets(home / "second.jsonl", next_night(subjects))
            yield "council, second night", run_council(cold, second)


def print_table(runs: dict[str, list[Record]]) -> None:
    """Figures a subject, finished or not. Tokens are the server's count, then the client's."""

    def each(name: str, figure: str) -> float:
        return fmean(run[figure] / run["subjects"] for run in runs[name])

    peers = (each(name, "seconds") for name in runs if not name.startswith("council"))
    best = min(peers, default=float("nan"))
    print(
        "| | seconds | verdicts an hour | against the faster peer | requests | uncached prompt tokens "
        "| output tokens | uncached + 4 × output | findings | reused slices | incomplete |\n"
        + "|---" * 11
        + "|"
    )
    for name, own in runs.items():
        cells = [
            name,
            ", ".join(f"{run['seconds']:.1f}" for run in own),
            f"{3600 / each(name, 'seconds'):,.0f}",
            f"{best / each(name, 'seconds'):.2f}×",
            f"{each(name, 'requests'):.1f}",
            *(
                f"{each(name, f'server_{kind}'):,.0f} ({each(name, kind):,.0f})"
                for kind in ("uncached", "output")
            ),
            f"{each(name, 'server_uncached') + 4 * each(name, 'server_output'):,.0f}",
            *(f"{each(name, figure):.1f}" for figure in ("findings", "reused")),
            f"{each(name, 'incomplete'):.0%}",
        ]
        print(f"| {' | '.join(cells)} |")
    if "council" in runs and (floor := each("council", "floor")):
        print(f"Reading each slice once would take {floor:,.0f} tokens.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("server", choices=["instant", "gguf", "vllm"])
    parser.add_argument("--subjects", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
    given, pool_arguments = parser.parse_known_args()
    runs = defaultdict(list)
    with (
        prefect_server(),
        getattr(served, given.server)(given.model, pool_arguments) as cold,
        scratch_home() as first,
    ):
        measure_offsets(cold)
        for turn in range(given.rounds):
            for contestant in given.only[:: -1 if turn % 2 else 1]:
                for name, run in runs_of(
                    contestant, cold, assets(given.subjects), first / "offsets"
                ):
                    print(name, run, file=sys.stderr)
                    runs[name].append(run)
    print_table(runs)


if __name__ == "__main__":
    main()
