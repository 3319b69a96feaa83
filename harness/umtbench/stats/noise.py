"""How large a difference in a score the choice of sentences and of seeds can make by chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq
from scipy.special import chdtri, expit, ndtr, stdtr

from umtbench.scoring.bootstrap import resampled_bleu
from umtbench.scoring.statistics import Floats

ROUNDING = 1e-9
_SAMPLES = 1000
_SEED = 12345
_TWIN_CORRELATION = 0.5  # independent trainings are near 0, and one model decoded in two ways is near 1

# Quantiles to integrate over, crowded at the ends: a small p comes from the far tail of the seeds' variance.
_QUANTILES = expit(np.linspace(-25, 25, 201))
_WEIGHTS = _QUANTILES * (1 - _QUANTILES) / np.sum(_QUANTILES * (1 - _QUANTILES))


@dataclass(frozen=True)
class Runs:
    """The seeds of one system on one cell."""

    seeds: NDArray[np.int64]
    bleu: Floats
    collapsed: NDArray[np.bool_]
    shifts: Floats
    """Shape (seeds, samples): how BLEU moves on resampled test sets, which are the same for all runs."""
    sentences: int

    @classmethod
    def of(cls, seeds: Sequence[int], bleu: ArrayLike, collapsed: ArrayLike, statistics: Floats) -> Self:
        """`statistics` has shape (seeds, sentences, 10)."""
        resampled = resampled_bleu(statistics, samples=_SAMPLES, seed=_SEED)
        shifts = resampled - resampled.mean(axis=1, keepdims=True)
        return cls(np.array(seeds), np.array(bleu), np.array(collapsed), shifts, statistics.shape[1])

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, which: NDArray[np.bool_] | NDArray[np.int64]) -> Self:
        return replace(
            self,
            seeds=self.seeds[which],
            bleu=self.bleu[which],
            collapsed=self.collapsed[which],
            shifts=self.shifts[which],
        )

    @property
    def residuals(self) -> Floats:
        """The part of each seed's shifts that the other seeds do not share."""
        return np.asarray(self.shifts - self.shifts.mean(axis=0))


@dataclass(frozen=True)
class _SeedNoise:
    """The variance that seeds give to a difference of means."""

    variance: float
    counted: float
    """The part that is only each seed's luck with the test sentences, which the bootstrap has already."""
    freedom: int


@dataclass(frozen=True)
class ScoreDifference:
    """The baseline's mean BLEU less the candidate's, and the noise in that figure."""

    size: float
    sentences: int
    sentence_variance: float
    seed_noise: tuple[_SeedNoise, ...]
    """Unpaired, and also paired if the seeds are twins."""

    @classmethod
    def between(cls, baseline: Runs, candidate: Runs) -> Self:
        shifts = baseline.shifts.mean(axis=0) - candidate.shifts.mean(axis=0)
        # Resampling n things understates their variance by (n - 1) / n.
        variance = float(shifts.var()) * baseline.sentences / max(1, baseline.sentences - 1)
        noise = [_unpaired(baseline, candidate)]
        if _twins(baseline, candidate):
            noise.append(_paired(baseline, candidate))
        return cls(
            float(baseline.bleu.mean() - candidate.bleu.mean()), baseline.sentences, variance, (*noise,)
        )

    @classmethod
    def from_nothing(cls, runs: Runs) -> Self:
        """The mean itself, and the noise in it."""
        variance = float(runs.shifts.mean(axis=0).var()) * runs.sentences / max(1, runs.sentences - 1)
        freedom = max(1, len(runs) - 1)
        seeds, counted = _squares(runs.bleu, runs.residuals) / freedom / len(runs)
        return cls(float(runs.bleu.mean()), runs.sentences, variance, (_SeedNoise(seeds, counted, freedom),))

    @property
    def p_either_way(self) -> float:
        """The chance of so large a difference, of either sign."""
        return min(1, 2 * replace(self, size=abs(self.size)).p)

    @property
    def p_sentences(self) -> float:
        """The chance of so large a loss from the choice of sentences alone."""
        if self.size <= ROUNDING:
            return 1
        return float(stdtr(max(1, self.sentences - 1), -self.size / (self.sentence_variance**0.5 + ROUNDING)))

    @property
    def p(self) -> float:
        """The chance of so large a loss from sentences and seeds together."""
        return self._chance(self.size) if self.size > ROUNDING else 1

    @property
    def error(self) -> float:
        """Half the width of the 95% interval."""
        return float(brentq(lambda size: self._chance(size) - 0.025, 0, 1e4, xtol=ROUNDING))

    def _chance(self, size: float) -> float:
        chances = []
        for seeds in self.seed_noise:
            # A few seeds say little of their own variance, so average over every value that could have given
            # the one observed. Where sentences add nothing, this is exactly Student's t.
            beyond = np.maximum(0, seeds.variance * _variance_ratios(seeds.freedom) - seeds.counted)
            chances.append(
                float(_WEIGHTS @ ndtr(-size / (np.sqrt(self.sentence_variance + beyond) + ROUNDING)))
            )
        return min(chances)


@cache
def _variance_ratios(freedom: int) -> Floats:
    return np.asarray(freedom / chdtri(freedom, _QUANTILES))


def _squares(bleu: Floats, residuals: Floats) -> Floats:
    """The sum of squares between seeds, and what sentences alone would make it."""
    return np.array([bleu.var() * len(bleu), np.square(residuals).mean(axis=1).sum()])


def _unpaired(baseline: Runs, candidate: Runs) -> _SeedNoise:
    """Pooled, as in Student's test: a side with one seed borrows the other's variance."""
    squares = _squares(baseline.bleu, baseline.residuals) + _squares(candidate.bleu, candidate.residuals)
    freedom = max(1, len(baseline) + len(candidate) - 2)
    variance, counted = squares / freedom * (1 / len(baseline) + 1 / len(candidate))
    return _SeedNoise(variance, counted, freedom)


def _paired(baseline: Runs, candidate: Runs) -> _SeedNoise:
    squares = _squares(baseline.bleu - candidate.bleu, baseline.residuals - candidate.residuals)
    variance, counted = squares / math.perm(len(baseline), 2)
    return _SeedNoise(variance, counted, len(baseline) - 1)


def _twins(baseline: Runs, candidate: Runs) -> bool:
    """Whether a seed has the same luck with the sentences on both sides, as after a change to decoding."""
    if not np.array_equal(baseline.seeds, candidate.seeds):
        return False
    a, b = baseline.residuals, candidate.residuals
    return bool(np.vdot(a, b) > _TWIN_CORRELATION * np.linalg.norm(a) * np.linalg.norm(b) + ROUNDING)
