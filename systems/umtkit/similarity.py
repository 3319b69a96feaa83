"""Nearest neighbours between two sets of vectors, computed a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids

Block = Any
"""Some rows of a similarity matrix: a NumPy array or a torch tensor, depending on the backend."""

_BLOCK_CELLS = 2**20
_MAX_STORED_CELLS = 2**26  # A larger matrix is computed twice, so that it is never in memory as a whole.
CSLS_NEIGHBOURS = 10


def unit_length(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)


class Backend:
    """The operations whose cost grows with the product of the two vocabularies. This class uses the CPU."""

    def blocks(self, queries: Floats, keys: Floats) -> Iterator[Block]:
        """The rows of `queries @ keys.T`, in order."""
        rows = max(256, _BLOCK_CELLS // len(keys))
        for start in range(0, len(queries), rows):
            yield queries[start : start + rows] @ keys.T

    def top(self, block: Block, k: int) -> tuple[Ids, Floats]:
        """The columns and values of each row's `k` highest values (or all, if fewer), best first."""
        columns = _native.top_columns(block, min(k, block.shape[1])).reshape(len(block), -1)
        return columns, np.take_along_axis(block, columns, axis=1)

    def log_partition(self, block: Block, temperature: float) -> Floats:
        """log sum exp(similarity / temperature) of each row."""
        highest = block.max(axis=1, keepdims=True)
        scaled = (block - highest) / np.float32(temperature)
        # The lower bound keeps exp out of the denormal range, where it is slow.
        total = np.exp(np.maximum(scaled, -60, out=scaled), out=scaled).sum(axis=1)
        result: Floats = highest[:, 0] / np.float32(temperature) + np.log(total)
        return result

    def matrix(self, x: Floats, z: Floats) -> "SimilarityMatrix":
        return SimilarityMatrix(self, x, z)


class SimilarityMatrix:
    """The matrix `x @ z.T`, searched by rows and by columns in the same pass."""

    def __init__(self, backend: Backend, x: Floats, z: Floats) -> None:
        self._backend, self._x, self._z = backend, x, z
        self._stored: list[Block] = []

    def highest(self, k: int) -> tuple[Floats, Floats]:
        """The `k` highest values (or all, if fewer) of each row and of each column, best first."""
        rows, columns = len(self._x), len(self._z)
        search = _native.HighestValues(rows, columns, k)
        self._stored = []
        for block in self._backend.blocks(self._x, self._z):
            search.add(block)  # now, while the block is in the processor's cache
            if rows * columns <= _MAX_STORED_CELLS:
                self._stored.append(block)
        of_rows, of_columns = search.result()
        # The memory order decides in which order NumPy adds these values, and so how their mean is rounded.
        return np.asfortranarray(of_rows.reshape(rows, -1)), np.asfortranarray(
            of_columns.reshape(columns, -1)
        )

    def best_matches(self, x_penalty: Floats, z_penalty: Floats, keep: float, seed: int) -> tuple[Ids, Ids]:
        """The best column of each row and the best row of each column.

        A candidate's score is its similarity minus its penalty. It is set to 0 with probability `1 - keep`.
        """
        search = _native.BestMatches(x_penalty, z_penalty, keep, seed)
        for block in self._stored or self._backend.blocks(self._x, self._z):
            search.add(block)
        return search.result()


CPU = Backend()


def csls_penalty(nearest: Floats) -> Floats:
    """The penalty of cross-domain similarity local scaling (CSLS; Conneau et al. 2018).

    `nearest` has each word's similarities to its nearest neighbours in the other language. The penalty is
    half their mean, so a word that is near to many others is chosen less often.
    """
    return np.asarray(nearest.mean(axis=1) / 2)


def csls_matches(
    x: Floats, z: Floats, backend: Backend = CPU, keep: float = 1, seed: int = 0
) -> tuple[Ids, Ids, float]:
    """Match each row of `x` with a row of `z` by CSLS, and each row of `z` with a row of `x`.

    Dropout keeps each score with probability `keep`. The third result is the mean of every row's highest
    plain similarity, averaged over both directions.
    """
    matrix = backend.matrix(x, z)
    x_nearest, z_nearest = matrix.highest(CSLS_NEIGHBOURS)
    forward, backward = matrix.best_matches(csls_penalty(x_nearest), csls_penalty(z_nearest), keep, seed)
    mean_similarity = (x_nearest[:, 0].mean(dtype=np.float64) + z_nearest[:, 0].mean(dtype=np.float64)) / 2
    return forward, backward, float(mean_similarity)
