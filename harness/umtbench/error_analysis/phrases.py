"""The words and phrases of the reference that one system gets right more often than another."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from umtbench.error_analysis.profile import Profile
from umtbench.error_analysis.reference import Integers, Kind, Reference, Words, occurrences, pair_keys
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.breakdown import Resampler, percentage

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
    ids: Integers
    """-1 where the line ends too soon."""
    is_matched: list[NDArray[np.bool_]]
    """For each system, shape (seeds, positions)."""


def best_phrases(
    reference: Reference, first: Mapping[int, Profile], second: Mapping[int, Profile], resampler: Resampler
) -> tuple[list[Phrase], list[Phrase]]:
    """Return those in which the first system leads, and those in which the second does. Words come first."""
    theirs = reference.words
    orders = list(_match_orders(theirs, [[p.words for p in side.values()] for side in (first, second)]))
    chosen = [
        [
            *_choose(orders[:1], sign, _WORDS_SHOWN, reference),
            *_choose(orders[1:], sign, _PHRASES_SHOWN, reference),
        ]
        for sign in (1, -1)
    ]
    everything = [*chosen[0], *chosen[1]]
    if not everything:
        return [], []
    places = [order.ids == gram for _, order, gram in everything]
    sizes = np.column_stack(list(map(theirs.per_line, places)))
    sides = []
    for side, seeds in enumerate((first, second)):
        counts = [
            [theirs.per_line(place & marks) for marks in order.is_matched[side]]
            for (_, order, _), place in zip(everything, places, strict=True)
        ]
        table = np.stack(np.broadcast_arrays(np.moveaxis(np.array(counts), 0, -1), sizes), axis=-1)
        sides.append(resampler.figures(list(seeds), table, sizes, percentage))
    phrases = []
    for (text, _, _), size, a, b in zip(everything, sizes.sum(axis=0), *sides, strict=True):
        assert a and b
        phrases.append(Phrase(text, int(size), (a, b)))
    return phrases[: len(chosen[0])], phrases[len(chosen[0]) :]


def _match_orders(theirs: Words, sides: Sequence[Sequence[Words]]) -> Iterator[_Order]:
    """An n-gram's id is made from its prefix's id and its last word. Its key is the same, within a line."""
    outputs, words_after = [*sides[0], *sides[1]], _words_after(theirs)
    ids, places = np.zeros_like(theirs.ids), theirs.lines
    # For each output: where its n-grams start that the reference has so far, and their places among the keys.
    found = [(np.arange(len(output.ids)), output.lines, _words_after(output)) for output in outputs]
    for length in range(1, _LONGEST + 1):
        last_words, is_whole = np.roll(theirs.ids, 1 - length), words_after >= length - 1
        ids = np.unique(pair_keys(ids, last_words), return_inverse=True)[1]
        keys, places = np.unique(np.where(is_whole, pair_keys(places, last_words), -1), return_inverse=True)
        earlier, marks = occurrences(places), []
        for number, (output, (starts, prefixes, after)) in enumerate(zip(outputs, found, strict=True)):
            fits = (after[starts] >= length - 1) & (len(keys) > 0)
            starts = starts[fits]
            wanted = pair_keys(prefixes[fits], output.ids[starts + length - 1])
            at = np.searchsorted(keys, wanted)
            is_known = keys.take(at, mode="clip") == wanted
            found[number] = starts[is_known], at[is_known], after
            marks.append(earlier < np.bincount(at[is_known], minlength=len(keys))[places])
        yield _Order(length, np.where(is_whole, ids, -1), np.split(np.array(marks), [len(sides[0])]))


def _words_after(text: Words) -> Integers:
    """For each word, the number of words after it in its line."""
    return np.cumsum(text.lengths)[text.lines] - np.arange(len(text.ids)) - 1


def _choose(
    orders: Sequence[_Order], sign: int, count: int, reference: Reference
) -> list[tuple[str, _Order, int]]:
    """Rank by the lead over its noise, or else the commonest words would always come first.

    Leave out a phrase that has punctuation, or that overlaps one that was chosen.
    """
    candidates, is_mark = [], reference.facts(reference.words)[0] == Kind.PUNCTUATION
    for order in orders:
        usable = order.ids >= 0
        for offset in range(order.length if order.length > 1 else 0):
            usable &= ~np.roll(is_mark, -offset)
        grams, firsts, inverse = np.unique(order.ids[usable], return_index=True, return_inverse=True)
        a, b = (np.bincount(inverse, marks.mean(axis=0)[usable], len(grams)) for marks in order.is_matched)
        leads = sign * (a - b) / np.sqrt(a + b + 2)
        starts = np.flatnonzero(usable)[firsts]
        for best in np.argsort(-leads, kind="stable")[:_CANDIDATES]:
            if leads[best] > 0:
                words = reference.words.ids[starts[best] :][: order.length].tolist()
                candidates.append((-leads[best], -order.length, starts[best], words, order, int(grams[best])))
    chosen, used = list[tuple[str, _Order, int]](), set[tuple[int, int]]()
    for *_, words, order, gram in sorted(candidates, key=lambda candidate: candidate[:3]):
        if len(chosen) < count and used.isdisjoint(pairwise(words)):
            used.update(pairwise(words))
            chosen.append((" ".join(reference.spellings[word] for word in words), order, gram))
    return chosen
