"""A model's standing preference among a question's answers, and removing it.

A small model ranks subjects well and still says "yes" to nearly all of them. Its offset is
measured once, on a pack's fixed reference, so a verdict never depends on what else is in a scan.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from council.errors import PackError
from council.files import atomically
from council.packs.spec import Pack

Offset = Mapping[str, float]
"""Each answer's log-probability on a neutral subject."""
Offsets = dict[str, dict[str, dict[str, FiniteFloat]]]
"""By model, then by `ModelRequest.question_key`."""
FINGERPRINT = "fingerprint"
"""The entry among a model's offsets that says which weights they were measured on."""

_FILE = TypeAdapter(Offsets)
# An answer outside the server's top twenty reads as 0, which is only a bound.
_LEAST_PROBABILITY = 1e-3


def label_of(model_name: str, plain: bool) -> str:
    """What a model's offsets are kept under: it leans differently when it answers in JSON."""
    return model_name if plain else f"{model_name} (JSON)"


def without_offset(probabilities: Mapping[str, float], offset: Offset) -> dict[str, float]:
    weights = {word: p * math.exp(-offset.get(word, 0)) for word, p in probabilities.items()}
    return {word: weight / sum(weights.values()) for word, weight in weights.items()}


def measure_offset(groups: Mapping[str, Sequence[Mapping[str, float]]]) -> dict[str, float]:
    """For each answer, midway between its level where it is right and where it is wrong.

    `groups` holds the readings of the subjects for which each answer is right.
    """

    def level(word: str, right: str) -> float:
        return fmean(math.log(max(one[word], _LEAST_PROBABILITY)) for one in groups[right])

    words = next(iter(groups.values()))[0]
    best = max(level(word, word) for word in groups)

    def centre(word: str) -> float:
        # Among many answers, one that a model seldom gives even when it is right would be lifted
        # into a catch-all. So each answer must reach the probability of the best one.
        when_right = level(word, word) if len(words) == len(groups) == 2 else best
        return (when_right + fmean(level(word, other) for other in groups if other != word)) / 2

    return {word: round(centre(word), 3) for word in words}


def offset_files(pack: Pack, home: Path) -> tuple[Path, Path]:
    """Those that come with the pack, and the user's own, which win."""
    return pack.folder / "offsets.json", home / "offsets" / f"{pack.name}.json"


def load_offsets(*files: Path) -> Offsets:
    offsets: Offsets = {}
    for file in filter(Path.exists, files):
        try:
            for model, own in _FILE.validate_json(file.read_bytes()).items():
                offsets[model] = offsets.get(model, {}) | own
        except (OSError, ValidationError):
            raise PackError(
                f"Cannot read {file}. Delete it, and run `council packs tune`."
            ) from None
    return offsets


def offsets_for(pack: Pack, home: Path) -> Offsets:
    return load_offsets(*offset_files(pack, home))


def save_offsets(file: Path, measured: Offsets) -> None:
    offsets = load_offsets(file) | measured
    with atomically(file, private=False) as scratch:
        scratch.write_bytes(_FILE.dump_json(offsets, indent=1) + b"\n")
