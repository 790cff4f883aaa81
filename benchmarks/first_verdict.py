"""The README's first verdict, and further ones, beside another install of council.

uv run python benchmarks/first_verdict.py OTHER_COMMAND [ROUNDS]

Each runs its own default model from an empty home. Have both prepare their models first.
"""

import sys

from common import COUNCIL, scratch_home, timed

SCANS = {
    "the first verdict": ("scan", "--limit", "1"),
    "three more examples": ("scan", "--limit", "4"),
}


def main(other: str, rounds: str = "1") -> None:
    for turn in range(int(rounds)):
        seconds = {}
        for command in (COUNCIL, other)[:: -1 if turn % 2 else 1]:
            with scratch_home():
                seconds[command] = {name: timed(command, *scan) for name, scan in SCANS.items()}
        for name in SCANS:
            (own, megabytes), (theirs, _) = seconds[COUNCIL][name], seconds[other][name]
            print(
                f"{name}: {own:.0f} s against {theirs:.0f} s, {own / theirs:.2f}; {megabytes:,.0f} MB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
