"""Products of sparse matrices, cosines between their rows, and each row's nearest neighbours."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from umtkit import _native
from umtkit.ragged import Floats, Ids
from umtkit.similarity import CPU

Matrix = sparse.csr_array
Pairs = tuple[Ids, Ids]  # source words or stems, and the translation of each

_BLOCK_CELLS = 2**20
_MIN_BLOCK_ROWS = 128
_DENSE_SHARE = 1 / 40  # A column that is non-zero for this share of row pairs is faster when dense.
_BOUNDED_SHARE = 1 / 1000  # `may_reach` does not multiply the columns above this share.


def product(left: Matrix, right: Matrix) -> Matrix:
    """`left @ right`, with each row's columns in order."""
    return Matrix(_native.sparse_product(left, right), shape=(left.shape[0], right.shape[1]))


def dense_product(left: Matrix, right: Floats) -> Floats:
    """`left @ right`."""
    result = np.zeros((left.shape[0], right.shape[1]), np.float32)
    _native.add_dense_product(left, right, result)
    return result


def with_values(matrix: Matrix, values: Floats) -> Matrix:
    """A matrix that has other values in the same places. It shares the arrays that give the places."""
    return Matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def of_entries(matrix: Matrix, of_rows: ArrayLike) -> Floats:
    """For each entry of the matrix, the value of its row."""
    return np.repeat(np.asarray(of_rows, np.float32), np.diff(matrix.indptr))


def squared_lengths(matrix: Matrix) -> Floats:
    return np.asarray(with_values(matrix, np.square(matrix.data)).sum(axis=1))


def unit_rows(matrix: Matrix, length: float = 1) -> Matrix:
    values = of_entries(matrix, length / np.maximum(np.sqrt(squared_lengths(matrix)), 1e-12))
    values *= matrix.data
    return with_values(matrix, values)


def normalise(vectors: Floats) -> Floats:
    """Give dense vectors unit length, in place."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors


def product_blocks(x: Matrix, z: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Yield `x @ z.T` in blocks of rows, each with its range of row numbers."""
    dense = _shares_of_pairs(x, z) > _DENSE_SHARE
    x_head, x_tail = x[:, dense], x[:, ~dense]
    z_head, z_tail = z[:, dense].toarray().T, Matrix(z[:, ~dense].T)
    step = max(_BLOCK_CELLS // z.shape[0], min(_MIN_BLOCK_ROWS, len(z_head)), 1)
    for start in range(0, x.shape[0], step):
        rows = slice(start, min(start + step, x.shape[0]))
        block = np.dot(x_head[rows].toarray(), z_head)  # With one dense column, `@` does not use BLAS.
        _native.add_sparse_product(x_tail[rows], z_tail, block)
        yield rows, block


def _shares_of_pairs(x: Matrix, z: Matrix) -> NDArray[np.float64]:
    """For each column, the share of the pairs of rows that both have it."""
    x_shares, z_shares = (np.bincount(m.indices, minlength=m.shape[1]) / m.shape[0] for m in (x, z))
    return x_shares * z_shares


def may_reach(x: Matrix, z: Matrix, threshold: float) -> Ids:
    """All the rows of `x` whose product with some row of `z` reaches the threshold, and a few others.

    Common columns take most of a product's time. The product of the lengths in them is an upper bound.
    """
    common = _shares_of_pairs(x, z) > _BOUNDED_SHARE

    def bounding(matrix: Matrix) -> Matrix:
        lengths = Matrix(np.sqrt(squared_lengths(matrix[:, common]))[:, None])
        return Matrix(sparse.hstack([matrix[:, ~common], lengths], format="csr"))

    bounds = np.concatenate([block.max(axis=1) for _, block in product_blocks(bounding(x), bounding(z))])
    return np.flatnonzero(bounds >= threshold - 1e-5).astype(np.int32)


def centred(products: Floats, x: Matrix, z: Matrix) -> Floats:
    """The cosines of the mean-centred rows, computed from `x @ z.T`. Centred rows would not be sparse."""

    def lengths(matrix: Matrix) -> Floats:
        mean = matrix.mean(axis=0)
        squares = squared_lengths(matrix) - 2 * (matrix @ mean) + mean @ mean
        return np.asarray(np.sqrt(np.maximum(squares, 1e-4)), np.float32)

    result = products - products.mean(axis=0)
    result -= result.mean(axis=1, keepdims=True)
    result /= lengths(x)[:, None]
    result /= lengths(z)
    return np.asarray(result)


def paired_products(x: Matrix, x_rows: Ids, z: Matrix, z_rows: Ids) -> Floats:
    """The product of each pair of rows. It is fastest if `x_rows` is sorted."""
    return _native.paired_products(x, x_rows, z, z_rows)


@dataclass(frozen=True, eq=False)
class Nearest:
    """[rows, k]: each row's best columns and their values, best first."""

    columns: Ids
    values: Floats

    @staticmethod
    def of(blocks: Iterable[Floats], k: int) -> "Nearest":
        columns, values = zip(*(CPU.top(block, k) for block in blocks), strict=True)
        return Nearest(np.concatenate(columns), np.concatenate(values))

    def mutual(self, reverse: "Nearest") -> Ids:
        """The rows that are the best row of their own best column."""
        returned = reverse.columns[self.columns[:, 0], 0]
        return np.flatnonzero(returned == np.arange(len(returned))).astype(np.int32)


def nearest(x: Matrix, z: Matrix, k: int) -> Nearest:
    return Nearest.of((block for _, block in product_blocks(x, z)), k)


def mutual_best(f: Ids, e: Ids, scores: Floats) -> Ids:
    """The indices of the pairs that have the highest score of their `f` and also of their `e`."""
    order = np.argsort(-scores, kind="stable")
    first_of_f, first_of_e = (np.unique(side[order], return_index=True)[1] for side in (f, e))
    return order[np.intersect1d(first_of_f, first_of_e)].astype(np.int32)


def with_seeds(pairs: Pairs, seeds: Pairs) -> Pairs:
    """Add the seeds of which `pairs` uses neither side."""
    unused = ~np.isin(seeds[0], pairs[0]) & ~np.isin(seeds[1], pairs[1])
    return np.append(pairs[0], seeds[0][unused]), np.append(pairs[1], seeds[1][unused])


def groups(keys: Iterable[Hashable]) -> Matrix:
    """[keys, distinct keys], with a 1 in each row."""
    numbers = dict[Hashable, int]()
    columns = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
    return Matrix((np.ones(len(columns), np.float32), columns, np.arange(len(columns) + 1, dtype=np.int32)))
