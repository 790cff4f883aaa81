"""What a fit costs to make and to use, against a server that answers at once.

uv run python benchmarks/fit_cost.py [LABELS [SUBJECTS]]
"""

import os
import random
import sys

from assets import assets, write_assets
from common import COUNCIL, Record, instant_server, one_row, prefect_server, scratch_home, timed

ROUNDS = 2


def posts(count: int, seed: int) -> list[Record]:
    """Of about 60 made-up words, a few of which give the label away."""
    chance = random.Random(0)
    words = [
        "".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(2, 9)))
        for _ in range(20_000)
    ]
    often = [1 / rank for rank in range(1, len(words) + 1)]
    pool = chance.choices(words, often, k=100_000)
    chance.seed(seed)
    return [
        {"text": " ".join(chance.choices(pool, k=chance.randint(10, 110)) + tells), "good": n % 2}
        for n in range(count)
        for tells in [chance.choices(words[100 + n % 2 : 120 : 2], k=3)]
    ]


def coins(count: int, _seed: int) -> list[Record]:
    made = assets(count)
    middle = sorted(one["holder_count"] for one in made)[count // 2]
    return [one | {"good": int(one["holder_count"] > middle)} for one in made]


def main(labels: int = 50_000, subjects: int = 1000) -> None:
    for pack, make in {"moderation": posts, "crypto": coins}.items():
        with scratch_home() as home:
            file = write_assets(home / "labelled.jsonl", make(labels, 1))
            seconds, megabytes = timed(
                COUNCIL, "fit", file, "--pack", pack, "--label", "good", "--favourable", "1"
            )
            print(f"{pack}: {labels:,} labels in {seconds:.0f} s and {megabytes:,.0f} MB")
            scan = (
                COUNCIL,
                "scan",
                write_assets(home / "in.jsonl", make(subjects, 2)),
                "--pack",
                pack,
                "--fresh",
            )
            spent = dict.fromkeys(("--no-fit", "--fit"), 0.0)
            for turn in range(ROUNDS):
                for option in sorted(spent, reverse=turn % 2 == 1):
                    spent[option] += timed(*scan, option)[0] / ROUNDS
            assert one_row("SELECT count(calibration) AS fitted FROM scans")["fitted"] == ROUNDS
            plain, fitted = spent.values()
            print(
                f"{subjects:,} subjects: {plain:.1f} s, and {fitted:.1f} s fitted, {fitted / plain - 1:+.0%}"
            )


if __name__ == "__main__":
    with prefect_server(), instant_server() as server:
        os.environ["COUNCIL_ENDPOINT"] = server
        main(*map(int, sys.argv[1:]))
