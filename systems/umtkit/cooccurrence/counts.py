"""Counting what occurs near a word, and in its line."""

from collections.abc import Mapping

import numpy as np

from umtkit import _native
from umtkit.cooccurrence.products import Matrix, product
from umtkit.ragged import Ids, Offsets, Ragged


def window_counts(
    text: Ragged, row_of: Ids, column_of: Ids, shape: tuple[int, int], weights: Mapping[int, float]
) -> Matrix:
    """How often a column's words are at each offset from a row's words, times the weight of that offset.

    `row_of` and `column_of` have a number for each word, and one outside `shape` is not counted. `column_of`
    ends with the column of the line boundary, which is counted only at the offsets -1 and 1.
    """
    offsets, values = np.array(list(weights), np.int32), np.array(list(weights.values()), np.float32)
    return Matrix(
        _native.count_windows(text, row_of, shape[0], column_of, shape[1], offsets, values), shape=shape
    )


def line_counts(text: Ragged, column_of: Ids, width: int) -> Matrix:
    """[lines, width]: how often each line has the words of each column. A word may have no column."""
    counted = (column_of >= 0) & (column_of < width)
    columns = _ones(column_of[counted], np.append(0, counted.cumsum()), width)
    return product(_ones(text.values, text.offsets, len(column_of)), columns)


def _ones(columns: Ids, starts: Offsets, width: int) -> Matrix:
    values = np.ones(len(columns), np.float32)
    return Matrix((values, columns, starts.astype(np.int32)), shape=(len(starts) - 1, width))
