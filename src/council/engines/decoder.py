"""Running a prepared graph on ONNX Runtime: from sequences of tokens to each one's next logits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from council.engines.checkpoint import Checkpoint
from council.engines.onnx_runtime import onnxruntime
from council.engines.prefixes import PrefixTree
from council.errors import EngineError
from council.processes import usable_cores

_CACHE_BYTES = 1_250_000_000
_STEP_TOKENS = 256
# Attention is computed between all of a step's tokens, and then masked. So many masked pairs take
# as long as reading the weights again for a further step.
_MOST_MASKED_PAIRS = 40_000


class Reading(NamedTuple):
    """What follows one sequence."""

    logits: NDArray[np.float32]
    cached: int
    """How many of its tokens did not have to be read."""


@dataclass
class _Step:
    """Tokens that go through the graph together."""

    tokens: list[int] = field(default_factory=list)
    paths: list[list[int]] = field(default_factory=list)
    """For each token, the slots of all that it may see, with its own last."""
    wanted: dict[int, int] = field(default_factory=dict)
    """For each sequence that ends here, the row of its last token."""
    seen: set[int] = field(default_factory=set)

    def has_room_for(self, path: list[int]) -> bool:
        pairs = len(self.tokens) * len(self.seen.union(path))
        return pairs - sum(map(len, self.paths)) < _MOST_MASKED_PAIRS


class Decoder:
    """A prepared model in memory. It keeps what it has read, so no prefix is read twice."""

    def __init__(self, graph: Path, context: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores()
        options.enable_mem_pattern = False  # Every step has other shapes.
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no base of their own.
            raise EngineError(
                f"Cannot load {graph}: {error}. Check that the model fits in memory, or delete "
                "that file so that it is prepared again."
            ) from None
        described = self._session.get_modelmeta().custom_metadata_map["checkpoint"]
        self.checkpoint = Checkpoint.model_validate_json(described)
        shape = self.checkpoint.architecture
        self.context = min(context, shape.max_position_embeddings)
        layers, heads = shape.num_hidden_layers, shape.num_key_value_heads
        self.slots = max(self.context, _CACHE_BYTES // (layers * heads * shape.head_dim * 4))
        """The most tokens that it keeps, and so the most that one call can take."""
        self._cache = np.empty((layers, 2, heads, self.slots, shape.head_dim), np.float16)
        self._tree = PrefixTree(self.slots)
        self._frequencies = shape.rope_parameters.frequencies(shape.head_dim)
        self._run_options = onnxruntime.RunOptions()

    def read(self, sequences: Sequence[list[int]]) -> list[Reading]:
        order = sorted(range(len(sequences)), key=sequences.__getitem__)
        ordered = [sequences[at] for at in order]
        # Logits are not kept, so the last token is read even if it is known.
        placed = [(path, min(known, len(path) - 1)) for path, known in self._tree.place(ordered)]
        readings = {}
        try:
            for step in _steps(ordered, placed):
                for at, logits in zip(step.wanted, self._run(step), strict=False):
                    readings[order[at]] = Reading(logits, placed[at][1])
        except Exception as error:
            self._tree = PrefixTree(self.slots)  # It names slots that were never filled.
            raise EngineError(
                f"The embedded engine failed: {error}. Check that the model fits in memory."
            ) from None
        return [readings[at] for at in range(len(sequences))]

    def interrupt(self) -> None:
        """From any thread. This and every later `read` fails at once."""
        self._run_options.terminate = True

    def _run(self, step: _Step) -> NDArray[np.float32]:
        slots = [path[-1] for path in step.paths]
        past = sorted(step.seen.difference(slots))
        column = np.empty(self.slots, np.int64)
        column[past + slots] = np.arange(len(past) + len(slots))
        mask = np.full((len(slots), len(past) + len(slots)), -np.inf, np.float32)
        for row, path in enumerate(step.paths):
            mask[row, column[path]] = 0
        angles = np.outer([len(path) - 1 for path in step.paths], self._frequencies)[None]
        inputs = {
            "tokens": np.array(step.tokens, np.int64),
            "past": np.array(past, np.int64),
            "wanted": np.array([*step.wanted.values()] or [0], np.int64),
            "cos": np.cos(angles).astype(np.float32),
            "sin": np.sin(angles).astype(np.float32),
            "mask": mask,
        } | {f"cache.{layer}": cache for layer, cache in enumerate(self._cache)}
        logits, *new = self._session.run(None, inputs, self._run_options)
        for cache, own in zip(self._cache, new, strict=True):
            cache[:, :, slots] = own
        return np.asarray(logits)


def _steps(
    sequences: Sequence[list[int]], placed: Sequence[tuple[list[int], int]]
) -> Iterator[_Step]:
    step = _Step()
    for at, (tokens, (path, known)) in enumerate(zip(sequences, placed, strict=True)):
        if step.paths and step.paths[-1] == path:
            step.wanted[at] = len(step.tokens) - 1
            continue
        for position in range(known, len(tokens)):
            begins = position == known
            if len(step.tokens) == _STEP_TOKENS or (begins and not step.has_room_for(path)):
                yield step
                step = _Step()
            step.tokens.append(tokens[position])
            step.paths.append(path[: position + 1])
            step.seen.update(step.paths[-1])
        step.wanted[at] = len(step.tokens) - 1
    if step.tokens:
        yield step
