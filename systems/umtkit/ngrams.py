"""Counting the n-grams of a text."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.ragged import Ids, Offsets, Ragged
from umtkit.spool import Buckets

_BUCKET_TOKENS = 2**24


@dataclass(frozen=True)
class Ngrams:
    """The distinct n-grams of one order. `prefix` and `suffix` are indices of the next lower order."""

    prefix: Ids  # without the last word
    suffix: Ids  # without the first word
    word: Ids  # the last word
    count: Ids


def count_ngrams(text: Ragged, max_order: int, words: int) -> Iterator[Ngrams]:
    """Yield orders 1, 2, ... `max_order`. Each of the `words` ids is a unigram, even if it does not occur."""
    empty = np.zeros(words, np.int32)
    count = np.bincount(text.values, minlength=words).astype(np.int32)
    ngrams, ending_at = Ngrams(empty, empty, np.arange(words, dtype=np.int32), count), text.values
    yield ngrams
    for _ in range(2, max_order + 1):
        ending_at, *columns = _native.extend_ngrams(text, ending_at, len(ngrams.word))
        ngrams = Ngrams(*columns)
        yield ngrams


def frequent_ngrams(text: Ragged, order: int, words: int, min_count: int) -> tuple[Offsets, Offsets]:
    """The `ngram_keys` that occur at least `min_count` times, in ascending order, and their counts."""
    count = len(text.values) // _BUCKET_TOKENS + 1
    buckets = Buckets(count, np.int64)
    for block in text.blocks():
        keys = ngram_keys(block, order, words)
        keys = keys[keys >= 0]
        bucket = keys % count
        by_bucket = np.argsort(bucket, kind="stable")
        buckets.add(keys[by_bucket], np.searchsorted(bucket[by_bucket], np.arange(count + 1)))
    counted = (np.stack(np.unique(keys, return_counts=True)) for keys in buckets)
    keys, counts = np.hstack([table[:, table[1] >= min_count] for table in counted])
    ascending = np.argsort(keys)
    return keys[ascending], counts[ascending]


def ngram_keys(text: Ragged, order: int, words: int) -> Offsets:
    """The n-gram that starts at each token, as one number whose digits in base `words` are its words.

    The key is -1 if the row ends before the n-gram does, or if one of its words is -1.
    """
    if words**order >= 2**63:
        raise ToolkitError(
            f"{order}-grams of {words:,} words do not fit in 64 bits; use a smaller vocabulary"
        )
    keys, is_complete = np.zeros(len(text.values), np.int64), np.ones(len(text.values), np.bool_)
    for shift in range(order):
        word = np.roll(text.values, -shift)
        keys = keys * words + word
        is_complete &= word >= 0
    is_complete &= text.positions() + order <= np.repeat(text.lengths, text.lengths)
    return np.where(is_complete, keys, -1)
