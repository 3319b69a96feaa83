"""The two monolingual texts, as words and as subwords."""

from dataclasses import dataclass

import numpy as np

from umtkit.neural.subwords import MASK, Subwords
from umtkit.ragged import Ragged
from umtkit.vocabulary import UNKNOWN, Vocabulary

BLANK_WORD = UNKNOWN


@dataclass(frozen=True, eq=False)
class Splitter:
    """Splits words into subwords by a table, which is faster than BPE. BLANK_WORD becomes MASK."""

    table: Ragged

    @staticmethod
    def of(subwords: Subwords, vocabulary: Vocabulary) -> "Splitter":
        words = np.arange(BLANK_WORD + 1, len(vocabulary))
        rows = subwords.encode(Ragged.from_lengths(words, np.ones_like(words)), vocabulary)
        # SentencePiece gives nothing for a word that is only its own mark of a space.
        return Splitter(Ragged.from_rows([[MASK], *(row or [MASK] for row in rows)]))

    def __call__(self, text: Ragged) -> Ragged:
        return Ragged.joined(block.expanded(self.table) for block in text.blocks())


@dataclass(frozen=True, eq=False)
class Text:
    """One language. `words` and `subwords` have the same sentences."""

    words: Ragged
    subwords: Ragged
    held_out: Ragged  # subwords
