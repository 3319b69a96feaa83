"""Nearest neighbours between two sets of vectors, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids

Block = Any
"""Some rows of a matrix of similarities, in the form and the memory of the backend that made it."""

_BLOCK_CELLS = 2**20
_HELD_CELLS = 2**26  # A larger matrix is computed twice, so that it need never be whole.
CSLS_NEIGHBOURS = 10


def unit_length(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)


class Backend:
    """The four operations whose cost grows with the product of the vocabularies. This one uses the CPU."""

    def blocks(self, queries: Floats, keys: Floats) -> Iterator[Block]:
        """The rows of `queries @ keys.T`, in order."""
        rows = max(256, _BLOCK_CELLS // len(keys))
        for start in range(0, len(queries), rows):
            yield queries[start : start + rows] @ keys.T

    def top(self, block: Block, k: int) -> tuple[Ids, Floats]:
        """The columns and values of each row's `k` highest values (or all, if fewer), best first."""
        columns = _native.top_columns(block, min(k, block.shape[1])).reshape(len(block), -1)
        return columns, np.take_along_axis(block, columns, axis=1)

    def matches(self, x: Floats, z: Floats, keep: float = 1, seed: int = 0) -> tuple[Ids, Ids, float]:
        """The best match of each row of `x` in `z` and the reverse, and the mean best plain similarity.

        Cross-domain similarity local scaling (Conneau et al. 2018) takes from a candidate half its mean
        similarity to its own nearest neighbours. Each score is first set to 0 with probability `1 - keep`.
        """
        csls = _native.Csls(len(x), len(z), CSLS_NEIGHBOURS, keep, seed)
        held: list[Block] = []
        for block in self.blocks(x, z):
            csls.survey(block)  # while it is in the cache
            if len(x) * len(z) <= _HELD_CELLS:
                held.append(block)
        for block in held or self.blocks(x, z):
            csls.choose(block)
        return csls.matches()

    def log_partition(self, block: Block, temperature: float) -> Floats:
        """log sum exp(similarity / temperature) of each row."""
        highest = block.max(axis=1, keepdims=True)
        scaled = (block - highest) / np.float32(temperature)
        # The floor keeps exp out of the denormal range, where it is slow.
        total = np.exp(np.maximum(scaled, -60, out=scaled), out=scaled).sum(axis=1)
        result: Floats = highest[:, 0] / np.float32(temperature) + np.log(total)
        return result


CPU = Backend()
