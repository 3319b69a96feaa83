"""One system's figures on one test, each with its intervals over documents and seeds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

import numpy as np

from umtbench.error_analysis.profile import Profile
from umtbench.error_analysis.reference import FREQUENCY_LIMITS, LENGTH_LIMITS, Kind
from umtbench.scoring.metrics import Metric
from umtbench.stats.bootstrap import Floats, ResampledScores, mean_over_shared_seeds
from umtbench.stats.breakdown import MIN_DOCUMENTS, Resampler, percentage


class Rate(Enum):
    """Each is a percentage."""

    NUMBERS = "Numbers kept"
    NAMES = "Names kept"
    UNTRANSLATED = "Untranslated words"
    WRONG_LANGUAGE = "Wrong-language lines"
    REPETITIVE = "Repetitive lines"
    EMPTY = "Empty lines"
    LENGTH = "Length"
    RARE = "Rare words right"
    COMMON = "Common words right"
    PUNCTUATION = "Punctuation kept"
    LENGTH_OF_LONG = "Length of the longer half"
    LENGTH_OF_SHORT = "Length of the shorter half"
    STARTS = "First halves of lines matched"
    ENDS = "Last quarters of lines matched"


def bucket_names(limits: Sequence[int]) -> list[str]:
    ranges = pairwise([0, *limits])
    return [
        *(f"{low}" if high == low + 1 else f"{low}–{high - 1}" for low, high in ranges),
        f"{limits[-1]:,}+",
    ]


FREQUENCIES = ["Unseen", *bucket_names(FREQUENCY_LIMITS)[1:]]
LENGTHS = bucket_names(LENGTH_LIMITS)


@dataclass(frozen=True)
class Figure:
    scores: ResampledScores
    size: int
    """How many of the reference's words or lines it is about."""


@dataclass(frozen=True)
class Figures:
    """A figure that the test has no words or lines for is absent."""

    by_frequency: dict[str, Figure]
    """The F-measure of words."""
    by_length: dict[str, Figure]
    """The headline metric."""
    rates: dict[str, Figure]
    """By the value of a Rate."""

    def mean(self, rate: Rate) -> float | None:
        return self.rates[rate.value].scores.mean if rate.value in self.rates else None


def figures_of(
    profiles: Mapping[int, Profile],
    metric: Metric,
    statistics: Sequence[Floats],
    lengths: Floats,
    resampler: Resampler,
    has_source: bool,
) -> Figures:
    """`profiles` is by seed, and `statistics` has the metric's for each seed, in the same order.

    `lengths` has the length by which each line is put in a bucket, or NaN for a line that is not counted.
    """
    seeds, first = list(profiles), next(iter(profiles.values()))

    def named(
        names: Sequence[str], table: Floats, sizes: Floats, score: Callable[[Floats], Floats]
    ) -> dict[str, Figure]:
        found = zip(names, resampler.figures(seeds, table, sizes, score), sizes.sum(axis=0), strict=True)
        return {name: Figure(scores, int(size)) for name, scores, size in found if scores}

    words = np.array([profile.by_frequency for profile in profiles.values()])
    buckets = np.eye(len(LENGTHS))[np.searchsorted(LENGTH_LIMITS, lengths, "right")]
    buckets[np.isnan(lengths)] = 0
    by_length = np.array(statistics)[:, :, None, :] * buckets[:, :, None]
    counts = [_rate_counts(profile, has_source) for profile in profiles.values()]
    rates = np.array([[np.column_stack(pair) for pair in of_seed.values()] for of_seed in counts]).swapaxes(
        1, 2
    )
    return Figures(
        named(FREQUENCIES, words, first.by_frequency[:, :, 1], _f_measure),
        named(LENGTHS, by_length, buckets, metric.score),
        named([rate.value for rate in counts[0]], rates, rates[..., 1].mean(axis=0), percentage),
    )


def _f_measure(sums: Floats) -> Floats:
    return 200 * sums[..., 0] / (sums[..., 1] + sums[..., 2])


def _rate_counts(profile: Profile, has_source: bool) -> dict[Rate, tuple[Floats, Floats]]:
    """The numerator and the denominator of each rate, for each line."""
    matched, expected, written = np.moveaxis(profile.by_kind, -1, 0)
    length, wanted, lines = written.sum(axis=1), expected.sum(axis=1), np.ones(len(matched))
    is_long = wanted > np.median(wanted)
    kinds = {
        Rate.NUMBERS: Kind.NUMBER,
        Rate.NAMES: Kind.NAME,
        Rate.RARE: Kind.RARE,
        Rate.COMMON: Kind.COMMON,
        Rate.PUNCTUATION: Kind.PUNCTUATION,
    }
    counts = {rate: (matched[:, kind], expected[:, kind]) for rate, kind in kinds.items()}
    if has_source:
        counts[Rate.UNTRANSLATED] = (profile.untranslated[:, 0], profile.untranslated[:, 1])
    return counts | {
        Rate.WRONG_LANGUAGE: (profile.is_wrong_language * lines, lines),
        Rate.REPETITIVE: (profile.is_repetitive * lines, lines),
        Rate.EMPTY: (profile.is_empty * lines, lines),
        Rate.LENGTH: (length, wanted),
        Rate.STARTS: (profile.by_place[:, 0, 0], profile.by_place[:, 0, 1]),
        Rate.ENDS: (profile.by_place[:, 1, 0], profile.by_place[:, 1, 1]),
        Rate.LENGTH_OF_LONG: (length * is_long, wanted * is_long),
        Rate.LENGTH_OF_SHORT: (length * ~is_long, wanted * ~is_long),
    }


def mean_figures(cells: Sequence[tuple[Figures, Figures]]) -> tuple[Figures, Figures]:
    """Average two systems' figures, each over the cells in which both have it with an interval."""

    def means(group: str, order: Sequence[str]) -> tuple[dict[str, Figure], dict[str, Figure]]:
        sides: tuple[dict[str, Figure], dict[str, Figure]] = {}, {}
        for name in order:
            pairs = [[getattr(side, group).get(name) for side in cell] for cell in cells]
            usable = [pair for pair in pairs if all(f and f.scores.documents >= MIN_DOCUMENTS for f in pair)]
            for side, figures in zip(sides, zip(*usable, strict=True), strict=False):
                if scores := mean_over_shared_seeds([figure.scores for figure in figures]):
                    side[name] = Figure(scores, sum(figure.size for figure in figures))
        return sides

    groups = [
        means("by_frequency", FREQUENCIES),
        means("by_length", LENGTHS),
        means("rates", [r.value for r in Rate]),
    ]
    first, second = (Figures(*side) for side in zip(*groups, strict=True))
    return first, second
