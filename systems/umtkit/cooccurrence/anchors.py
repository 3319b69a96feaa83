"""Holding a learned table to the first lexicon.

Back-translation repeats its own mistakes, such as a name that is lost, until they look like facts.
"""

from collections.abc import Sequence

import numpy as np

from umtkit import _native
from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.products import Matrix
from umtkit.cooccurrence.units import has_digit
from umtkit.ragged import Floats, Ragged
from umtkit.smt.phrase_table import PhraseTable

_FLOOR = 0.01


def anchored(table: PhraseTable, choices: Choices, spellings: Sequence[str]) -> PhraseTable:
    """Without pairs that change a number, and with two more scores.

    They say how much of a pair's source the lexicon finds in its target, and whether its marks change.
    """
    rows, columns, values = zip(
        *((f, e, p) for f, own in choices.items() for e, p in own.items()), strict=True
    )
    matrix = Matrix((np.array(values, np.float32), (rows, columns)), shape=(len(spellings),) * 2)
    numbers = np.fromiter(map(has_digit, spellings), np.bool_)
    marks = np.array([not any(map(str.isalnum, word)) for word in spellings])

    def held(part: PhraseTable) -> PhraseTable:
        owners = np.repeat(np.arange(len(part.sources)), np.diff(part.first))
        sources, targets = part.sources[owners], part.targets
        same = np.equal(*(_native.hash_rows(side.where(numbers[side.values])) for side in (sources, targets)))
        changed = np.not_equal(
            *(_native.hash_rows(side.where(marks[side.values])) for side in (sources, targets))
        )
        scores = np.column_stack(
            [part.scores, _explained(sources, targets, matrix), -changed.astype(np.float32)]
        )
        left = np.bincount(owners[same], minlength=len(part.sources))
        first = np.append(0, left[left > 0].cumsum())
        return PhraseTable(
            part.keys[left > 0],
            part.sources[left > 0],
            first,
            targets[same],
            scores[same],
            part.reordering[same],
        )

    return PhraseTable.joined(map(held, table.parts()))


def _explained(phrases: Ragged, others: Ragged, probabilities: Matrix) -> Floats:
    """The sum, over a phrase's words, of the log-probability that the word becomes one of the other's."""
    rows = np.repeat(np.arange(len(phrases)), phrases.lengths)
    beside = others[rows]
    each = probabilities[np.repeat(phrases.values, beside.lengths), beside.values]
    found = np.add.reduceat(each, beside.offsets[:-1]).clip(_FLOOR, 1)
    return np.asarray(np.add.reduceat(np.log(found), phrases.offsets[:-1]), np.float32)
