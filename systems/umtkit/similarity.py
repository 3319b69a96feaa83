"""Nearest neighbours between two sets of vectors, computed a block of rows at a time."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids
from umtkit.rounded_similarity import RoundedMatrix

Block = Any
"""Some rows of a similarity matrix: a NumPy array or a torch tensor, depending on the backend."""

_BLOCK_CELLS = 2**20
_MAX_STORED_CELLS = 2**26  # A larger matrix is computed twice, so that it is never in memory as a whole.
CSLS_NEIGHBOURS = 10


def unit_length(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)


class SimilarityMatrix(Protocol):
    """The matrix `x @ z.T`, with the two searches that CSLS needs."""

    def nearest(self) -> tuple[Floats, Floats]:
        """The `CSLS_NEIGHBOURS` highest values (or all, if fewer) of each row and each column, best first."""

    def best_matches(self, x_penalty: Floats, z_penalty: Floats) -> tuple[Ids, Ids]:
        """The best column of each row and the best row of each column, by similarity minus penalty."""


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
        return _native.log_partitions(block, temperature)

    def matrix(self, x: Floats, z: Floats) -> SimilarityMatrix:
        return _ExactMatrix(self, x, z)

    def matrix_with_dropout(self, x: Floats, z: Floats, keep: float, seed: int) -> SimilarityMatrix:
        """Its `best_matches` sets each score to 0 with probability `1 - keep`. Its values may be rounded."""
        return RoundedMatrix(x, z, keep, seed)


class _ExactMatrix:
    """Rows and columns are searched in the same pass."""

    def __init__(self, backend: Backend, x: Floats, z: Floats) -> None:
        self._backend, self._x, self._z = backend, x, z
        self._stored: list[Block] = []

    def nearest(self) -> tuple[Floats, Floats]:
        rows, columns = len(self._x), len(self._z)
        search = _native.HighestValues(rows, columns, CSLS_NEIGHBOURS)
        self._stored = []
        for block in self._backend.blocks(self._x, self._z):
            search.add(block)  # now, while the block is in the processor's cache
            if rows * columns <= _MAX_STORED_CELLS:
                self._stored.append(block)
        of_rows, of_columns = search.result()
        return of_rows.reshape(rows, -1), of_columns.reshape(columns, -1)

    def best_matches(self, x_penalty: Floats, z_penalty: Floats) -> tuple[Ids, Ids]:
        search = _native.BestMatches(x_penalty, z_penalty)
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


def csls_matches(x: Floats, z: Floats, backend: Backend = CPU) -> tuple[Ids, Ids, float]:
    """Match each row of `x` with a row of `z` by CSLS, and each row of `z` with a row of `x`.

    The third result is the mean of every row's highest plain similarity, averaged over both directions.
    """
    return _matches(backend.matrix(x, z))


def dropout_matches(x: Floats, z: Floats, backend: Backend, keep: float, seed: int) -> tuple[Ids, Ids, float]:
    """Like `csls_matches`, but each score is kept only with probability `keep`. This is for self-learning.

    No vector may be longer than 1. On the CPU, similarities are off by about 0.001.
    """
    return _matches(backend.matrix_with_dropout(x, z, keep, seed))


def _matches(matrix: SimilarityMatrix) -> tuple[Ids, Ids, float]:
    x_nearest, z_nearest = matrix.nearest()
    forward, backward = matrix.best_matches(csls_penalty(x_nearest), csls_penalty(z_nearest))
    mean_similarity = (x_nearest[:, 0].mean(dtype=np.float64) + z_nearest[:, 0].mean(dtype=np.float64)) / 2
    return forward, backward, float(mean_similarity)
