"""Finding out whether a network copies its input, which is the easiest way to make a perfect round trip."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from umtkit.ragged import Ragged

MAX_COPY_RATE = 0.5
_FOREIGN = 20  # A subword is foreign to a language if it is this many times as frequent in the other.
_MIN_USES = 5  # A rarer subword may be missing from a text by chance.


def foreign_subwords(texts: Sequence[Ragged], symbols: int) -> NDArray[np.bool_]:
    """[2, symbols]: the subwords that each language would use only by copying."""
    counts = np.stack([np.pad(each, (0, symbols - len(each))) for each in map(Ragged.counts, texts)])
    shares = counts / counts.sum(axis=1, keepdims=True)
    return np.asarray((shares[::-1] > _FOREIGN * shares) & (counts[::-1] >= _MIN_USES))


def copy_rate(source: Ragged, output: Ragged, foreign: NDArray[np.bool_]) -> float:
    """The share of foreign subwords in the output, relative to that in its source: 1 for a copy."""
    given, kept = (float(foreign[text.values].mean()) for text in (source, output))
    return min(1, kept / given) if given else 0
