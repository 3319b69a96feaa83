"""One output's matches, errors and faults, line by line. Every array starts with the axis of lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq

from umtbench.error_analysis.languages import wrong_language
from umtbench.error_analysis.reference import (
    FREQUENCY_LIMITS,
    Integers,
    Kind,
    Reference,
    Words,
    is_among,
    pair_keys,
)
from umtbench.scoring.untranslated import count_untranslated
from umtbench.stats.bootstrap import Floats

_REPEATED_TRIGRAMS = 3


@dataclass(frozen=True)
class Profile:
    words: Words
    by_frequency: Floats
    """Shape (lines, buckets, 3): the matched words, the reference's words, and the output's words."""
    by_kind: Floats
    """The same, for each Kind."""
    by_place: Floats
    """Shape (lines, 2, 2): for the reference's first half and its last quarter, the matched and all words."""
    miscased: Floats
    """Shape (lines, kinds): the reference's words that the output has only in another case."""
    misplaced: Floats
    """The matched words that are not in the longest common subsequence."""
    repeated: Floats
    """The words that repeat earlier ones, beyond the reference's own repeats."""
    is_repetitive: NDArray[np.bool_]
    is_empty: NDArray[np.bool_]
    is_wrong_language: NDArray[np.bool_]
    untranslated: Floats
    """Shape (lines, 2): the words that are only copied from the source, and all words."""

    @property
    def matched(self) -> Floats:
        return np.asarray(self.by_kind[:, :, 0].sum(axis=1))

    @property
    def excess(self) -> Floats:
        """Shape (lines, kinds): the output's number of words minus the reference's."""
        return self.by_kind[:, :, 2] - self.by_kind[:, :, 1]


def profile_of(
    output: Sequence[str], reference: Reference, to_translate: Sequence[frozenset[str]] | None
) -> Profile:
    """`to_translate` has each source line's words that no reference has. It is None without a source."""
    ours, theirs = reference.encode(output), reference.words
    (our_kinds, our_buckets, our_lowercase), (kinds, buckets, lowercase) = map(
        reference.facts, (ours, theirs)
    )
    our_keys, keys = pair_keys(ours.lines, ours.ids), pair_keys(theirs.lines, theirs.ids)
    is_matched, is_spare = is_among(keys, our_keys), ~is_among(our_keys, keys)
    is_miscased = np.zeros_like(is_matched)
    is_miscased[~is_matched] = is_among(
        pair_keys(theirs.lines, lowercase)[~is_matched], pair_keys(ours.lines, our_lowercase)[is_spare]
    )

    def counts(groups: Integers, our_groups: Integers, size: int) -> Floats:
        columns = [
            _table(theirs, groups, size, is_matched),
            _table(theirs, groups, size),
            _table(ours, our_groups, size),
        ]
        return np.stack(columns, axis=-1)

    in_order = list(map(LCSseq.similarity, ours.by_line(), theirs.by_line()))
    trigrams = np.maximum(0, ours.repeated_trigrams - theirs.repeated_trigrams)
    doubles = np.maximum(0, _doubled_words(ours, our_kinds) - _doubled_words(theirs, kinds))
    untranslated = np.zeros((len(output), 2))
    if to_translate is not None:
        untranslated[:] = count_untranslated(to_translate, output)
    is_word = our_kinds >= Kind.NAME
    known = ours.per_line(is_word & np.isin(our_lowercase, lowercase))
    starts = np.cumsum(theirs.lengths) - theirs.lengths
    places = (np.arange(len(keys)) - starts[theirs.lines] + 0.5) / theirs.lengths[theirs.lines]
    by_place = [
        [theirs.per_line(part & is_matched), theirs.per_line(part)] for part in (places < 0.5, places > 0.75)
    ]
    return Profile(
        words=ours,
        by_frequency=counts(buckets, our_buckets, len(FREQUENCY_LIMITS) + 1),
        by_kind=counts(kinds, our_kinds, len(Kind)),
        by_place=np.moveaxis(np.array(by_place), -1, 0),
        miscased=_table(theirs, kinds, len(Kind), is_miscased),
        misplaced=theirs.per_line(is_matched) - in_order,
        repeated=trigrams + 2 * (trigrams > 0) + doubles,
        is_repetitive=(trigrams >= _REPEATED_TRIGRAMS) | (doubles > 0),
        is_empty=(ours.lengths == 0) & (theirs.lengths > 0),
        is_wrong_language=wrong_language(
            output, reference.lines, ours.per_line(is_word), known, untranslated
        ),
        untranslated=untranslated,
    )


def _table(words: Words, groups: Integers, size: int, chosen: NDArray[np.bool_] | None = None) -> Floats:
    """Count the chosen words, by line and group."""
    counts = np.bincount(words.lines * size + groups, chosen, len(words.lengths) * size)
    return counts.reshape(-1, size).astype(float)


def _doubled_words(words: Words, kinds: Integers) -> Floats:
    is_double = np.zeros(len(words.ids), bool)
    is_double[1:] = (words.ids[1:] == words.ids[:-1]) & (words.lines[1:] == words.lines[:-1])
    return words.per_line(is_double & (kinds >= Kind.NAME))
