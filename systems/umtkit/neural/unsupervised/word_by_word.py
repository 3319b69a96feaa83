"""Translating each word by a draw from its translations in a lexicon."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from umtkit.ragged import Ragged


@dataclass(frozen=True, eq=False)
class WordByWord:
    options: Ragged  # a row for each word of the vocabulary
    bounds: NDArray[np.float64]  # for each option: its row's number, plus the row's probability up to its end

    @staticmethod
    def of(choices: Mapping[int, Mapping[int, float]], words: int) -> "WordByWord":
        """A word that is not in `choices` is copied."""
        rows = [choices.get(word) or {word: 1.0} for word in range(words)]
        sums = (np.cumsum(list(row.values())) for row in rows)
        bounds = np.concatenate([word + row / row[-1] for word, row in enumerate(sums)])
        return WordByWord(Ragged.from_rows(map(list, rows)), bounds)

    def translate(self, text: Ragged, random: np.random.Generator) -> Ragged:
        places = np.searchsorted(self.bounds, text.values + random.random(len(text.values)), "right")
        last_places = self.options.offsets[text.values + 1] - 1  # The sum above can be rounded up.
        return Ragged(self.options.values[np.minimum(places, last_places)], text.offsets)
