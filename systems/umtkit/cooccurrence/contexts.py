"""Co-occurrence counts: what occurs to the left of a word or stem, to its right, and in the same line."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.counts import line_counts, window_counts
from umtkit.cooccurrence.products import Matrix, of_entries, product, unit_rows
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Ids, Ragged

_WINDOW = 2  # tokens on each side, weighted by 1 / distance
_FREQUENCY_POWER = 0.1  # A context's weight falls with this power of its count.


@dataclass(frozen=True, eq=False)
class Contexts:
    """Square roots of counts, each [rows, context units + 1]. The last column is the line boundary."""

    left: Matrix
    right: Matrix
    line: Matrix

    @staticmethod
    def count(text: Ragged, rows: Units, size: int, columns: Units) -> "Contexts":
        """Count the contexts of the `size` most frequent units of `rows`."""
        shape, column_of = (size, len(columns) + 1), np.append(columns.of_word, np.int32(len(columns)))
        left, right = (
            window_counts(
                text, rows.of_word, column_of, shape, {sign * d: 1 / d for d in range(1, _WINDOW + 1)}
            )
            for sign in (-1, 1)
        )
        line = _shared_lines(text, rows, size, columns)
        weights = (np.append(columns.counts, len(text)) ** -_FREQUENCY_POWER).astype(np.float32)
        for counts in (left, right, line):
            np.sqrt(counts.data, out=counts.data)
            counts.data *= weights[counts.indices]
        return Contexts(left, right, line)

    def profiles(self, columns: Ids, sides: float, rows: int | None = None) -> Matrix:
        """Unit vectors over the contexts `columns`. Left and right have the share `sides` of the weight."""
        shares = ((self.left, sides / 2), (self.right, sides / 2), (self.line, 1 - sides))
        parts = [unit_rows(_first_rows(counts, rows)[:, columns], share**0.5) for counts, share in shares]
        return Matrix(sparse.hstack(parts, format="csr"))


def _first_rows(matrix: Matrix, rows: int | None) -> Matrix:
    """`matrix[:rows]`, which would always copy the entries."""
    starts = matrix.indptr if rows is None else matrix.indptr[: rows + 1]
    entries = matrix.data[: starts[-1]], matrix.indices[: starts[-1]]
    return Matrix((*entries, starts), shape=(len(starts) - 1, matrix.shape[1]))


def _shared_lines(text: Ragged, rows: Units, size: int, columns: Units) -> Matrix:
    """Co-occurrence in a long line has less weight. A word is not counted as its own context."""
    has_row = Matrix(line_counts(text, rows.of_word, size).T)
    has_context = line_counts(text, columns.of_word, len(columns) + 1)
    has_row.data[:] = 1
    has_context.data = of_entries(has_context, (10 / (5 + text.lengths)).astype(np.float32))
    together = product(has_row, has_context)
    words = np.flatnonzero((rows.of_word >= 0) & (rows.of_word < size))
    own_column = np.zeros(size, np.int32)
    own_column[rows.of_word[words]] = columns.of_word[words]
    together.data[together.indices == np.repeat(own_column, np.diff(together.indptr))] = 0
    together.eliminate_zeros()
    return together
