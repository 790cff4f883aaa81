"""Which slot of the cache holds each token that has been read."""

from collections.abc import Sequence

import numpy as np

_ROOT = -1


class PrefixTree:
    """Sequences share the slots of their common prefix. The longest unused ones make room."""

    def __init__(self, slots: int) -> None:
        self._children: dict[tuple[int, int], int] = {}
        """By the parent's slot and the token."""
        self._edges: dict[int, tuple[int, int]] = {}
        self._free = list(reversed(range(slots)))
        self._last_used = np.zeros(slots, np.int64)
        self._depth = np.zeros(slots, np.int64)
        self._clock = 0

    def place(self, sequences: Sequence[Sequence[int]]) -> list[tuple[list[int], int]]:
        """Each sequence's slots, and how many of them it found there. Together they must fit."""
        self._clock += 1
        # Marked first, so that no sequence takes the room of what a later one needs.
        paths = [self._follow(tokens, []) for tokens in sequences]
        placed = []
        for tokens, path in zip(sequences, paths, strict=True):
            known = len(self._follow(tokens, path))
            for token in tokens[known:]:
                path.append(self._add((path[-1] if path else _ROOT, token), len(path)))
            placed.append((path, known))
        return placed

    def _follow(self, tokens: Sequence[int], path: list[int]) -> list[int]:
        slot: int | None = path[-1] if path else _ROOT
        for token in tokens[len(path) :]:
            if slot is None or (slot := self._children.get((slot, token))) is None:
                break
            path.append(slot)
        self._last_used[path] = self._clock
        return path

    def _add(self, edge: tuple[int, int], depth: int) -> int:
        if not self._free:
            self._make_room()
        slot = self._children[edge] = self._free.pop()
        self._edges[slot] = edge
        self._last_used[slot], self._depth[slot] = self._clock, depth
        return slot

    def _make_room(self) -> None:
        """A parent is used whenever its child is, and the deeper goes first, so none is orphaned."""
        oldest = np.lexsort((-self._depth, self._last_used))[: len(self._depth) // 32 + 1]
        self._free = oldest[self._last_used[oldest] < self._clock].tolist()
        for slot in self._free:
            del self._children[self._edges[slot]]
