"""Rows of integers of different lengths: sentences, phrases and alignment links."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]
Offsets = NDArray[np.int64]
Floats = NDArray[np.float32]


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
        """The rows of each part in turn."""
        listed = [Ragged.from_rows([]), *parts]
        values = np.concatenate([part.values for part in listed])
        return Ragged.from_lengths(values, np.concatenate([part.lengths for part in listed]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[int]]:
        return (self.values[start:end].tolist() for start, end in pairwise(self.offsets))

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Ragged":
        """The rows named by a slice, a mask or an array of indices."""
        lengths = self.lengths[rows]
        shift = self.offsets[:-1][rows] - (np.cumsum(lengths) - lengths)
        return Ragged.from_lengths(self.values[np.arange(lengths.sum()) + np.repeat(shift, lengths)], lengths)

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

    def in_pieces(self, longest: int, convert: Callable[["Ragged"], "Ragged"]) -> "Ragged":
        """Convert rows in pieces of 1 to `longest` values, and join each row's results."""
        cuts = np.append(np.flatnonzero(self.positions() % longest == 0), len(self.values))
        pieces = convert(Ragged(self.values, cuts))
        return Ragged(pieces.values, pieces.offsets[np.searchsorted(cuts, self.offsets)])

    def padded(self) -> Ids:
        """A matrix with a row for each row, filled out with -1."""
        matrix = np.full((len(self), self.lengths.max(initial=0)), -1, np.int32)
        matrix[np.arange(matrix.shape[1]) < self.lengths[:, None]] = self.values
        return matrix
