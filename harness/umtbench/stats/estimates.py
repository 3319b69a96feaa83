"""Means with their intervals, and paired comparisons, from per-sentence statistics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from umtbench.scoring.statistics import METRICS, Floats, scores_of
from umtbench.stats.noise import ROUNDING, Runs, ScoreDifference

ALPHA = 0.05
SAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float
    """Half the width of the 95% interval."""

    @classmethod
    def of(cls, runs: Runs) -> Self:
        mean = ScoreDifference.from_nothing(runs)
        return cls(mean.size, mean.error)


@dataclass(frozen=True)
class Resampled:
    """One output's scores, in the order of METRICS, and how they move on resampled test sets."""

    scores: Floats
    shifts: Floats
    """Shape (SAMPLES, metrics)."""
    sentences: int

    @classmethod
    def of(cls, statistics: Floats, test: str) -> Self:
        """`test` is the hash of the test set. All outputs on it get the same samples, which pairs them."""
        sums = _draws(len(statistics), test) @ statistics.astype(np.float32, copy=False)
        samples = scores_of(sums.astype(np.float64))
        scores = scores_of(statistics.sum(axis=0, dtype=np.float64))
        return cls(scores, samples - samples.mean(axis=0), len(statistics))

    @classmethod
    def nothing(cls, sentences: int) -> Self:
        """What a failed job earns on a leaderboard: no BLEU and no chrF. It has no TER."""
        return cls(np.array([0, 0, np.nan]), np.zeros((SAMPLES, len(METRICS))), sentences)


@lru_cache(maxsize=4)
def _draws(sentences: int, test: str) -> NDArray[np.float32]:
    """Shape (SAMPLES, sentences): how often each is drawn."""
    random = np.random.default_rng(int(test, 16))
    return random.multinomial(sentences, np.full(sentences, 1 / sentences), SAMPLES).astype(np.float32)


@dataclass(frozen=True)
class Seeds:
    """The outputs of one system on one cell, by seed."""

    outputs: dict[int, Resampled]

    def runs(self, metric: str) -> Runs:
        column, outputs = METRICS.index(metric), list(self.outputs.values())
        return Runs(
            seeds=np.array(list(self.outputs)),
            bleu=np.array([output.scores[column] for output in outputs]),
            collapsed=np.zeros(len(outputs), np.bool_),
            shifts=np.array([output.shifts[:, column] for output in outputs]),
            sentences=outputs[0].sentences,
        )

    @cached_property
    def bleu(self) -> Runs:
        return self.runs("BLEU")

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """By metric. TER is left out if a seed has none."""
        each = {metric: self.runs(metric) for metric in METRICS}
        return {metric: Estimate.of(runs) for metric, runs in each.items() if np.isfinite(runs.bleu).all()}


def pooled(cells: Sequence[Runs]) -> Runs:
    """Each seed's mean over the cells, all of which have the same seeds."""
    return Runs(
        seeds=cells[0].seeds,
        bleu=np.mean([cell.bleu for cell in cells], axis=0),
        collapsed=cells[0].collapsed,
        shifts=np.mean([cell.shifts for cell in cells], axis=0),
        sentences=min(cell.sentences for cell in cells),
    )


@dataclass(frozen=True)
class Difference:
    size: float
    p_value: float
    """Two-sided."""

    @classmethod
    def between(cls, first: Runs, second: Runs) -> Self:
        loss = ScoreDifference.between(first, second)
        return cls(loss.size, loss.p_either_way)

    @property
    def significant(self) -> bool:
        return self.p_value <= ALPHA + ROUNDING


def holm(differences: Sequence[Difference]) -> list[Difference]:
    """The same, with p-values corrected for their number (Holm 1979)."""
    corrected, highest = list(differences), 0.0
    for rank, (place, found) in enumerate(sorted(enumerate(differences), key=lambda item: item[1].p_value)):
        highest = max(highest, min(1, (len(differences) - rank) * found.p_value))
        corrected[place] = Difference(found.size, highest)
    return corrected


def rate_interval(count: int, trials: int) -> tuple[float, float]:
    """The exact 95% interval of a proportion (Clopper and Pearson 1934)."""
    low = betaincinv(count, trials - count + 1, ALPHA / 2) if count else 0
    high = betaincinv(count + 1, trials - count, 1 - ALPHA / 2) if count < trials else 1
    return float(low), float(high)
