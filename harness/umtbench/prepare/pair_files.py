"""Pairs of numbers that are divided among files, so that one part at a time is in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from umtbench.prepare.line_keys import Numbers

_PAIRS_AT_ONCE = 2**21


class PairFiles:
    """Each part keeps its pairs in the order in which they were added."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: set[int] = set()
        folder.mkdir()

    @property
    def parts(self) -> list[int]:
        return sorted(self._parts)

    def add(self, parts: Numbers, first: Numbers, second: Numbers) -> None:
        if not len(parts):
            return
        pairs, lowest = np.column_stack([first, second]), int(parts.min())
        sizes = np.bincount(parts - lowest)
        if len(sizes) > 1:
            # NumPy sorts small integers in linear time.
            pairs = pairs[np.argsort((parts - lowest).astype(np.min_scalar_type(len(sizes))), kind="stable")]
        ends = np.cumsum(sizes)
        for index in np.flatnonzero(sizes).tolist():
            self._parts.add(lowest + index)
            with self._path(lowest + index).open("ab") as stream:
                stream.write(pairs[ends[index] - sizes[index] : ends[index]].data)

    def take(self, part: int) -> Numbers:
        """Remove a part, and return it. Shape (2, pairs)."""
        return np.hstack([np.empty((2, 0), np.int64), *self.take_in_pieces(part)])

    def take_in_pieces(self, part: int) -> Iterator[Numbers]:
        if part in self._parts:
            with self._path(part).open("rb") as stream:
                while piece := stream.read(16 * _PAIRS_AT_ONCE):
                    yield np.frombuffer(piece, np.int64).reshape(-1, 2).T
            self._parts.remove(part)
            self._path(part).unlink()

    def _path(self, part: int) -> Path:
        return self._folder / str(part)
