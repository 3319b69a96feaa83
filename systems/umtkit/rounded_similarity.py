"""The similarity matrix of self-learning, in 16 bits. Dropout changes its scores far more than rounding."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.ragged import Floats, Ids

Shorts = NDArray[np.int16]

_BYTE_ROWS = 60  # A block of this many rows stays in the processor's cache.
_FLOAT_ROWS = 256  # BLAS is slow with fewer.
_MAX_STORED_CELLS = 2**27


class RoundedMatrix:
    """The matrix `x @ z.T`, for vectors of length 1 or less.

    With AVX-512 VNNI, it is computed from 8-bit vectors, and that is as fast as reading it from memory.
    Otherwise BLAS computes it, and it is stored for the second search unless it is large.
    """

    def __init__(self, x: Floats, z: Floats, keep: float, seed: int) -> None:
        self._x, self._z, self._keep, self._seed = x, z, keep, seed
        self._width = _native.padded_columns(len(z))
        self._products = _native.ByteProducts(x, z) if _native.ByteProducts.supported() else None
        self._stored: list[Shorts] = []

    def nearest(self) -> tuple[Floats, Floats]:
        rows, columns = len(self._x), len(self._z)
        search = _native.ShortNeighbours(rows, columns)
        for block in self._blocks():
            search.add(block)
        of_rows, of_columns = map(_as_floats, search.result())
        ranks = len(of_columns) // self._width
        return of_rows.reshape(ranks, -1)[:columns, :rows].T, of_columns.reshape(ranks, -1)[:rows, :columns].T

    def best_matches(self, x_penalty: Floats, z_penalty: Floats) -> tuple[Ids, Ids]:
        x_shorts, z_shorts = (np.rint(p * _native.SHORT_ONE).astype(np.int16) for p in (x_penalty, z_penalty))
        search = _native.ShortMatches(x_shorts, z_shorts, self._keep, self._seed)
        for block in self._blocks():
            search.add(block)
        return search.result()

    def _blocks(self) -> Iterator[Shorts]:
        """The rows in order. A block is valid until the next one is taken."""
        if self._products:
            return self._byte_blocks(self._products)
        return iter(self._stored) if self._stored else self._float_blocks()

    def _byte_blocks(self, products: _native.ByteProducts) -> Iterator[Shorts]:
        space = np.empty((_BYTE_ROWS, self._width), np.int16)
        for start in range(0, len(self._x), _BYTE_ROWS):
            block = space[: len(self._x) - start]
            products.multiply(start, block)
            yield block

    def _float_blocks(self) -> Iterator[Shorts]:
        scaled, columns = self._x * np.float32(_native.SHORT_ONE), len(self._z)
        for start in range(0, len(scaled), _FLOAT_ROWS):
            products = scaled[start : start + _FLOAT_ROWS] @ self._z.T
            block = np.empty((len(products), self._width), np.int16)
            block[:, :columns], block[:, columns:] = products, _native.SHORT_PADDING
            if len(scaled) * columns <= _MAX_STORED_CELLS:
                self._stored.append(block)
            yield block


def _as_floats(shorts: Shorts) -> Floats:
    return np.asarray(shorts / _native.SHORT_ONE, np.float32)
