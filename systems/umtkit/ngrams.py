"""Counting the n-grams of a text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from umtkit.ragged import Ids, Offsets, Ragged


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order. `prefix` and `suffix` index those of the order below."""

    prefix: Ids  # without the last word
    suffix: Ids  # without the first word
    word: Ids  # the last word
    count: Offsets
    ending_at: Ids  # for each token of the text, the n-gram that ends there, or -1


def count_ngrams(text: Ragged, max_order: int, words: int) -> Iterator[Ngrams]:
    """Yield orders 1, 2, ... `max_order`. Unigram `i` is word `i`, for each of `words` ids, seen or not."""
    empty = np.zeros(words, np.int32)
    lower = Ngrams(
        empty, empty, np.arange(words, dtype=np.int32), np.bincount(text.values, minlength=words), text.values
    )
    yield lower
    positions = text.positions()
    for order in range(2, max_order + 1):
        ends = np.flatnonzero(positions >= order - 1)
        keys = lower.ending_at[ends - 1].astype(np.int64) * words + text.values[ends]
        distinct, ngram, count = np.unique(keys, return_inverse=True, return_counts=True)
        suffix = np.empty(len(distinct), np.int32)
        suffix[ngram] = lower.ending_at[ends]
        ending_at = np.full(len(positions), -1, np.int32)
        ending_at[ends] = ngram
        prefix, word = np.divmod(distinct, words)
        lower = Ngrams(prefix.astype(np.int32), suffix, word.astype(np.int32), count, ending_at)
        yield lower
