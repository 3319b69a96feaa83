"""Divides the difference between two systems' errors among its causes.

An error is a word of the reference that the output lacks or has out of order, or a word too many. Each error
has one cause, so the causes add up to the whole difference. Its cause is the kind of its word, unless a fault
of the whole line explains it. Such a line then counts under that fault for both systems. Otherwise the
ordinary errors that both make on it would count under the fault for one, and as words for the other.
"""

from collections.abc import Mapping, Sequence
from enum import Enum

import numpy as np

from umtbench.error_analysis.profile import Profile
from umtbench.error_analysis.reference import Kind
from umtbench.stats.bootstrap import Floats, ResampledScores
from umtbench.stats.breakdown import Resampler

_ONE_SIDED = 2
"""A fault explains nothing unless one system is worse in it by this many times as much as the other is."""
_MIN_OMITTED_WORDS = 3


class Cause(Enum):
    EMPTY = "Empty lines"
    WRONG_LANGUAGE = "Lines in the wrong language"
    UNTRANSLATED = "Untranslated words"
    OMISSION = "Omissions and cut sentences"
    REPETITION = "Repetition"
    NUMBERS = "Numbers"
    NAMES = "Names"
    RARE = "Rare words"
    COMMON = "Common words"
    PUNCTUATION = "Punctuation"
    CASE = "Upper and lower case"
    ORDER = "Word order"
    EXTRA = "Extra words"


_COLUMN = {cause: number for number, cause in enumerate(Cause)}
_OF_KIND = {
    Kind.NUMBER: Cause.NUMBERS,
    Kind.PUNCTUATION: Cause.PUNCTUATION,
    Kind.NAME: Cause.NAMES,
    Kind.RARE: Cause.RARE,
    Kind.COMMON: Cause.COMMON,
}

Errors = dict[Cause, tuple[ResampledScores, ResampledScores]]
"""Each system's errors of each cause, per 100 words of the reference."""


def errors_by_cause(
    first: Mapping[int, Profile], second: Mapping[int, Profile], resampler: Resampler
) -> Errors:
    """The profiles are by seed."""
    sides = list(first.values()), list(second.values())
    both_match = np.minimum(*(np.mean([profile.matched for profile in side], axis=0) for side in sides))
    tables = [_word_errors(side, both_match) for side in sides]
    _discount_extra_words(tables, [np.mean([profile.matched for profile in side], axis=0) for side in sides])
    faults = [[_faults(profile) for profile in side] for side in sides]
    for cause in faults[0][0]:
        excess = np.subtract(*(np.mean([of_seed[cause] for of_seed in side], axis=0) for side in faults))
        if cause is Cause.OMISSION:
            excess[np.abs(excess) < _MIN_OMITTED_WORDS] = 0
        _move_errors(tables, cause, excess)

    lengths = np.repeat(sides[0][0].by_kind[:, :, 1].sum(axis=1, keepdims=True), len(Cause), axis=1)
    resampled = [
        resampler.percentages(list(seeds), table, lengths)
        for seeds, table in zip((first, second), tables, strict=True)
    ]
    return {cause: (a, b) for cause, a, b in zip(Cause, *resampled, strict=True) if a and b}


def _word_errors(seeds: Sequence[Profile], both_match: Floats) -> Floats:
    """Shape (seeds, lines, causes), before any fault of a line is considered."""
    table = np.zeros((len(seeds), len(both_match), len(Cause)))
    # A system that matches more words has more that can be out of order. Both are judged on as many.
    order_scale = both_match / np.maximum(np.mean([profile.matched for profile in seeds], axis=0), 1e-9)
    for errors, profile in zip(table, seeds, strict=True):
        missed = profile.by_kind[:, :, 1] - profile.by_kind[:, :, 0] - profile.miscased
        excess = profile.excess
        # A number or a mark that only takes the place of a missed word is no second error.
        room = np.maximum(0, excess.sum(axis=1))
        for kind, cause in _OF_KIND.items():
            errors[:, _COLUMN[cause]] = missed[:, kind] + (
                np.clip(excess[:, kind], 0, room) if kind < Kind.NAME else 0
            )
        errors[:, _COLUMN[Cause.CASE]] = profile.miscased.sum(axis=1)
        errors[:, _COLUMN[Cause.ORDER]] = profile.misplaced * order_scale
        errors[:, _COLUMN[Cause.EXTRA]] = np.maximum(0, excess[:, Kind.NAME :].sum(axis=1))
    return table


def _discount_extra_words(tables: Sequence[Floats], matched: Sequence[Floats]) -> None:
    """Words by which one output is longer than the other are no errors, as far as it matches more words.

    Otherwise a system that only loses right words would be credited with having fewer extra ones.
    """
    column = _COLUMN[Cause.EXTRA]
    extra = np.subtract(*(table[:, :, column].mean(axis=0) for table in tables))
    useful = np.maximum(0, np.sign(extra) * np.subtract(*matched))
    for table in tables:
        table[:, :, column] *= np.maximum(0, 1 - useful / np.maximum(np.abs(extra), 1e-9))


def _faults(profile: Profile) -> dict[Cause, Floats]:
    """For each line, the most errors that each fault can explain. The first fault has the first claim."""
    whole_line = profile.by_kind[:, :, 1:].sum(axis=(1, 2))
    # Lost numbers or punctuation shorten a line too, but have causes of their own.
    lacking = -np.maximum(profile.excess.sum(axis=1), profile.excess[:, Kind.NAME :].sum(axis=1))
    return {
        Cause.EMPTY: profile.is_empty * whole_line,
        Cause.WRONG_LANGUAGE: profile.is_wrong_language * whole_line,
        Cause.UNTRANSLATED: profile.untranslated[:, 0],
        Cause.OMISSION: np.maximum(0, lacking),
        Cause.REPETITION: profile.repeated,
    }


def _move_errors(tables: Sequence[Floats], fault: Cause, excess: Floats) -> None:
    """Give the fault as much of each line's difference as it can explain.

    `excess` is how much more of the fault the first system has on each line than the second.
    """
    direction = np.sign(excess.sum())
    if np.maximum(0, direction * excess).sum() < _ONE_SIDED * np.maximum(0, -direction * excess).sum():
        return
    # Repeating a word loses none, so it explains only extra words.
    columns = slice(_COLUMN[Cause.EXTRA if fault is Cause.REPETITION else Cause.NUMBERS], None)
    difference = np.subtract(*(table[:, :, columns].sum(axis=2).mean(axis=0) for table in tables))
    shares = np.minimum(1, np.abs(excess) / np.maximum(np.abs(difference), 1e-9))
    if direction * (shares @ difference) <= 0:
        return
    for table in tables:
        table[:, :, _COLUMN[fault]] = table[:, :, columns].sum(axis=2) * shares
        table[:, :, columns] *= (1 - shares)[:, None]
