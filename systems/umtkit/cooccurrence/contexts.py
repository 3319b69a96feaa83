"""Co-occurrence counts: what occurs to the left of a word or stem, to its right, and in the same line."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.cooccurrence.products import Matrix, unit_rows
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
        totals = [Matrix((size, len(columns) + 1), dtype=np.float32)] * 3
        for block in text.blocks():
            block_counts = _counts(block, rows.of_word[block.values], size, columns)
            totals = [total + counts for total, counts in zip(totals, block_counts, strict=True)]
        weights = (np.append(columns.counts, len(text)) ** -_FREQUENCY_POWER).astype(np.float32)
        return Contexts(*(Matrix(total.sqrt() @ sparse.diags_array(weights)) for total in totals))

    def profiles(self, columns: Ids, sides: float, rows: int | None = None) -> Matrix:
        """Unit vectors over the contexts `columns`. Left and right have the share `sides` of the weight."""
        shares = ((self.left, sides / 2), (self.right, sides / 2), (self.line, 1 - sides))
        parts = [unit_rows(counts[:rows][:, columns], share**0.5) for counts, share in shares]
        return Matrix(sparse.hstack(parts, format="csr"))


def _counts(text: Ragged, row_of_token: Ids, size: int, columns: Units) -> Iterator[Matrix]:
    context, boundary, lengths = columns.of_word[text.values], len(columns), text.lengths
    line = np.repeat(np.arange(len(text), dtype=np.int32), lengths)
    places = np.flatnonzero(row_of_token < size)
    rows, position, length = row_of_token[places], text.positions()[places], lengths[line[places]]

    def tally(at: tuple[Ids, Ids], shape: tuple[int, int] = (size, boundary + 1)) -> Matrix:
        return Matrix((np.ones(len(at[0]), np.float32), at), shape=shape)

    def at_offset(offset: int) -> Matrix:
        inside = (position + offset >= 0) & (position + offset < length)
        others = np.where(inside, context.take(places + offset, mode="clip"), boundary)
        counted = inside | (abs(offset) == 1)
        return Matrix(tally((rows[counted], others[counted])) / np.float32(abs(offset)))

    for sign in (-1, 1):
        yield sum((at_offset(sign * distance) for distance in range(2, _WINDOW + 1)), at_offset(sign))

    # Co-occurrence in a long line has less weight. A word is not counted as its own context.
    weights = (10 / (5 + lengths)).astype(np.float32)
    has_row, has_context = (
        tally((rows, line[places]), (size, len(text))),
        tally((line, context), (len(text), boundary + 1)),
    )
    together = (has_row.sign() @ sparse.diags_array(weights) @ has_context.sign()).tocoo()
    own_column = np.zeros(size, np.int32)
    own_column[rows] = context[places]
    other = together.col != own_column[together.row]
    yield Matrix((together.data[other], (together.row[other], together.col[other])), shape=together.shape)
