"""Nearest neighbours between two sets of vectors, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np

from umtkit import _native
from umtkit.ragged import Floats, Ids

_BLOCK_CELLS = 2**20
_CSLS_NEIGHBOURS = 10


def unit_length(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(norms, 1e-12), np.float32)


def similarity_blocks(queries: Floats, keys: Floats) -> Iterator[Floats]:
    """The rows of `queries @ keys.T`, in order."""
    rows = max(64, _BLOCK_CELLS // len(keys))
    for start in range(0, len(queries), rows):
        yield queries[start : start + rows] @ keys.T


def top(similarity: Floats, k: int) -> tuple[Ids, Floats]:
    """The columns and values of each row's `k` highest values (or all, if fewer), best first."""
    columns = _native.top_columns(similarity, min(k, similarity.shape[1])).reshape(len(similarity), -1)
    return columns, np.take_along_axis(similarity, columns, axis=1)


def log_partition(similarity: Floats, temperature: float) -> Floats:
    """log sum exp(similarity / temperature) of each row."""
    highest = similarity.max(axis=1, keepdims=True)
    scaled = (similarity - highest) / np.float32(temperature)
    # The floor keeps exp out of the denormal range, where it is slow.
    total = np.exp(np.maximum(scaled, -60, out=scaled), out=scaled).sum(axis=1)
    result: Floats = highest[:, 0] / np.float32(temperature) + np.log(total)
    return result


def csls_matches(x: Floats, z: Floats, keep: float = 1, seed: int = 0) -> tuple[Ids, Ids, float]:
    """The best match of each row of `x` in `z` and the reverse, and the mean best plain similarity.

    Cross-domain similarity local scaling (Conneau et al. 2018) takes from a candidate half its mean
    similarity to its own nearest neighbours. Each score is first set to 0 with probability `1 - keep`.
    """
    seeds = np.random.default_rng(seed)

    def neighbourhood(block: Floats) -> Floats:
        return top(block, _CSLS_NEIGHBOURS)[1]

    def best(block: Floats, penalty: Floats) -> Ids:
        return _native.best_columns(block, penalty, keep, int(seeds.integers(2**63)))

    around_z = np.vstack([neighbourhood(block) for block in similarity_blocks(z, x)])
    z_penalty = around_z.mean(axis=1) / 2
    passed = [(neighbourhood(block), best(block, z_penalty)) for block in similarity_blocks(x, z)]
    around_x = np.vstack([around for around, _ in passed])
    x_penalty = around_x.mean(axis=1) / 2
    return (
        np.concatenate([matches for _, matches in passed]),
        np.concatenate([best(block, x_penalty) for block in similarity_blocks(z, x)]),
        float(around_x[:, 0].mean() + around_z[:, 0].mean()) / 2,
    )
