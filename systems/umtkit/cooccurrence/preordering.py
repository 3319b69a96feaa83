"""Learning how to put the source into the target's word order, from a lexicon and the two texts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from umtkit.cooccurrence.choices import Choices
from umtkit.cooccurrence.counts import window_counts
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.text.suffixes import is_suffix
from umtkit.text.word_order import FIXED, INVERTING, LEADING, WordOrder
from umtkit.text.words import kind_of

_LINES = 100_000
_DISTANCES = (1, 0.5, 0.3)  # the weight of two target words at each distance
_FUNCTION_WORDS = 25
# A word ends phrases if its attachment is above the first value, and exceeds its translation's by the second.
_ATTACHED, _MORE_ATTACHED = 0.3, 0.7
_HEAD_FINAL = 0.2  # the share of the source's tokens that end phrases
_HEAD_FINAL_REACH = 4
_MODIFIER = 0.6


def learn_word_order(choices: Choices, source: Ragged, target: Ragged, spellings: Sequence[str]) -> WordOrder:
    """Reverse the phrases of a head-final language. In another, move only words such as French adjectives."""
    source, target = source[:_LINES], target[:_LINES]
    kinds = np.array(list(map(kind_of, spellings)))
    is_word, is_punctuation = kinds == "word", kinds == "punctuation"
    probabilities, counts = (
        choices.matrix(len(spellings)),
        np.bincount(source.values, minlength=len(spellings)),
    )

    attachment = np.where(list(map(is_suffix, spellings)), 1, _attachment(source, is_punctuation))
    excess = attachment - probabilities @ _attachment(target, is_punctuation)
    moved = is_word & (attachment > _ATTACHED) & (excess > _MORE_ATTACHED)
    role, reach = INVERTING, _HEAD_FINAL_REACH
    if counts[moved].sum() < _HEAD_FINAL * counts.sum():
        best = np.arange(len(spellings), dtype=np.int32)
        best[choices.words] = choices.translations.values[choices.likeliest]
        moved = is_word & (_swap_preference(source, target, best, is_word) + excess / 2 > _MODIFIER)
        role, reach = LEADING, 1
    used = np.flatnonzero((moved | is_punctuation) & (counts > 0)).tolist()
    return WordOrder({spellings[word]: role if moved[word] else FIXED for word in used}, reach)


def reordered(text: Ragged, order: WordOrder, spellings: Sequence[str]) -> Ragged:
    roles = np.array([order.roles.get(word, 0) for word in spellings], np.int32)

    def in_order(block: Ragged) -> Ragged:
        changes = block.where(roles[block.values] >= LEADING).lengths > 0
        lines, values = block[changes], block.values.copy()
        changed = map(order.reordered, lines, Ragged(roles[lines.values], lines.offsets))
        values[np.repeat(changes, block.lengths)] = Ragged.from_rows(changed).values
        return Ragged(values, block.offsets)

    return Ragged.joined(map(in_order, text.blocks())) if order.roles else text


def _attachment(text: Ragged, is_punctuation: NDArray[np.bool_]) -> Floats:
    """From -1 for a word that often follows punctuation and never precedes it, to 1 for the opposite."""
    starts, punctuation = text.positions() == 0, is_punctuation[text.values]
    after, before = (
        np.bincount(text.values, at_boundary, len(is_punctuation))
        for at_boundary in (starts | np.roll(punctuation, 1), np.roll(starts | punctuation, -1))
    )
    return np.asarray((before - after) / (before + after + 3), np.float32)


def _swap_preference(source: Ragged, target: Ragged, best: Ids, is_word: NDArray[np.bool_]) -> Floats:
    """From -1 to 1: how much the target prefers a word's translation before that of its left neighbour."""
    size = len(best)
    words = np.arange(size + 1, dtype=np.int32)
    before = window_counts(target, words[:-1], words, (size, size), dict(enumerate(_DISTANCES, 1)))
    function_words = np.argsort(-target.counts(), kind="stable")[:_FUNCTION_WORDS]
    is_content = is_word & is_word[best] & ~np.isin(best, function_words)
    places = np.flatnonzero((source.positions()[1:] > 0) & is_content[source.values[:-1]])
    if not len(places):
        return np.zeros(size, np.float32)
    left, word = source.values[places], source.values[places + 1]
    kept, swapped = before[best[left], best[word]], before[best[word], best[left]]
    total = kept + swapped + 1
    votes = np.bincount(word, (swapped - kept) / total, size)
    return np.asarray(votes / (np.bincount(word, 1 - 1 / total, size) + 5), np.float32)
