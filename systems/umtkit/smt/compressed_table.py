"""A phrase table in about an eighth of its size. It is written and read a part at a time.

Each part is sorted by the words of its source phrases. Neighbouring entries then share most of their words,
and only the words that change are written.
"""

from collections.abc import Iterator
from typing import IO

import numpy as np

from umtkit.compressed import read_numbers, read_plain, write_numbers, write_plain
from umtkit.ragged import Offsets, Ragged
from umtkit.smt.phrase_table import PhraseTable


def write_table(stream: IO[bytes], table: PhraseTable) -> None:
    parts = table.parts() if len(table.sources) else [table]
    for part in parts:
        write_plain(stream, np.array([True]))  # A part follows.
        rows = _by_first_words(part.sources)
        sizes = np.diff(part.first)[rows]
        entries = np.arange(len(part)) + np.repeat(part.first[rows] - (np.cumsum(sizes) - sizes), sizes)
        _write_phrases(stream, part.sources, rows)
        write_numbers(stream, sizes)
        _write_phrases(stream, part.targets, entries)
        write_plain(stream, part.scores[:0])
        for column in np.take(part.scores, entries, axis=0).T:
            write_numbers(stream, column)
        # Most pairs are seen once, so a few whole rows repeat.
        write_plain(stream, np.take(part.reordering, entries, axis=0))
    write_plain(stream, np.array([False]))


def read_table(stream: IO[bytes]) -> PhraseTable:
    def parts() -> Iterator[PhraseTable]:
        while read_plain(stream)[0]:
            sources, first = _read_phrases(stream), np.append(0, np.cumsum(read_numbers(stream)))
            targets, no_scores = _read_phrases(stream), read_plain(stream)
            scores = np.empty((len(targets), no_scores.shape[1]), no_scores.dtype)
            for column in scores.T:
                column[:] = read_numbers(stream)
            yield PhraseTable.of(sources, first, targets, scores, read_plain(stream))

    return PhraseTable.joined(parts())


def _by_first_words(phrases: Ragged) -> Offsets:
    """The rows in the order of as many of their first words as fit in one 64-bit number."""
    bits = (int(phrases.values.max(initial=0)) + 1).bit_length()
    lengths, keys = phrases.lengths, np.zeros(len(phrases), np.int64)
    for position in range(min(63 // bits, lengths.max(initial=0))):
        rows = np.flatnonzero(lengths > position)
        keys <<= bits
        keys[rows] += phrases.values[phrases.offsets[rows] + position] + 1
    return np.argsort(keys)


def _write_phrases(stream: IO[bytes], phrases: Ragged, rows: Offsets) -> None:
    """Write the lengths, then all the first words, then the second, and so on. Repeats take one bit."""
    lengths, starts = phrases.lengths[rows], phrases.offsets[rows]
    write_numbers(stream, lengths)
    for position in range(lengths.max(initial=0)):
        words = phrases.values[starts.compress(lengths > position) + position]
        changes = np.append(True, words[1:] != words[:-1])
        write_plain(stream, np.packbits(changes))
        write_numbers(stream, words.compress(changes))


def _read_phrases(stream: IO[bytes]) -> Ragged:
    lengths = read_numbers(stream)
    offsets = np.append(0, np.cumsum(lengths))
    values = np.empty(offsets[-1], np.int32)
    for position in range(lengths.max(initial=0)):
        places = offsets[:-1].compress(lengths > position) + position
        changes = np.unpackbits(read_plain(stream), count=len(places))
        values[places] = read_numbers(stream)[np.cumsum(changes, dtype=np.int64) - 1]
    return Ragged(values, offsets)
