"""Finding lines that are shifted against their translations, by their lengths (Gale and Church 1993).

A long sentence has a long translation. So where the lengths of two texts do not correlate, but would if one
text were moved by a few lines, the texts are shifted.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umtbench.stats.bootstrap import Floats

MAX_OFFSET = 10
MIN_LINES = 10

_WINDOWS = (24, 96)  # The long window finds a shift in text whose lengths correlate only weakly.
_MAX_ALIGNED_CORRELATION = 0.5
_MAX_UNRELATED_CORRELATION = 0.25
_MIN_GAIN = 0.5  # over the correlation of the lines as they are
_MIN_PEAK = 0.25  # over the correlation at the next offsets
_MIN_SPREAD = 0.15  # of the logarithms of the lengths. Lines that are made from templates vary less.
# Fisher's z of the shifted correlation. A long text has many windows, so it needs the stronger evidence.
_MIN_Z, _MIN_Z_IF_SHORT = 5.0, 4.0


class Shift(NamedTuple):
    start: int
    stop: int
    """The lines of the first text that are shifted, as a slice."""
    offset: int
    """Line n of the first text goes with line n + offset of the second."""

    @property
    def onset(self) -> str:
        """The lines among which the shift begins. A window that holds its start may or may not be found."""
        return f"lines {max(1, self.start - _WINDOWS[0]):,} to {self.start + _WINDOWS[1] // 2:,}"


def find_shifts(first: Sequence[int], second: Sequence[int]) -> list[Shift]:
    """Compare two equally long lists of lengths. The result is in order, and its stretches do not overlap."""
    if len(first) < MIN_LINES:
        return []
    lengths = np.array([first, second], dtype=float)
    offsets = np.zeros(len(first), int)
    for window in sorted({min(window, len(first)) for window in _WINDOWS}, reverse=True):
        starts = np.unique(np.minimum(np.arange(0, len(first), window // 2), len(first) - window))
        windows = np.log1p(lengths)[:, starts[:, None] + np.arange(window)]
        is_varied = windows.std(axis=2).min(axis=0) > _MIN_SPREAD
        for start in starts[is_varied & (_correlations(*windows) < _MAX_ALIGNED_CORRELATION)]:
            if offset := _best_offset(lengths, np.arange(start, start + window)):
                offsets[start : start + window] = offset
    edges = np.flatnonzero(np.diff(offsets, prepend=0, append=0)).tolist()
    return [Shift(a, b, int(offsets[a])) for a, b in pairwise(edges) if offsets[a]]


def are_unrelated(first: Sequence[int], second: Sequence[int]) -> bool:
    """True if there are many lines of varied lengths, and the lengths say nothing about each other."""
    lengths = np.array([first, second], dtype=float)
    lengths = np.log(lengths[:, lengths.all(axis=0)])
    if lengths.shape[1] < max(_WINDOWS) or lengths.std(axis=1).min() < _MIN_SPREAD:
        return False
    return bool(_correlations(lengths[:1], lengths[1:])[0] < _MAX_UNRELATED_CORRELATION)


def _best_offset(lengths: Floats, lines: NDArray[np.int_]) -> int:
    """The offset at which the lines clearly fit better than as they are, or else 0."""
    offsets = np.arange(-MAX_OFFSET, MAX_OFFSET + 1)
    others = lines + offsets[:, None]
    first, second = np.broadcast_to(lengths[0, lines], others.shape), lengths[1].take(others, mode="clip")
    # A blank line is a missing translation, and says nothing about the alignment.
    is_used = (others >= 0) & (others < lengths.shape[1]) & (first > 0) & (second > 0)
    correlations = _correlations(_ranks(first, is_used), _ranks(second, is_used))
    # A run of equal lengths is no more evidence than its first line.
    is_new = (np.diff(first, prepend=0) != 0) | (np.diff(second, prepend=0) != 0)
    z = np.arctanh(np.clip(correlations, 0, 0.999)) * np.sqrt(
        np.maximum((is_used & is_new).sum(axis=1) - 3, 0)
    )
    best, needed = z.argmax(), _MIN_Z if lengths.shape[1] > max(_WINDOWS) else _MIN_Z_IF_SHORT
    # Lengths that repeat in a cycle fit at several offsets, and lengths that change slowly at the next ones.
    is_alone = np.sum(z > max(needed, z[best] / 2)) == 1
    is_sharp = (correlations[abs(offsets - offsets[best]) == 1] < correlations[best] - _MIN_PEAK).all()
    is_better = correlations[best] > correlations[MAX_OFFSET] + _MIN_GAIN
    return int(offsets[best]) if z[best] > needed and is_alone and is_sharp and is_better else 0


def _ranks(values: Floats, is_used: NDArray[np.bool_]) -> Floats:
    """Ranks within each row, centred on 0, so that one very long line counts little. Unused values get 0."""
    signs = np.sign(values[:, :, None] - values[:, None, :])
    return np.asarray((signs * is_used[:, None, :]).sum(axis=2) * is_used)


def _correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's r of each pair of rows. It is 0 if a row does not vary."""
    first, second = (values - values.mean(axis=1, keepdims=True) for values in (first, second))
    scale = np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1))
    products = (first * second).sum(axis=1)
    return np.asarray(np.divide(products, scale, out=np.zeros(len(scale)), where=scale > 1e-9))
