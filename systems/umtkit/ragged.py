"""Rows of integers of different lengths: sentences, phrases and alignment links."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from umtkit.spool import Spool

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float32]

BLOCK_VALUES = 2**20


def spans(offsets: Offsets, size: int | None = None) -> Iterator[slice]:
    """Split the rows into blocks of about `size` values, so that a large text need not fit in memory."""
    size, rows = size or BLOCK_VALUES, len(offsets) - 1
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return (slice(start, stop) for start, stop in pairwise(sorted({0, *cuts, rows})))


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Ids
    offsets: Offsets

    @staticmethod
    def from_lengths(values: NDArray[Any], lengths: NDArray[Any]) -> "Ragged":
        return Ragged(values.astype(np.int32), np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @staticmethod
    def from_rows(rows: Iterable[Sequence[int]]) -> "Ragged":
        listed = list(rows)
        values = np.fromiter(chain.from_iterable(listed), np.int32)
        return Ragged.from_lengths(values, np.fromiter(map(len, listed), np.int64))

    @staticmethod
    def joined(parts: Iterable["Ragged"]) -> "Ragged":
        """Concatenate the parts. A large result is stored on disk."""
        spool = RaggedSpool()
        for part in parts:
            spool.add(part)
        return spool.finish()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[int]]:
        return (self.values[start:end].tolist() for start, end in pairwise(self.offsets))

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Ragged":
        """The rows selected by a slice, a mask or an array of indices."""
        if isinstance(rows, slice) and rows.step is None:
            start, stop, _ = rows.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = np.concatenate([[0], np.cumsum(lengths)])

        def gather(part: slice) -> Ragged:
            places = np.arange(offsets[part.start], offsets[part.stop])
            places += np.repeat(starts[part] - offsets[part], lengths[part])
            return Ragged.from_lengths(self.values[places], lengths[part])

        return Ragged.joined(map(gather, spans(offsets)))

    def blocks(self, size: int | None = None) -> Iterator["Ragged"]:
        return (self[rows] for rows in spans(self.offsets, size))

    def counts(self) -> Offsets:
        """How often each value occurs."""
        counts = np.zeros(self.values.max(initial=-1) + 1, np.int64)
        for block in self.blocks():
            counts += np.bincount(block.values, minlength=len(counts))
        return counts

    def by_frequency(self) -> Offsets:
        """The values that occur, from the most frequent."""
        counts = self.counts()
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]

    def pairs_at(self, distance: int) -> tuple[Ids, Ids]:
        """Each value that has another at this distance after it in its row, and that other value."""
        inside = self.positions()[distance:] >= distance
        return self.values[:-distance][inside], self.values[distance:][inside]

    @property
    def lengths(self) -> Offsets:
        return np.diff(self.offsets)

    def positions(self) -> Offsets:
        """Each value's position in its row."""
        return np.arange(len(self.values)) - np.repeat(self.offsets[:-1], self.lengths)

    def where(self, keep: NDArray[np.bool_]) -> "Ragged":
        """The same rows with only the values that `keep` marks."""
        kept_before = np.concatenate([[0], np.cumsum(keep, dtype=np.int64)])
        return Ragged(self.values[keep], kept_before[self.offsets])

    def expanded(self, table: "Ragged") -> "Ragged":
        """Replace each value by the row of `table` that has this number."""
        parts = table[self.values]
        return Ragged(parts.values, parts.offsets[self.offsets])

    def in_pieces(self, longest: int, convert: Callable[["Ragged"], "Ragged"]) -> "Ragged":
        """Cut the rows into pieces of 1 to `longest` values, convert those, and join each row again."""
        cuts = np.append(np.flatnonzero(self.positions() % longest == 0), len(self.values))
        pieces = convert(Ragged(self.values, cuts))
        return Ragged(pieces.values, pieces.offsets[np.searchsorted(cuts, self.offsets)])

    def padded(self) -> Ids:
        """A matrix with a row for each row, padded with -1."""
        matrix = np.full((len(self), self.lengths.max(initial=0)), -1, np.int32)
        matrix[np.arange(matrix.shape[1]) < self.lengths[:, None]] = self.values
        return matrix


class RaggedSpool:
    """Builds a `Ragged` on disk, by appending rows."""

    def __init__(self) -> None:
        self._values, self._offsets = Spool(np.int32), Spool(np.int64)
        self._offsets.add(np.zeros(1))

    def add(self, rows: Ragged) -> None:
        self._offsets.add(rows.offsets[1:] + self._values.rows)
        self._values.add(rows.values)

    def finish(self) -> Ragged:
        return Ragged(self._values.finish(), self._offsets.finish())
