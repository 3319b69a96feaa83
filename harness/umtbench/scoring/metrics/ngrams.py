"""Counting the n-grams that each line of an output shares with its references, for many lines at once."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

# A batch's arrays fit the processor's cache. A metric keeps the n-grams of the batches that it used last,
# which is enough for several ordinary tests, and bounds the memory on a huge one.
_BATCH_LINES = 200
KEPT_BATCHES = 32
_SYMBOLS = 2**31

_Line = TypeVar("_Line")


def batches(lines: Sequence[_Line]) -> Iterator[tuple[_Line, ...]]:
    return (tuple(lines[start : start + _BATCH_LINES]) for start in range(0, len(lines), _BATCH_LINES))


class Symbols(NamedTuple):
    """Lines whose characters or words are numbers, one line after another."""

    numbers: Integers
    lengths: Integers

    @classmethod
    def of_characters(cls, lines: Sequence[str]) -> Self:
        codes = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<u4")
        return cls(codes.astype(np.int64), np.fromiter(map(len, lines), np.int64))

    @classmethod
    def of_words(cls, lines: Sequence[Sequence[str]], vocabulary: dict[str, int]) -> Self:
        """All words that the vocabulary lacks get one further number."""
        unknown = len(vocabulary)
        numbers = [vocabulary.get(word, unknown) for line in lines for word in line]
        return cls(np.array(numbers, np.int64), np.fromiter(map(len, lines), np.int64))

    def totals(self, orders: int) -> Integers:
        """Each line's number of n-grams. Shape (lines, orders)."""
        return np.asarray(np.maximum(0, self.lengths[:, None] - np.arange(orders)))

    def positions(self) -> tuple[Integers, Integers]:
        """For each symbol: its line, and the position at which that line ends."""
        lines = np.repeat(np.arange(len(self.lengths)), self.lengths)
        return lines, np.cumsum(self.lengths)[lines]


def number_words(lines: Sequence[Sequence[str]]) -> dict[str, int]:
    return {word: number for number, word in enumerate(dict.fromkeys(chain.from_iterable(lines)))}


class _Order(NamedTuple):
    keys: Integers
    """Sorted. A key is made of the last symbol and the prefix's place among the keys of the order before."""
    counts: NDArray[np.int32]
    """The most times that one reference has the n-gram."""
    bounds: Integers
    """Where the keys of each line start, and where the last line's end."""


class ReferenceNgrams:
    def __init__(self, references: Symbols, lines: Sequence[int], orders: int) -> None:
        """`lines` has, for each reference, the number of the output's line that it translates."""
        self._orders: list[_Order] = []
        owners, ends = references.positions()
        line_of = np.asarray(lines, np.int64)
        starts, prefixes, bounds = np.arange(len(owners)), line_of[owners], np.arange(line_of.max() + 2)
        for order in range(orders):
            fits = starts + order < ends[starts]
            starts = starts[fits]
            keys, prefixes = np.unique(
                prefixes[fits] * _SYMBOLS + references.numbers[starts + order], return_inverse=True
            )
            pairs, times = np.unique(prefixes * len(line_of) + owners[starts], return_counts=True)
            counts = np.zeros(len(keys), np.int32)
            np.maximum.at(counts, pairs // len(line_of), times.astype(np.int32))
            bounds = np.searchsorted(keys, bounds * _SYMBOLS)
            self._orders.append(_Order(keys, counts, bounds))

    def matches(self, output: Symbols) -> Integers:
        """Each line's n-grams that match, with their counts clipped. Shape (lines, orders)."""
        prefixes, ends = output.positions()
        starts, matches = np.arange(len(ends)), np.zeros((len(output.lengths), len(self._orders)), np.int64)
        for order, (keys, counts, bounds) in enumerate(self._orders):
            if not len(keys):
                break
            fits = starts + order < ends[starts]
            starts = starts[fits]
            wanted = prefixes[fits] * _SYMBOLS + output.numbers[starts + order]
            places = np.searchsorted(keys, wanted)
            # An n-gram that the references lack cannot start a longer match.
            is_found = keys.take(places, mode="clip") == wanted
            starts, prefixes = starts[is_found], places[is_found]
            clipped = np.minimum(np.bincount(prefixes, minlength=len(keys)), counts)
            matches[:, order] = np.diff(np.cumsum(np.append(0, clipped))[bounds])
        return matches
