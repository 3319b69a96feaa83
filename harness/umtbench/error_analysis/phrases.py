"""The words and phrases of the reference that one system gets right more often than another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umtbench.error_analysis.profile import Profile
from umtbench.error_analysis.reference import Integers, Kind, Reference, Words, occurrences, pair_keys
from umtbench.stats.bootstrap import Floats, ResampledScores
from umtbench.stats.breakdown import Resampler

_LONGEST = 4
_WORDS_SHOWN, _PHRASES_SHOWN = 8, 5
_CANDIDATES = 50


@dataclass(frozen=True)
class Phrase:
    text: str
    in_reference: int
    matches: tuple[ResampledScores, ResampledScores]
    """The percentage of those places at which each system has it too."""


@dataclass(frozen=True)
class _Order:
    """The reference's n-grams of one length, by the position of their first word."""

    length: int
    keys: Integers
    """Sorted, with one for each n-gram of each line. A key joins its prefix's place and its last word."""
    places: Integers
    """The index of each position's key."""
    earlier: Integers
    """How often the line has had the n-gram before."""
    ids: Integers
    """The same in every line. It is -1 where the line ends too soon, or a phrase has punctuation."""
    firsts: Integers
    """The first position of each id."""


class _Gram(NamedTuple):
    order: _Order
    id: int


class PhraseFinder:
    def __init__(self, reference: Reference, resampler: Resampler) -> None:
        self._reference, self._resampler = reference, resampler
        self._orders = list(_orders(reference))
        self._matches = cache(partial(_matches, self._orders))

    def best(
        self, first: Mapping[int, Profile], second: Mapping[int, Profile]
    ) -> tuple[list[Phrase], list[Phrase]]:
        """Return those in which the first system leads, and those in which the second does.

        Words come before phrases.
        """
        theirs, orders = self._reference.words, self._orders
        # For each system, shape (orders, seeds, positions).
        matches = [np.stack([self._matches(p.words) for p in side.values()], 1) for side in (first, second)]
        leads = list(map(_leads, orders, *matches))
        ahead, behind = (
            [
                *self._choose(orders[:1], leads[:1], sign, _WORDS_SHOWN),
                *self._choose(orders[1:], leads[1:], sign, _PHRASES_SHOWN),
            ]
            for sign in (1, -1)
        )
        if not (grams := [*ahead, *behind]):
            return [], []
        positions = [np.flatnonzero(gram.order.ids == gram.id) for gram in grams]

        def per_line(at: Integers, amounts: NDArray[np.bool_] | None = None) -> Floats:
            return np.bincount(theirs.lines[at], amounts, len(theirs.lengths)).astype(float)

        sizes, sides = np.column_stack(list(map(per_line, positions))), []
        for seeds, of_side in zip((first, second), matches, strict=True):
            counts = [
                [per_line(at, marks) for marks in of_side[gram.order.length - 1][:, at]]
                for gram, at in zip(grams, positions, strict=True)
            ]
            table = np.stack(counts, axis=-1)
            sides.append(self._resampler.percentages(list(seeds), table, sizes))
        phrases = []
        for gram, at, a, b in zip(grams, positions, *sides, strict=True):
            assert a and b
            text = " ".join(self._reference.spellings[word] for word in self._words(gram))
            phrases.append(Phrase(text, len(at), (a, b)))
        return phrases[: len(ahead)], phrases[len(ahead) :]

    def _choose(
        self, orders: Sequence[_Order], leads: Sequence[Floats], sign: int, count: int
    ) -> list[_Gram]:
        """Take the largest leads, but leave out a phrase that overlaps one that was chosen."""
        candidates = {}
        for order, of_order in zip(orders, leads, strict=True):
            leading = np.flatnonzero(sign * of_order > 0)
            for best in leading[np.argsort(-sign * of_order[leading], kind="stable")[:_CANDIDATES]]:
                candidates[-sign * of_order[best], -order.length, order.firsts[best]] = _Gram(order, best)
        chosen, used = list[_Gram](), set[tuple[int, int]]()
        for _, gram in sorted(candidates.items()):
            if len(chosen) < count and used.isdisjoint(pairwise(self._words(gram))):
                used.update(pairwise(self._words(gram)))
                chosen.append(gram)
        return chosen

    def _words(self, gram: _Gram) -> list[int]:
        return list(self._reference.words.ids[gram.order.firsts[gram.id] :][: gram.order.length].tolist())


def _orders(reference: Reference) -> Iterator[_Order]:
    theirs = reference.words
    words_after, is_mark = _words_after(theirs), reference.facts(theirs)[0] == Kind.PUNCTUATION
    grams, places, has_mark = np.zeros_like(theirs.ids), theirs.lines, np.zeros_like(is_mark)
    for length in range(1, _LONGEST + 1):
        last_words, is_whole = np.roll(theirs.ids, 1 - length), words_after >= length - 1
        grams = np.unique(pair_keys(grams, last_words), return_inverse=True)[1]
        keys, places = np.unique(np.where(is_whole, pair_keys(places, last_words), -1), return_inverse=True)
        has_mark |= np.roll(is_mark, 1 - length)
        usable = np.flatnonzero(is_whole & ~has_mark if length > 1 else is_whole)
        ids = np.full_like(grams, -1)
        _, firsts, ids[usable] = np.unique(grams[usable], return_index=True, return_inverse=True)
        yield _Order(length, keys, places, occurrences(places), ids, usable[firsts])


def _matches(orders: Sequence[_Order], output: Words) -> NDArray[np.bool_]:
    """Shape (orders, positions): whether the output has each of the reference's n-grams."""
    # Where the output's n-grams start that the reference has so far, and their places among the keys.
    starts, places = np.arange(len(output.ids)), output.lines
    marks, words_after = [], _words_after(output)
    for order in orders:
        fits = (words_after[starts] >= order.length - 1) & (len(order.keys) > 0)
        starts = starts[fits]
        wanted = pair_keys(places[fits], output.ids[starts + order.length - 1])
        at = np.searchsorted(order.keys, wanted)
        is_known = order.keys.take(at, mode="clip") == wanted
        starts, places = starts[is_known], at[is_known]
        marks.append(order.earlier < np.bincount(places, minlength=len(order.keys))[order.places])
    return np.array(marks)


def _words_after(text: Words) -> Integers:
    """For each word, the number of words after it in its line."""
    return np.cumsum(text.lengths)[text.lines] - np.arange(len(text.ids)) - 1


def _leads(order: _Order, first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Floats:
    """For each id, the first system's lead over its noise. Else the commonest words would always lead."""
    usable = order.ids >= 0
    a, b = (np.bincount(order.ids[usable], marks.mean(axis=0)[usable]) for marks in (first, second))
    return np.asarray((a - b) / np.sqrt(a + b + 2))
