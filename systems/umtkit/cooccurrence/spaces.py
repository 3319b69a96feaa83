"""The words of two languages in one vector space, and their similarity by CSLS."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.cooccurrence.products import Nearest, Pairs, normalise
from umtkit.ragged import Floats, Ids
from umtkit.similarity import CPU, CSLS_NEIGHBOURS, csls_penalty

_PENALTY_WORDS = 3000  # A word's CSLS neighbours are sought among this many of the most frequent words.
_RIDGE = 1.0  # in units of the mean variance
_DIMENSIONS = 256
_BLOCK = 256  # pairs


@dataclass(frozen=True, eq=False)
class Space:
    """Unit vectors of each language's words, from the most frequent."""

    source: Floats
    target: Floats

    def first(self, size: int) -> "Space":
        return Space(self.source[:size], self.target[:size])

    @cached_property
    def penalties(self) -> tuple[Floats, Floats]:
        x, z = (
            csls_penalty(nearest_keys(own, other[:_PENALTY_WORDS], CSLS_NEIGHBOURS).values)
            for own, other in ((self.source, self.target), (self.target, self.source))
        )
        return x, z

    def scores(self, f: Ids, e: Ids) -> Floats:
        """The CSLS of each pair of words."""
        cosines = np.zeros(len(f), np.float32)
        for start in range(0, len(f), _BLOCK):
            rows = slice(start, start + _BLOCK)
            cosines[rows] = np.einsum("ij,ij->i", self.source[f[rows]], self.target[e[rows]])
        return cosines - self.penalties[0][f] - self.penalties[1][e]

    def nearest(self, k: int, targets: int) -> Pairs:
        """Each source word with its `k` best among the `targets` most frequent target words."""
        columns = nearest_keys(self.source, self.target[:targets], k, self.penalties[1][:targets]).columns
        return np.repeat(np.arange(len(columns), dtype=np.int32), columns.shape[1]), columns.ravel()


def nearest_keys(queries: Floats, keys: Floats, k: int, penalties: Floats | None = None) -> Nearest:
    """Each query's `k` best keys, by cosine minus the key's penalty. The vectors have unit length.

    With AVX-512 VNNI, 8-bit vectors give a shortlist, whose cosines are then computed exactly.
    """
    penalties = np.zeros(len(keys), np.float32) if penalties is None else penalties
    if not _native.ByteProducts.supported():
        return Nearest.of(
            (np.subtract(block, penalties, out=block) for block in CPU.blocks(queries, keys)), k
        )
    columns, values = _native.nearest_keys(queries, keys, penalties, min(k, len(keys)))
    return Nearest(columns.reshape(len(queries), -1), values.reshape(len(queries), -1))


def csls_penalties(blocks: Iterable[Floats], shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The penalties of the rows and of the columns of a matrix of cosines, from its blocks of rows."""
    search = _native.HighestValues(shape[0], shape[1], CSLS_NEIGHBOURS)
    for block in blocks:
        search.add(block)
    rows, columns = search.result()
    return csls_penalty(rows.reshape(shape[0], -1)), csls_penalty(columns.reshape(shape[1], -1))


def with_csls(cosines: Floats) -> Floats:
    """Subtract the CSLS penalties from a whole matrix, in place."""
    rows, columns = csls_penalties([cosines], cosines.shape)
    cosines -= rows[:, None]
    cosines -= columns
    return cosines


@dataclass(frozen=True, eq=False)
class Projection:
    """Regularised canonical correlation analysis (Faruqui and Dyer 2014), weighted by the correlations."""

    source: Floats
    target: Floats

    @staticmethod
    def fit(x: Floats, z: Floats, weights: Floats) -> "Projection":
        """Row `i` of `x` translates as row `i` of `z`."""
        x, z = x * weights[:, None], z * weights[:, None]
        x_white, z_white = _whitening(x), _whitening(z)
        # The singular vectors of the cross-covariance, each times its singular value, which is a correlation.
        cross = x_white.T @ (x.T @ z) @ z_white
        kept = min(_DIMENSIONS, *cross.shape)
        squares, left = (part[..., ::-1][..., :kept] for part in np.linalg.eigh(cross @ cross.T))
        return Projection(
            (x_white @ (left * np.sqrt(np.maximum(squares, 0)))).astype(np.float32),
            (z_white @ (cross.T @ left)).astype(np.float32),
        )

    def __call__(self, x: Floats, z: Floats) -> Space:
        return Space(normalise(x @ self.source), normalise(z @ self.target))


def _whitening(vectors: Floats) -> NDArray[np.float64]:
    covariance = (vectors.T @ vectors).astype(np.float64)
    covariance[np.diag_indices_from(covariance)] += _RIDGE * covariance.diagonal().mean() + 1e-6
    return np.linalg.inv(np.linalg.cholesky(covariance)).T
