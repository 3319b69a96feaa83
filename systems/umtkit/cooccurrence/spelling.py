"""How alike two romanised words are: 0 for most pairs, and more for long words than for short."""

from collections.abc import Iterable

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist, cpdist

from umtkit.ragged import Floats

Strings = NDArray[np.object_]

_CHANCE = 0.4  # Unrelated words often share this much.


def romanise(words: Iterable[str]) -> Strings:
    return np.array([anyascii(word).lower() for word in words], object)


def likeness_grid(sources: Strings, targets: Strings) -> Floats:
    edits = cdist(sources, targets, scorer=Levenshtein.distance, dtype=np.float32)
    return _likeness(edits, np.maximum.outer(_lengths(sources), _lengths(targets)))


def likeness(sources: Strings, targets: Strings) -> Floats:
    """Of each source to the target in the same place."""
    edits = cpdist(sources, targets, scorer=Levenshtein.distance, dtype=np.float32)
    return _likeness(edits, np.maximum(_lengths(sources), _lengths(targets)))


def _lengths(words: Strings) -> Floats:
    return np.fromiter(map(len, words), np.float32)


def _likeness(edits: NDArray[np.float32], longer: Floats) -> Floats:
    return np.asarray(np.maximum((longer - edits) / (longer + 1) - _CHANCE, 0), np.float32)
