"""Anchoring a learned phrase table to the first lexicon.

Without this, back-translation reinforces its own mistakes, such as dropping a name, and the table lacks every
word that the translated lines lack.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.cooccurrence.products import Matrix
from umtkit.cooccurrence.table import single_words
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.smt.phrase_table import PhraseTable
from umtkit.text.words import kind_of

_FLOOR = 0.01
_MIN_ADDED = 0.02  # A less likely translation of the lexicon is not added to the table.
_LEXICON_COUNT = 3  # The lexicon weighs as much as this many uses of a word in the bitext.
_PART_ENTRIES = 2**17  # Anchoring makes several copies of a part of the table.


@dataclass(frozen=True, eq=False)
class Anchors:
    """The lexicon in both directions, each a matrix of probabilities with the translated word as the row."""

    forward: Matrix
    backward: Matrix
    spellings: Sequence[str]

    def reversed(self) -> "Anchors":
        return Anchors(self.backward, self.forward, self.spellings)

    def filled(self, table: PhraseTable, source: Ragged) -> Iterator[PhraseTable]:
        """The parts of a table that was learned from `source`, with the lexicon's pairs that it lacks."""
        pairs = self.forward.tocoo()
        of_words = np.repeat(table.sources.lengths == 1, np.diff(table.first))
        single = np.flatnonzero(of_words & (table.targets.lengths == 1))
        source_rows = np.searchsorted(table.first, single, "right") - 1
        listed = table.sources.values[table.sources.offsets[source_rows]].astype(np.int64) << 32
        listed |= table.targets.values[table.targets.offsets[single]]
        new = pairs.data > _MIN_ADDED
        new[new] = ~np.isin(
            pairs.row[new].astype(np.int64) << 32 | pairs.col[new], listed, assume_unique=True
        )
        f, e, p = pairs.row[new], pairs.col[new], pairs.data[new]
        if not len(f):
            yield from table.parts(_PART_ENTRIES)
            return
        uses = np.bincount(source.values, minlength=len(self.spellings))[f]
        forward = np.log(p * _LEXICON_COUNT / (_LEXICON_COUNT + uses))
        backward = np.log(np.maximum(self.backward[e, f], _FLOOR * p))
        scores = np.column_stack([backward, backward, forward, forward]).astype(np.float32)
        reordering = (
            np.log(np.exp(table.reordering[single]).mean(axis=0)) if len(single) else np.full(6, -1.0)
        )

        # A pair joins the first part whose keys reach that of its source, or else the last part.
        keys, done = _native.hash_rows(single_words(f)), 0
        waiting = np.ones(len(f), bool)
        for part in table.parts(_PART_ENTRIES) if len(table) else [table]:
            done += len(part)
            own = waiting & (keys <= part.keys[-1]) if done < len(table) else waiting
            yield _with_pairs(part, f[own], e[own], scores[own], reordering)
            waiting = waiting & ~own

    def anchored(self, parts: Iterable[PhraseTable]) -> PhraseTable:
        """Drop the pairs that change a number, and add two scores to the others.

        The first is how well the lexicon explains a pair. The second is -1 if its punctuation changes.
        """
        return PhraseTable.joined(map(self._anchored, parts))

    def _anchored(self, part: PhraseTable) -> PhraseTable:
        is_number, is_punctuation = self._kinds
        source_of_entry = part.source_of_entry()
        sources, targets = part.sources[source_of_entry], part.targets
        keep, same_punctuation = (
            _hashes(part.sources, marked)[source_of_entry] == _hashes(targets, marked)
            for marked in (is_number, is_punctuation)
        )
        changed = ~same_punctuation
        scores = np.column_stack(
            [part.scores, _explained(sources, targets, self.forward), -changed.astype(np.float32)]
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

    @cached_property
    def _kinds(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which words are numbers, and which are punctuation."""
        kinds = np.array(list(map(kind_of, self.spellings)))
        return kinds == "number", kinds == "punctuation"


def _with_pairs(table: PhraseTable, f: Ids, e: Ids, scores: Floats, reordering: Floats) -> PhraseTable:
    """Add pairs of single words, which all have the same reordering scores."""
    sources = Ragged.joined([table.sources, single_words(f)])
    keys, chosen, row_of_source = np.unique(
        _native.hash_rows(sources), return_index=True, return_inverse=True
    )
    rows = np.append(row_of_source[table.source_of_entry()], row_of_source[len(table.sources) :])
    order = np.argsort(rows, kind="stable")
    return PhraseTable(
        keys,
        sources[chosen],
        np.append(0, np.bincount(rows).cumsum()),
        Ragged.joined([table.targets, single_words(e)])[order],
        np.vstack([table.scores, scores]).take(order, axis=0),
        np.vstack([table.reordering, np.tile(reordering, (len(f), 1))], dtype=np.float32).take(order, axis=0),
    )


def _hashes(phrases: Ragged, is_compared: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """The hash of each phrase's sequence of the tokens that `is_compared` marks."""
    return _native.hash_rows(phrases.where(is_compared[phrases.values]))


def _explained(phrases: Ragged, others: Ragged, probabilities: Matrix) -> Floats:
    """For each phrase, the log-probability that each of its words translates as a word of the other one."""
    per_word = _native.sums_over_columns(probabilities, phrases, others).clip(_FLOOR, 1)
    return np.asarray(np.add.reduceat(np.log(per_word), phrases.offsets[:-1]), np.float32)
