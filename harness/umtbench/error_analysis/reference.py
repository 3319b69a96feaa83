"""A test's reference as numbered words, with the kind and the frequency of each word."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from umtbench.error_analysis.words import as_matched, count_words, split_chunk
from umtbench.language.casing import lowercase
from umtbench.language.codes import base_language
from umtbench.scoring.metrics import Scoring
from umtbench.stats.bootstrap import Floats

Integers = NDArray[np.int64]

# These are compare-mt's (Neubig et al. 2019), so that figures can be compared with those in papers.
FREQUENCY_LIMITS = (1, 2, 3, 4, 5, 10, 100, 1000)
LENGTH_LIMITS = (10, 20, 30, 40, 50, 60)

_RARE_COUNT, _RARE_SHARE = 10, 1e-5
_WITH_CAPITALISED_NOUNS = {"de", "gsw", "lb", "nds"}
_CAPITALISED_SHARE = 0.2  # In German over a quarter of the words inside a sentence have a capital.
_BEFORE_A_SENTENCE = set(".!?:…\"'“„«‘([-–—•*¿¡>")
_ID_BITS = 32


class Kind(IntEnum):
    NUMBER = 0
    PUNCTUATION = 1
    NAME = 2
    RARE = 3
    COMMON = 4


@dataclass(frozen=True, eq=False)
class Words:
    """All the words of a text, in order."""

    ids: Integers
    lengths: Integers
    """The number of words in each line."""

    @cached_property
    def lines(self) -> Integers:
        """The line of each word."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def by_line(self) -> list[list[int]]:
        ids, ends = self.ids.tolist(), np.cumsum([0, *self.lengths]).tolist()
        return [ids[start:end] for start, end in pairwise(ends)]

    def per_line(self, amounts: NDArray[np.bool_] | Floats) -> Floats:
        return np.bincount(self.lines, amounts, len(self.lengths)).astype(float)

    @cached_property
    def repeated_trigrams(self) -> Floats:
        """For each line, its trigrams that it has had before."""
        count = max(0, len(self.ids) - 2)
        starts = np.flatnonzero(self.lines[:count] == self.lines[2:])
        keys = self.lines[starts]
        for offset in range(3):
            _, keys, times = np.unique(
                pair_keys(keys, self.ids[starts + offset]), return_inverse=True, return_counts=True
            )
            # An n-gram that its line has only once cannot start a longer one that is repeated.
            starts, keys = starts[times[keys] > 1], keys[times[keys] > 1]
        return np.bincount(self.lines[starts], occurrences(keys) > 0, len(self.lengths)).astype(float)


def pair_keys(first: Integers, second: Integers) -> Integers:
    return (first << _ID_BITS) + second


def is_among(keys: Integers, others: Integers) -> NDArray[np.bool_]:
    """Mark the first occurrences of each key, as many as `others` has. This is BLEU's clipping."""
    if not len(others):
        return np.zeros(len(keys), bool)
    order, known = np.argsort(keys, kind="stable"), np.sort(others)
    ordered = keys[order]
    at = np.searchsorted(known, ordered) + _earlier_equals(ordered)
    marks = np.empty(len(keys), bool)
    marks[order] = (at < len(known)) & (known.take(at, mode="clip") == ordered)
    return marks


def occurrences(keys: Integers) -> Integers:
    """For each key, the number of times that it has occurred before."""
    order, counts = np.argsort(keys, kind="stable"), np.empty_like(keys)
    counts[order] = _earlier_equals(keys[order])
    return counts


def _earlier_equals(ordered: Integers) -> Integers:
    positions = np.arange(len(ordered))
    return positions - np.maximum.accumulate(positions * (ordered != np.roll(ordered, 1)))


class Reference:
    def __init__(
        self,
        lines: Sequence[str],
        source: Sequence[str] | None,
        scoring: Scoring,
        training: Mapping[str, int] | None,
    ) -> None:
        """`training` counts the words of the target side's training text. Without it, `lines` are counted."""
        self.lines, self._scoring = lines, scoring
        self._counts = count_words(lines, scoring) if training is None else training
        self.rare_below = max(_RARE_COUNT, round(_RARE_SHARE * sum(self._counts.values())))
        self._names = self._find_names(source)
        self.spellings: list[str] = []
        self._ids: dict[str, int] = {}
        self._lowercase_ids: dict[str, int] = {}
        self._chunk_ids = cache(self._pack_ids)
        self._facts = array("q"), array("q"), array("q")
        self.words = self.encode(lines)

    def encode(self, lines: Sequence[str]) -> Words:
        rows = [b"".join(map(self._chunk_ids, line.split())) for line in lines]
        ids = np.frombuffer(b"".join(rows), np.int64)
        return Words(ids, np.array(list(map(len, rows))) // ids.itemsize)

    def facts(self, words: Words) -> tuple[Integers, Integers, Integers]:
        """For each word: its Kind, its bucket of frequency, and the id of its lowercase form."""
        kinds, buckets, lowercase_ids = (np.frombuffer(column, np.int64)[words.ids] for column in self._facts)
        return kinds, buckets, lowercase_ids

    def _pack_ids(self, chunk: str) -> bytes:
        """The ids of the words in text without spaces. Bytes are joined much faster than lists."""
        return array("q", map(self._id, split_chunk(chunk, self._scoring))).tobytes()

    def _id(self, word: str) -> int:
        word = as_matched(word, self._scoring)
        if word not in self._ids:
            self._ids[word] = len(self.spellings)
            self.spellings.append(word)
            lower = self._lowercase_ids.setdefault(
                lowercase(word, self._scoring.language), len(self._lowercase_ids)
            )
            facts = self._kind(word), bisect_right(FREQUENCY_LIMITS, self._counts.get(word, 0)), lower
            for column, fact in zip(self._facts, facts, strict=True):
                column.append(fact)
        return self._ids[word]

    def _kind(self, word: str) -> Kind:
        first = next(filter(str.isalnum, word), None)
        if first is None:
            return Kind.PUNCTUATION
        if first.isdigit():
            return Kind.NUMBER
        if word in self._names:
            return Kind.NAME
        return Kind.RARE if self._counts.get(word, 0) < self.rare_below else Kind.COMMON

    def _find_names(self, source: Sequence[str] | None) -> set[str]:
        """A name has a capital inside a sentence, and is nowhere in lowercase.

        In a language that gives every noun a capital, it must also be spelt the same in its source line.
        """
        lines = [self._cased_words(line) for line in self.lines]
        inside = Counter(
            (word, number)
            for number, words in enumerate(lines)
            for before, word in pairwise(words)
            if before[0] not in _BEFORE_A_SENTENCE and word[0].isalpha()
        )
        capitalised = {key: count for key, count in inside.items() if key[0][0].isupper() and key[0][1:]}
        language, share = self._scoring.language, sum(capitalised.values()) / max(1, inside.total())
        if base_language(language) in _WITH_CAPITALISED_NOUNS if language else share > _CAPITALISED_SHARE:
            in_source = [set(self._cased_words(line)) for line in source or [""] * len(lines)]
            capitalised = {key: count for key, count in capitalised.items() if key[0] in in_source[key[1]]}
        everywhere = set(chain.from_iterable(lines))
        names = (word for word, _ in capitalised if lowercase(word, language) not in everywhere)
        return {as_matched(name, self._scoring) for name in names if not name.startswith(("I'", "I’"))}

    def _cased_words(self, line: str) -> list[str]:
        return [word for chunk in line.split() for word in split_chunk(chunk, self._scoring)]
