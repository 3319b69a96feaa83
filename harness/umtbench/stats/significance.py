"""Intervals and tests that count both the choice of test documents and the choice of seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, chdtri, expit, stdtr, stdtrit

from umtbench.stats.bootstrap import ROUNDING, Floats, ResampledScores, sums_of_squares

ALPHA = 0.05
_MIN_DOCUMENT_SHARE = 1e-3
_PAIRED_CORRELATION = 0.5  # independent trainings are near 0, and one model decoded in two ways is near 1

# Quantiles to integrate over, dense at the ends: a small p comes from the far tail of the seeds' variance.
_QUANTILES = expit(np.linspace(-25, 25, 201))
_WEIGHTS = _QUANTILES * (1 - _QUANTILES) / np.sum(_QUANTILES * (1 - _QUANTILES))


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half the width of the 95% interval."""


class _SeedNoise(NamedTuple):
    """The variance that seeds add to a difference of means."""

    variance: float
    from_documents: float
    """The part of the variance that comes from the test documents, which the bootstrap counts already."""
    degrees_of_freedom: int


@dataclass(frozen=True)
class ScoreDifference:
    """One mean score minus another, and the noise in that difference."""

    size: float
    documents: int
    document_variance: float
    seed_noise: list[_SeedNoise]
    """The unpaired estimate, and also the paired one if the seeds are paired."""

    @classmethod
    def between(cls, first: ResampledScores, second: ResampledScores) -> Self:
        variance = _document_variance(first.shifts.mean(axis=0) - second.shifts.mean(axis=0), first.documents)
        noise = [_unpaired_noise(first, second)]
        if _seeds_are_paired(first, second):
            noise.append(_paired_noise(first, second))
        return cls(first.mean - second.mean, first.documents, variance, noise)

    @property
    def p_one_sided(self) -> float:
        """The chance that documents and seeds together put the first system so far ahead."""
        return self._tail_probability(self.size)

    @property
    def p_two_sided(self) -> float:
        return min(1, 2 * self._tail_probability(abs(self.size)))

    @property
    def p_documents(self) -> float:
        """The one-sided p-value from the choice of documents alone."""
        if self.size <= ROUNDING:
            return 1
        return float(stdtr(max(1, self.documents - 1), -self.size / (self.document_variance**0.5 + ROUNDING)))

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        variance = self.document_variance + max(noise.variance for noise in self.seed_noise)
        if variance <= ROUNDING**2:
            return 0
        if variance == self.document_variance:
            return float(stdtrit(max(1, self.documents - 1), 1 - ALPHA / 2) * variance**0.5)
        limit = 3 * variance**0.5  # The margin is usually below this, and a narrow search is shorter.
        while self._tail_probability(limit) > ALPHA / 2:
            limit *= 4
        return float(brentq(lambda size: self._tail_probability(size) - ALPHA / 2, 0, limit, xtol=ROUNDING))

    def _tail_probability(self, size: float) -> float:
        if size <= ROUNDING:
            return 1
        chances = []
        for variance, from_documents, degrees_of_freedom in self.seed_noise:
            # A few seeds estimate their own variance poorly, so average over every true variance that could
            # have given the observed one. Where documents add nothing, this is exactly Student's t.
            from_seeds = np.maximum(0, variance * _variance_ratios(degrees_of_freedom) - from_documents)
            variances = self.document_variance + from_seeds + ROUNDING**2
            # So do a few documents. These degrees of freedom are Satterthwaite's.
            document_share = np.maximum(self.document_variance / variances, _MIN_DOCUMENT_SHARE)
            freedom = max(1, self.documents - 1) / document_share**2
            chances.append(float(_WEIGHTS @ stdtr(freedom, -size / np.sqrt(variances))))
        return min(chances)


def estimate_mean(system: ResampledScores) -> Estimate:
    variance = _document_variance(system.shifts.mean(axis=0), system.documents)
    difference_from_zero = ScoreDifference(system.mean, system.documents, variance, [_unpaired_noise(system)])
    return Estimate(system.mean, difference_from_zero.margin)


def is_significant(p_value: float) -> bool:
    return p_value <= ALPHA + ROUNDING


def show_p_value(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for the number of tests (Holm 1979)."""
    corrected, highest = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        corrected[index] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[index]))
    return corrected


@cache
def rate_interval(count: int, trials: int) -> tuple[float, float]:
    """Return the exact 95% interval of a proportion (Clopper and Pearson 1934)."""
    low = betaincinv(count, trials - count + 1, ALPHA / 2) if count else 0
    high = betaincinv(count + 1, trials - count, 1 - ALPHA / 2) if count < trials else 1
    # The last digits must not decide how 2.5% is rounded in a table.
    return round(float(low), 10), round(float(high), 10)


def _document_variance(shifts: Floats, documents: int) -> float:
    # Resampling n documents understates their variance by the factor (n - 1) / n.
    return float(shifts.var()) * documents / max(1, documents - 1)


@cache
def _variance_ratios(degrees_of_freedom: int) -> Floats:
    return np.asarray(degrees_of_freedom / chdtri(degrees_of_freedom, _QUANTILES))


def _unpaired_noise(*systems: ResampledScores) -> _SeedNoise:
    """Variances are pooled, as in Student's test, so a system with one seed takes the other's variance.

    A system that does not depend on the seed adds neither variance nor degrees of freedom.
    """
    squares = np.sum([system.sums_of_squares for system in systems], axis=0)
    degrees_of_freedom = max(1, sum(len(system) - 1 for system in systems))
    variance, from_documents = (
        squares / degrees_of_freedom * sum(1 / len(s) for s in systems if not s.is_fixed)
    )
    return _SeedNoise(variance, from_documents, degrees_of_freedom)


def _paired_noise(first: ResampledScores, second: ResampledScores) -> _SeedNoise:
    squares = sums_of_squares(first.scores - second.scores, first.residuals - second.residuals)
    variance, from_documents = squares / math.perm(len(first), 2)
    return _SeedNoise(variance, from_documents, len(first) - 1)


def _seeds_are_paired(first: ResampledScores, second: ResampledScores) -> bool:
    """True if each seed does well on the same documents in both systems, as after a change to decoding."""
    if not np.array_equal(first.seeds, second.seeds):
        return False
    a, b = first.residuals, second.residuals
    return bool(np.vdot(a, b) > _PAIRED_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b) + ROUNDING)
