"""A model's standing preference among a question's answers, and its scale, and removing both.

One model says "yes" to nearly everything, and another is sure of all that it says. Both are
measured once, on a pack's fixed reference, so a verdict never depends on what else is in a scan.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from council.errors import PackError
from council.files import atomically, make_folder
from council.inference.fingerprints import alike
from council.packs.spec import Pack

Offset = Mapping[str, float]
"""Each answer's log-probability on a neutral subject, and the `SCALE`.

It is empty for a question on which the model could not tell the reference's subjects apart."""
Offsets = dict[str, dict[str, dict[str, FiniteFloat]]]
"""By model, then by `ModelRequest.question_key`."""
FINGERPRINT = "fingerprint"
"""The entry among a model's offsets that says which weights they were measured on."""
ANY_QUESTION = "any question"
"""The entry that holds the scale for questions that have no offset of their own."""
SCALE = "log-odds times"

_FILE = TypeAdapter(Offsets)
_LEAST_PROBABILITY = 1e-12
# A clear case is scaled to 97 in 100, which leaves room to tell the clear from the clearer.
_DOUBT = 0.03
_LARGEST_SCALE = 8
_LEAST_GAIN = 0.1


def label_of(model_name: str, plain: bool) -> str:
    """What a model's offsets are kept under: it leans differently when it answers in JSON."""
    return model_name if plain else f"{model_name} (JSON)"


def without_offset(probabilities: Mapping[str, float], offset: Offset) -> dict[str, float]:
    levels = _levels(probabilities, offset)
    scale, top = offset.get(SCALE, 1), max(levels.values())
    weights = {word: math.exp(scale * (level - top)) for word, level in levels.items()}
    return {word: weight / sum(weights.values()) for word, weight in weights.items()}


def measure_offset(groups: Mapping[str, Sequence[Mapping[str, float]]]) -> dict[str, float]:
    """The offset and scale under which the right answers are likeliest, each group counting alike.

    `groups` holds the readings of the subjects for which each answer is right.
    """
    # These take a second to import, and most scans measure nothing.
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import log_softmax, logsumexp

    readings = [_levels(one, {}) for own in groups.values() for one in own]
    levels = np.array([[one[word] for word in groups] for one in readings])
    sizes = [len(own) for own in groups.values()]
    weights = np.repeat(1 / np.array(sizes), sizes)[:, None] / len(groups)
    is_right = np.repeat(np.eye(len(groups), dtype=bool), sizes, axis=0)
    targets = np.where(is_right, 1 - _DOUBT, _DOUBT / (len(groups) - 1))
    centre = (weights * levels).sum(axis=0)

    def loss(parameters: Any) -> tuple[float, Any]:
        fitted = log_softmax(parameters[0] * (levels - centre) - parameters[1:], axis=1)
        slope = weights * (np.exp(fitted) - targets)
        gradient = np.r_[(slope * (levels - centre)).sum(), -slope.sum(axis=0)]
        return -(weights * targets * fitted).sum(), gradient

    bounds = [(0, _LARGEST_SCALE), *[(None, None)] * len(groups)]
    best = minimize(loss, np.zeros(len(groups) + 1), jac=True, bounds=bounds, tol=1e-12)
    if best.fun > math.log(len(groups)) * (1 - _LEAST_GAIN):
        return {}
    scale, shifts = best.x[0], centre + best.x[1:] / best.x[0]
    offset = dict(zip(groups, shifts, strict=True))
    rest = logsumexp(scale * (levels - shifts), axis=1)
    for word in sorted(readings[0].keys() - groups.keys()):
        # An answer that is never right, such as `no_decision`, must be rare on these clear cases.
        # Nor may it gain on any other answer: a model that prefers that one would then abstain.
        lead = np.mean(scale * np.array([one[word] for one in readings]) - rest)
        offset[word] = max(shifts.max(), (lead - math.log(_DOUBT)) / scale)
    return {word: round(float(value), 3) for word, value in (offset | {SCALE: scale}).items()}


def usual_scale(fingerprint: Mapping[str, float]) -> dict[str, float]:
    """Tones a model down until its surest answer on a matter of taste reads as a clear case."""
    surest = max(min(min(p, 1 - p) for p in fingerprint.values()), _LEAST_PROBABILITY)
    if surest >= _DOUBT:
        return {}
    return {SCALE: round(math.log(1 / _DOUBT - 1) / math.log(1 / surest - 1), 3)}


def _levels(probabilities: Mapping[str, float], offset: Offset) -> dict[str, float]:
    return {
        word: math.log(max(p, _LEAST_PROBABILITY)) - offset.get(word, 0)
        for word, p in probabilities.items()
    }


def shipped_offsets_file(folder: Path) -> Path:
    return folder / "offsets.json"


def own_offsets_file(pack: Pack, home: Path) -> Path:
    return home / "offsets" / f"{pack.name}.json"


def offsets_for(pack: Pack, home: Path) -> Offsets:
    """Those that come with the pack or with one that it extends, and the user's own, which win."""
    shipped = map(shipped_offsets_file, reversed(pack.folders))
    return load_offsets(*shipped, own_offsets_file(pack, home))


def load_offsets(*files: Path) -> Offsets:
    offsets: Offsets = {}
    for file in filter(Path.exists, files):
        try:
            for model, own in _FILE.validate_json(file.read_bytes()).items():
                offsets[model] = _of_the_same_weights(offsets.get(model, {}), own) | own
        except OSError, ValidationError:
            raise PackError(f"Cannot read {file}. Delete it, and it is measured again.") from None
    return offsets


def save_offsets(file: Path, measured: Offsets) -> None:
    """In place of all that the file holds for these models."""
    make_folder(file.parent)
    offsets = load_offsets(file) | measured
    with atomically(file, private=False) as scratch:
        scratch.write_bytes(_FILE.dump_json(offsets, indent=1) + b"\n")


def add_offsets(file: Path, measured: Offsets) -> Offsets:
    """Returns what now holds. Of two scans that measured at once, the first to save decides."""
    make_folder(file.parent)
    with FileLock(file.with_suffix(".lock")):
        kept = load_offsets(file)
        merged = {
            model: own | _of_the_same_weights(kept.get(model, {}), own)
            for model, own in measured.items()
        }
        save_offsets(file, merged)
    return merged


def _of_the_same_weights(
    entries: dict[str, dict[str, float]], other: dict[str, dict[str, float]]
) -> dict[str, dict[str, float]]:
    same = alike(entries.get(FINGERPRINT, {}), other.get(FINGERPRINT, {}))
    return entries if same else {}
