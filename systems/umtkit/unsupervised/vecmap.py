"""Mapping two embedding spaces into one by self-learning (Artetxe, Labaka and Agirre 2018, ACL)."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from umtkit import stats
from umtkit.compressed import to_half_precision
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.settings import Settings
from umtkit.similarity import CPU, Backend, csls_matches, dropout_matches, unit_length
from umtkit.unsupervised.backends import backend_for
from umtkit.unsupervised.phrase2vec import Embeddings

log = logging.getLogger(__name__)

RowPairs = tuple[Ids, Ids]  # rows of the source space, and of the target space

_MIN_IDENTICAL = 10
_BLOCK_PAIRS = 512


class MappingSettings(Settings):
    seed: str  # the seed dictionary: "unsupervised" or "identical"
    seed_vocabulary: int
    vocabulary: int
    first_keep: float  # the share of scores that dropout keeps at first
    patience: int  # iterations without a gain, after which that share doubles
    min_gain: float


@dataclass(frozen=True, eq=False)
class SharedSpace:
    """Both languages' embeddings in one space. Every vector must have unit length."""

    source: Embeddings
    target: Embeddings

    def reversed(self) -> "SharedSpace":
        return SharedSpace(self.target, self.source)

    def lexicon(self, device: str = "cpu") -> dict[int, int]:
        """Each source word's nearest target word, by CSLS."""
        source, target = self.source.words(), self.target.words()
        rows, _, _ = csls_matches(source.vectors, target.vectors, backend_for(device))
        nearest = target.phrases.values[rows]
        return dict(zip(source.phrases.values.tolist(), nearest.tolist(), strict=True))

    def lexicon_scores(self, lexicon: Mapping[int, int]) -> Floats:
        """The cosine of each word and its translation, or 0 if a subclass pairs a word without a vector."""

        def vectors(side: Embeddings, words: Iterable[int]) -> Floats:
            rows = {word: row for row, word in enumerate(side.words().phrases.values.tolist())}
            found = np.array([rows.get(word, -1) for word in words], np.int64)
            return np.where(found[:, None] >= 0, side.vectors[found], 0)

        x, z = vectors(self.source, lexicon), vectors(self.target, lexicon.values())
        return np.asarray(np.einsum("ij,ij->i", x, z))

    def phrase_vectors(self) -> dict[str, tuple[Ragged, Floats]]:
        sides = {"source": self.source, "target": self.target}
        return {name: (side.phrases, side.vectors) for name, side in sides.items()}


def map_embeddings(
    source: Embeddings, target: Embeddings, settings: MappingSettings, seed: int, backend: Backend = CPU
) -> SharedSpace:
    x, z = _normalise(source.vectors), _normalise(target.vectors)
    pairs = _identical_seed(source, target) if settings.seed == "identical" else None
    if pairs is None:
        size = min(settings.seed_vocabulary, len(x), len(z))
        profiles = _similarity_profiles(x[:size]), _similarity_profiles(z[:size])
        pairs = _both_directions(*csls_matches(*profiles, backend)[:2])
    x, z = _reweight(x, z, _self_learn(x, z, pairs, settings, seed, backend))
    x, z = (to_half_precision(unit_length(vectors)) for vectors in (x, z))
    return SharedSpace(Embeddings(source.phrases, x), Embeddings(target.phrases, z))


def _normalise(vectors: Floats) -> Floats:
    unit = unit_length(vectors)
    return unit_length(unit - unit.mean(axis=0))


def _identical_seed(source: Embeddings, target: Embeddings) -> RowPairs | None:
    rows = {tuple(phrase): row for row, phrase in enumerate(target.phrases)}
    shared = [(row, rows[key]) for row, key in enumerate(map(tuple, source.phrases)) if key in rows]
    if len(shared) < _MIN_IDENTICAL:
        log.warning(
            "The languages share only %d strings, so mapping uses the unsupervised seed.", len(shared)
        )
        return None
    source_rows, target_rows = np.array(shared, np.int32).T
    return source_rows, target_rows


def _similarity_profiles(vectors: Floats) -> Floats:
    """Each row's sorted similarities within its language. A word and its translation have similar ones."""
    u, s, _ = np.linalg.svd(vectors, full_matrices=False)
    return _normalise(np.sort((u * s) @ u.T, axis=1))


def _both_directions(forward: Ids, backward: Ids) -> RowPairs:
    source_rows = np.concatenate([np.arange(len(forward), dtype=np.int32), backward])
    return source_rows, np.concatenate([forward, np.arange(len(backward), dtype=np.int32)])


def _self_learn(
    x: Floats, z: Floats, pairs: RowPairs, settings: MappingSettings, seed: int, backend: Backend
) -> RowPairs:
    """Alternate between finding the best rotation for a dictionary and the best dictionary for it."""
    seeds = np.random.default_rng(seed)
    keep, best, last_gain = settings.first_keep, -np.inf, 0
    for iteration in count(1):
        u, _, vt = np.linalg.svd(_covariance(x, z, pairs))
        rotated = x[: settings.vocabulary] @ (u @ vt)
        forward, backward, objective = dropout_matches(
            rotated, z[: settings.vocabulary], backend, keep, int(seeds.integers(2**63))
        )
        pairs = _both_directions(forward, backward)
        if objective - best >= settings.min_gain:
            best, last_gain = objective, iteration
        elif iteration - last_gain > settings.patience:
            if keep == 1:
                break
            keep, last_gain = min(1, 2 * keep), iteration
    stats.count("mapping_iterations", iteration)
    return pairs


def _covariance(x: Floats, z: Floats, pairs: RowPairs) -> Floats:
    """The sum of the pairs' outer products. A block of their vectors fits in the processor's cache."""
    total = np.zeros((x.shape[1], z.shape[1]), np.float32)
    for start in range(0, len(pairs[0]), _BLOCK_PAIRS):
        source_rows, target_rows = (rows[start : start + _BLOCK_PAIRS] for rows in pairs)
        total += x.take(source_rows, axis=0).T @ z.take(target_rows, axis=0)
    return total


def _reweight(x: Floats, z: Floats, pairs: RowPairs) -> tuple[Floats, Floats]:
    """Whiten, rotate both sides, weight each axis by the root of its correlation, and undo the whitening."""
    x_paired, z_paired = x[pairs[0]].astype(np.float64), z[pairs[1]].astype(np.float64)
    x_whiten, z_whiten = _whitening(x_paired), _whitening(z_paired)
    u, s, vt = np.linalg.svd((x_paired @ x_whiten).T @ (z_paired @ z_whiten))

    def transform(whiten: np.ndarray, rotate: np.ndarray) -> Floats:
        return np.asarray(
            (whiten @ rotate * np.sqrt(s)) @ rotate.T @ np.linalg.inv(whiten) @ rotate, np.float32
        )

    return x @ transform(x_whiten, u), z @ transform(z_whiten, vt.T)


def _whitening(vectors: np.ndarray) -> np.ndarray:
    """(V^T V)^-1/2. The lower bound keeps the result finite if there are fewer words than dimensions."""
    values, axes = np.linalg.eigh(vectors.T @ vectors)
    return np.asarray(axes / np.sqrt(np.maximum(values, 1e-8 * values[-1] + 1e-30)) @ axes.T)
