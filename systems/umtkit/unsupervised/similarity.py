"""Nearest neighbours between two sets of vectors, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids

Block = Any
"""Some rows of a matrix of similarities, in the form and the memory of the backend that made it."""

_BLOCK_CELLS = 2**20
_CSLS_NEIGHBOURS = 10


def unit_length(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)


class Backend:
    """The four operations whose cost grows with the product of the vocabularies. This one uses the CPU."""

    def blocks(self, queries: Floats, keys: Floats) -> Iterator[Block]:
        """The rows of `queries @ keys.T`, in order."""
        rows = max(64, _BLOCK_CELLS // len(keys))
        for start in range(0, len(queries), rows):
            yield queries[start : start + rows] @ keys.T

    def top(self, block: Block, k: int) -> tuple[Ids, Floats]:
        """The columns and values of each row's `k` highest values (or all, if fewer), best first."""
        columns = _native.top_columns(block, min(k, block.shape[1])).reshape(len(block), -1)
        return columns, np.take_along_axis(block, columns, axis=1)

    def best(self, block: Block, penalty: Floats, keep: float, seed: int) -> Ids:
        """Each row's best column, less its penalty. A score is first set to 0 with probability `1 - keep`."""
        return _native.best_columns(block, penalty, keep, seed)

    def log_partition(self, block: Block, temperature: float) -> Floats:
        """log sum exp(similarity / temperature) of each row."""
        highest = block.max(axis=1, keepdims=True)
        scaled = (block - highest) / np.float32(temperature)
        # The floor keeps exp out of the denormal range, where it is slow.
        total = np.exp(np.maximum(scaled, -60, out=scaled), out=scaled).sum(axis=1)
        result: Floats = highest[:, 0] / np.float32(temperature) + np.log(total)
        return result


CPU = Backend()


def csls_matches(
    x: Floats, z: Floats, keep: float = 1, seed: int = 0, backend: Backend = CPU
) -> tuple[Ids, Ids, float]:
    """The best match of each row of `x` in `z` and the reverse, and the mean best plain similarity.

    Cross-domain similarity local scaling (Conneau et al. 2018) takes from a candidate half its mean
    similarity to its own nearest neighbours. Each score is first set to 0 with probability `1 - keep`.
    """
    seeds = np.random.default_rng(seed)

    def neighbourhood(block: Block) -> Floats:
        return backend.top(block, _CSLS_NEIGHBOURS)[1]

    def best(block: Block, penalty: Floats) -> Ids:
        return backend.best(block, penalty, keep, int(seeds.integers(2**63)))

    around_z = np.vstack([neighbourhood(block) for block in backend.blocks(z, x)])
    z_penalty = around_z.mean(axis=1) / 2
    passed = [(neighbourhood(block), best(block, z_penalty)) for block in backend.blocks(x, z)]
    around_x = np.vstack([around for around, _ in passed])
    x_penalty = around_x.mean(axis=1) / 2
    return (
        np.concatenate([matches for _, matches in passed]),
        np.concatenate([best(block, x_penalty) for block in backend.blocks(z, x)]),
        float(around_x[:, 0].mean() + around_z[:, 0].mean()) / 2,
    )
