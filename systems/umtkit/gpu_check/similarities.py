"""Checks the torch backend of mapping and table induction against the CPU's, which uses NumPy and C++."""

import math

import numpy as np

from umtkit.gpu_check.findings import Deviation
from umtkit.gpu_check.samples import unit_vectors
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.similarity import CPU, Backend, csls_matches, dropout_matches, unit_length
from umtkit.unsupervised.induction import fit_temperature
from umtkit.unsupervised.phrase2vec import Embeddings
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings

_WORDS, _SHARED_WORDS, _DIMENSIONS = 2000, 200, 128
_TEMPERATURE, _CANDIDATES = 0.05, 20
# In float32, a cosine of 128 terms is off by at most 128 * 2^-24 on each device. TF32 exceeds this limit.
_COSINE_LIMIT = 2e-5
# Rounding changes a choice only if two cosines are almost equal, which is rare.
_CHOICE_LIMIT = 0.002


def check_mapping(backend: Backend) -> list[Deviation]:
    x, z = unit_vectors(_WORDS, _DIMENSIONS, 1), unit_vectors(_WORDS, _DIMENSIONS, 2)
    found, expected = (np.array(csls_matches(x, z, each)[:2]) for each in (backend, CPU))
    return [
        Deviation("changed matches", float((found != expected).mean()), _CHOICE_LIMIT),
        Deviation("dropout error", _dropout_error(backend), 0.03),  # five standard deviations
        Deviation("unmapped words", _unmapped_share(backend), 0.01),
    ]


def _dropout_error(backend: Backend) -> float:
    """Every row has the same best column, and so chooses it exactly when dropout keeps its score."""
    rows, columns, keep = np.ones((5000, 1), np.float32), np.linspace(0.1, 1, 40, dtype=np.float32), 0.25
    matches, _, _ = dropout_matches(rows, columns[:, None], backend, keep, seed=1)
    return abs(float((matches == columns.argmax()).mean()) - keep)


def _unmapped_share(backend: Backend) -> float:
    """Run self-learning on a rotated and noisy copy of a space. The CPU finds every word's own copy."""
    x, z = _similar_spaces(noise=0.8)
    rotation, _ = np.linalg.qr(unit_vectors(_DIMENSIONS, _DIMENSIONS, 3))
    source = _embeddings(x)
    target = _embeddings(np.asarray(z @ rotation, np.float32), shared=_SHARED_WORDS)
    settings = MappingSettings(
        seed="identical",
        seed_vocabulary=_WORDS,
        vocabulary=_WORDS,
        first_keep=0.5,
        patience=1,
        min_gain=0.001,
    )
    space = map_embeddings(source, target, settings, 1, backend)
    matches, _, _ = csls_matches(space.source.vectors, space.target.vectors, CPU)
    return float((matches != np.arange(_WORDS)).mean())


def check_induction(backend: Backend) -> list[Deviation]:
    x, z = _similar_spaces(noise=3)
    found, expected = (_neighbours(x, z, each) for each in (backend, CPU))
    space = SharedSpace(_embeddings(x), _embeddings(z))
    ratio = fit_temperature(space, 1, backend) / fit_temperature(space, 1, CPU)
    return [
        Deviation("changed candidates", float((found[0] != expected[0]).mean()), _CHOICE_LIMIT),
        Deviation("cosine error", float(abs(found[1] - expected[1]).max()), _COSINE_LIMIT),
        Deviation("softmax error", float(abs(found[2] - expected[2]).max()), _COSINE_LIMIT / _TEMPERATURE),
        # Each of the two searches for the temperature stops within 1% of the best one.
        Deviation("temperature error", abs(math.log(ratio)), 0.02),
    ]


def _neighbours(x: Floats, z: Floats, backend: Backend) -> tuple[Ids, Floats, Floats]:
    """Each row's candidates, their cosines, and the log denominator of its softmax."""
    results = [
        (*backend.top(block, _CANDIDATES), backend.log_partition(block, _TEMPERATURE))
        for block in backend.blocks(x, z)
    ]
    candidates, cosines, partitions = map(np.concatenate, zip(*results, strict=True))
    return candidates, cosines, partitions


def _similar_spaces(noise: float) -> tuple[Floats, Floats]:
    x = unit_vectors(_WORDS, _DIMENSIONS, 1)
    return x, unit_length(x + np.float32(noise) * unit_vectors(_WORDS, _DIMENSIONS, 2))


def _embeddings(vectors: Floats, shared: int = _WORDS) -> Embeddings:
    """Two embeddings have the same strings in their first `shared` rows."""
    words = np.arange(len(vectors))
    words[shared:] += len(vectors)
    return Embeddings(Ragged.from_lengths(words, np.ones_like(words)), vectors)
