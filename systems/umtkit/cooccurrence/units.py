"""Units: a text's lowercased words or stems, numbered from the most frequent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.text.casing import DEFAULT_CASING, Casing
from umtkit.text.spelling import Strings, romanise, spelling_similarity_matrix
from umtkit.text.words import stem

_MAX_FREQUENCY_GAP = 2.5  # between the log frequencies of a shared string
_BLOCK_ROWS = 256


@dataclass(frozen=True, eq=False)
class Units:
    of_word: Ids  # the unit of each of the vocabulary's ids, or -1 if the text lacks it
    spellings: list[str]
    counts: Offsets

    @staticmethod
    def of(
        text: Ragged, spellings: Sequence[str], stem_length: int = 0, casing: Casing = DEFAULT_CASING
    ) -> "Units":
        word_counts, numbers = text.counts(), dict[str, int]()
        words = np.flatnonzero(word_counts)
        stems = (stem(spellings[word], stem_length, casing) for word in words.tolist())
        unit_of_word = np.array([numbers.setdefault(unit, len(numbers)) for unit in stems], np.int32)
        counts = np.bincount(unit_of_word, word_counts[words]).astype(np.int64)
        order, names = np.argsort(-counts, kind="stable"), list(numbers)
        of_word = np.full(len(spellings), -1, np.int32)
        of_word[words] = np.argsort(order)[unit_of_word]
        return Units(of_word, [names[unit] for unit in order], counts[order])

    def __len__(self) -> int:
        return len(self.spellings)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {spelling: unit for unit, spelling in enumerate(self.spellings)}

    @cached_property
    def romanised(self) -> Strings:
        return romanise(self.spellings)

    @cached_property
    def log_shares(self) -> Floats:
        return np.asarray(np.log(self.counts / self.counts.sum()), np.float32)

    def find(self, spellings: Sequence[str]) -> Ids:
        """The unit with each of these spellings, or -1."""
        return np.array([self.numbers.get(spelling, -1) for spelling in spellings], np.int32)

    def first(self, size: int) -> "Units":
        """Only the most frequent units."""
        return Units(
            np.where(self.of_word < size, self.of_word, -1), self.spellings[:size], self.counts[:size]
        )

    def shared_with(self, other: "Units") -> tuple[Ids, Ids]:
        """The strings that have similar frequencies in both texts, as units of each."""
        in_other = other.find(self.spellings)
        gaps = np.abs(self.log_shares - other.log_shares[in_other])
        rows = np.flatnonzero((in_other >= 0) & (gaps < _MAX_FREQUENCY_GAP)).astype(np.int32)
        return rows, in_other[rows]


def spelling_prior(
    source: Units, rows: slice, target: Units, size: int, spelling: float, frequency: float
) -> Floats:
    """[rows, size]: the weighted similarity in spelling, minus the weighted gap between log frequencies."""
    prior = np.subtract.outer(source.log_shares[rows], target.log_shares[:size])
    np.abs(prior, out=prior)
    prior *= -frequency
    if spelling:
        words, others = source.romanised[rows], target.romanised[:size]
        for start in range(0, len(words), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            prior[block] += spelling * spelling_similarity_matrix(words[block], others)
    return np.asarray(prior)
