"""Hashes that similar lines have in common, so that no line has to be compared with all the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

MIN_WORDS_ONE_APART = 4
MIN_SENTENCE_WORDS = 5
# Longer lines that are one word apart are also 80% alike, and MinHash finds them.
_MAX_WORDS_ONE_APART = 14


class Keys(NamedTuple):
    lines: Numbers
    """For each key, the position of its line."""
    keys: Numbers


class _MinHash(NamedTuple):
    """MinHash in bands (Broder 1997; Leskovec, Rajaraman and Ullman, Mining of Massive Datasets, chapter 3).

    Two lines whose shingles have the Jaccard index J share a key with probability 1 - (1 - J^rows)^bands.
    """

    lengths: range
    """The lengths of the lines that get these keys, in characters."""
    shingle: int
    rows: int
    bands: int


# Any two long lines have many short shingles in common, so longer lines get longer ones. The ranges
# overlap, because one of two similar lines may be half as long again as the other.
_MIN_HASHES = (
    _MinHash(range(1, 25), 2, 3, 24),
    _MinHash(range(1, 61), 3, 3, 40),
    _MinHash(range(36, 2**62), 8, 2, 24),
)
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=120, dtype=np.uint32) * 2 + 1
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # An odd number with well-mixed bits: 2^64 over the golden ratio.


def exact_keys(lines: Sequence[list[str]]) -> Keys:
    """Keys that only near duplicates share. Each line is given as its sentences."""
    by_line = [list(map(hash, _exact_forms(sentences))) for sentences in lines]
    positions = np.repeat(np.arange(len(lines)), list(map(len, by_line)))
    return Keys(positions, np.array([key for keys in by_line for key in keys], np.int64))


def _exact_forms(sentences: list[str]) -> Iterator[str]:
    words = " ".join(sentences).split()
    if words:
        yield "".join(words)
    for sentence in sentences:
        if sentence.count(" ") + 1 >= MIN_SENTENCE_WORDS:
            yield sentence.replace(" ", "")
    # A star stands for a word that was replaced, or for one that the other line has added.
    for replaced in (1, 0):
        slots = len(words) + 1 - replaced
        if MIN_WORDS_ONE_APART <= slots <= _MAX_WORDS_ONE_APART:
            for slot in range(slots):
                yield " ".join([*words[:slot], "*", *words[slot + replaced :]])


def minhash_keys(lines: Sequence[str]) -> Keys:
    """Keys that lines with much of the same wording probably share, and other lines rarely."""
    positions, keys = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for minhash in _MIN_HASHES:
        chosen = [position for position, line in enumerate(lines) if len(line) in minhash.lengths]
        if chosen:
            positions.append(np.tile(chosen, minhash.bands))
            keys += _bands([lines[position] for position in chosen], minhash)
    return Keys(np.concatenate(positions), np.concatenate(keys))


def _bands(lines: Sequence[str], minhash: _MinHash) -> Iterator[Numbers]:
    shingles, starts = _shingles(lines, minhash.shingle)
    for band in range(minhash.bands):
        keys = np.full(len(lines), 1000 * minhash.shingle + band, np.uint64) * _MIXER
        for multiplier in _MULTIPLIERS[band * minhash.rows : (band + 1) * minhash.rows]:
            keys = (keys ^ np.minimum.reduceat(shingles * multiplier, starts)) * _MIXER
            keys ^= keys >> np.uint64(32)
        yield keys.view(np.int64)


def _shingles(lines: Sequence[str], size: int) -> tuple[NDArray[np.uint32], Numbers]:
    """The hash of each run of `size` characters, for all lines in one array, and where each line starts."""
    # The spaces give a line's first and last letters as many shingles as the others have.
    padding = " " * (size - 1)
    codes = np.frombuffer(padding.join(["", *lines, ""]).encode("utf-32-le"), "<u4")
    count = len(codes) - size + 1
    hashes = np.zeros(count, np.uint64)
    for offset in range(size):
        hashes = (hashes ^ codes[offset : offset + count]) * _MIXER
        hashes ^= hashes >> np.uint64(32)
    starts = np.cumsum([0, *(len(line) + size - 1 for line in lines[:-1])])
    return hashes.astype(np.uint32), starts
