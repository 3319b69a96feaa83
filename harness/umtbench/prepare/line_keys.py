"""Hashes that similar lines have in common, so that no line has to be compared with all the others."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umtbench.prepare.line_forms import plain_sentences

Numbers = NDArray[np.int64]

MIN_WORDS_ONE_APART = 4
MIN_SENTENCE_WORDS = 5
# Longer lines that are one word apart are also 80% alike, and MinHash finds them.
_MAX_WORDS_ONE_APART = 14


KeyedLine = tuple[bytes, bytes, bytes]
"""A line's plain form in UTF-8, its exact keys, and its MinHash keys. A key is a 64-bit integer."""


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


def keyed_lines(lines: Sequence[str]) -> list[KeyedLine]:
    by_sentence = plain_sentences(lines)
    forms = list(map(" ".join, by_sentence))
    exact = (array("q", map(hash, _exact_forms(sentences))).tobytes() for sentences in by_sentence)
    return list(zip(map(str.encode, forms), exact, _minhash_keys(forms), strict=True))


def _exact_forms(sentences: list[str]) -> list[str]:
    """Forms that only near duplicates share."""
    if not sentences:
        return []
    line = " ".join(sentences)
    forms = [line.replace(" ", "")]
    if len(sentences) > 1:
        forms += [one.replace(" ", "") for one in sentences if one.count(" ") + 1 >= MIN_SENTENCE_WORDS]
    count = line.count(" ") + 1
    if MIN_WORDS_ONE_APART - 1 <= count <= _MAX_WORDS_ONE_APART:
        # A star stands for a word that was replaced, or for one that the other line has added.
        line += " "
        starts = list(accumulate((len(word) + 1 for word in line.split()), initial=0))
        if count >= MIN_WORDS_ONE_APART:
            forms += [f"{line[:start]}* {line[end:]}" for start, end in pairwise(starts)]
        if count < _MAX_WORDS_ONE_APART:
            forms += [f"{line[:start]}* {line[start:]}" for start in starts]
    return forms


def _minhash_keys(lines: Sequence[str]) -> list[bytes]:
    """Keys that lines with much of the same wording probably share, and other lines rarely."""
    keys = [b""] * len(lines)
    for minhash in _MIN_HASHES:
        if chosen := [position for position, line in enumerate(lines) if len(line) in minhash.lengths]:
            table = np.column_stack(list(_bands([lines[position] for position in chosen], minhash)))
            for position, row in zip(chosen, table, strict=True):
                keys[position] += row.tobytes()
    return keys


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
        hashes ^= codes[offset : offset + count]
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    starts = np.cumsum([0, *(len(line) + size - 1 for line in lines[:-1])])
    return hashes.astype(np.uint32), starts
