"""Anchoring a learned phrase table to the first lexicon.

Without this, back-translation reinforces its own mistakes, such as dropping a name.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.products import Matrix
from umtkit.cooccurrence.units import has_digit
from umtkit.ragged import Floats, Ragged
from umtkit.smt.phrase_table import PhraseTable

_FLOOR = 0.01


def anchored(table: PhraseTable, choices: Choices, spellings: Sequence[str]) -> PhraseTable:
    """Drop the pairs that change a number, and add two scores to the others.

    The first is how well the lexicon explains a pair. The second is -1 if its punctuation changes, or else 0.
    """
    rows, columns, values = zip(*((f, e, p) for f in choices for e, p in choices[f].items()), strict=True)
    matrix = Matrix((np.array(values, np.float32), (rows, columns)), shape=(len(spellings),) * 2)
    is_number = np.fromiter(map(has_digit, spellings), np.bool_)
    is_punctuation = np.array([not any(map(str.isalnum, word)) for word in spellings])

    def anchor(part: PhraseTable) -> PhraseTable:
        source_of_entry = np.repeat(np.arange(len(part.sources)), np.diff(part.first))
        sources, targets = part.sources[source_of_entry], part.targets
        keep = _same_tokens(sources, targets, is_number)
        changed = ~_same_tokens(sources, targets, is_punctuation)
        scores = np.column_stack(
            [part.scores, _explained(sources, targets, matrix), -changed.astype(np.float32)]
        )
        kept_entries = np.bincount(source_of_entry[keep], minlength=len(part.sources))
        first = np.append(0, kept_entries[kept_entries > 0].cumsum())
        return PhraseTable(
            part.keys[kept_entries > 0],
            part.sources[kept_entries > 0],
            first,
            targets[keep],
            scores[keep],
            part.reordering[keep],
        )

    return PhraseTable.joined(map(anchor, table.parts()))


def _same_tokens(sources: Ragged, targets: Ragged, is_compared: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each pair, whether both phrases have the same sequence of the tokens that `is_compared` marks."""
    source, target = (_native.hash_rows(side.where(is_compared[side.values])) for side in (sources, targets))
    return np.asarray(source == target)


def _explained(phrases: Ragged, others: Ragged, probabilities: Matrix) -> Floats:
    """For each phrase, the log-probability that each of its words translates as a word of the other one."""
    rows = np.repeat(np.arange(len(phrases)), phrases.lengths)
    other_of_word = others[rows]
    per_pair = probabilities[np.repeat(phrases.values, other_of_word.lengths), other_of_word.values]
    per_word = np.add.reduceat(per_pair, other_of_word.offsets[:-1]).clip(_FLOOR, 1)
    return np.asarray(np.add.reduceat(np.log(per_word), phrases.offsets[:-1]), np.float32)
