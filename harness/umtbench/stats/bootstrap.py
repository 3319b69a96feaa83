"""The bootstrap over a test's documents, from which every interval and test of a score is computed.

In a test that has no documents, each sentence is a document.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]

SAMPLES = 1000
SEED = 12345
ANY_SEED = -1
"""Stands for the seed of a result that does not depend on the seed."""
ROUNDING = 1e-9
"""Numbers that differ by less than this are treated as equal."""
_DRAWS_AT_ONCE = 2**23  # bounds memory on a large test set


def sum_by_document(statistics: Floats, documents: Sequence[str] | Sequence[int] | None) -> Floats:
    """Turn shape (outputs, sentences, columns) into (outputs, documents, columns).

    `documents` has an id for each sentence. Without it, each sentence is its own document.
    """
    if documents is None:
        return statistics
    members = _members(tuple(documents))
    return np.array([members @ output for output in statistics])


@lru_cache(maxsize=4)
def _members(documents: tuple[str | int, ...]) -> sparse.csr_array:
    """A 0/1 matrix of shape (documents, sentences)."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(documents))}
    rows, sentences = [numbers[name] for name in documents], np.arange(len(documents))
    return sparse.csr_array((np.ones(len(rows)), (rows, sentences)))


def resample_sums(statistics: Floats, samples: int = SAMPLES, seed: int = SEED, size: int = 0) -> Floats:
    """Sum the statistics over test sets that are drawn with replacement, the same sets for every output.

    Shape (outputs, documents, columns) gives (outputs, samples, columns). `size` changes the sets' size.
    """
    documents = statistics.shape[1]
    draw = _cached_draws if samples * documents <= _DRAWS_AT_ONCE else _draws
    batches = draw(documents, size or documents, samples, seed)
    sums = [np.tensordot(times_drawn, statistics, axes=(1, 1)) for times_drawn in batches]
    return np.concatenate(sums).swapaxes(0, 1)


def _draws(documents: int, size: int, samples: int, seed: int) -> Iterator[Floats]:
    """Yield batches of shape (samples, documents), which say how often each test set holds each document."""
    random, batch = np.random.default_rng(seed), max(1, _DRAWS_AT_ONCE // documents)
    chances = np.full(documents, 1 / documents)
    for start in range(0, samples, batch):
        yield random.multinomial(size, chances, min(batch, samples - start)).astype(float)


@lru_cache(maxsize=4)
def _cached_draws(documents: int, size: int, samples: int, seed: int) -> list[Floats]:
    return list(_draws(documents, size, samples, seed))


@dataclass(frozen=True)
class ResampledScores:
    """One metric's score for each seed of a system, and how the scores move on resampled test sets."""

    seeds: NDArray[np.int64]
    scores: Floats
    shifts: Floats
    """Shape (seeds, SAMPLES): the score on each resampled test set, minus the mean of those scores."""
    documents: int

    @classmethod
    def of(
        cls, scores: Mapping[int, float], statistics: Floats, score: Callable[[Floats], Floats], test: str
    ) -> Self:
        """`scores` is by seed, `statistics` has shape (seeds, documents, columns), and `test` is a hash."""
        resampled = score(resample_sums(statistics))
        # Each test takes the samples in its own order, so that different tests vary independently in a mean.
        order = np.random.default_rng(int(test, 16)).permutation(SAMPLES)
        shifts = resampled[:, order] - resampled.mean(axis=1, keepdims=True)
        return cls(np.array(list(scores)), np.array(list(scores.values())), shifts, statistics.shape[1])

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> Self:
        return replace(self, seeds=self.seeds[rows], scores=self.scores[rows], shifts=self.shifts[rows])

    def times(self, factor: float) -> Self:
        return replace(self, scores=factor * self.scores, shifts=factor * self.shifts)

    @cached_property
    def is_fixed(self) -> bool:
        """True if the score does not depend on the seed. With one ordinary seed, that is not known."""
        return bool(np.array_equal(self.seeds, [ANY_SEED]))

    @cached_property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def residuals(self) -> Floats:
        """The part of each seed's shifts that the other seeds do not share."""
        return np.asarray(self.shifts - self.shifts.mean(axis=0))

    @cached_property
    def sums_of_squares(self) -> Floats:
        return sums_of_squares(self.scores, self.residuals)


def sums_of_squares(scores: Floats, residuals: Floats) -> Floats:
    """Return the sum of squares between seeds, and the part of it that documents alone would cause."""
    return np.array([scores.var() * len(scores), np.square(residuals).mean(axis=1).sum()])


def mean_over_cells(cells: Sequence[ResampledScores]) -> ResampledScores:
    """Average each seed's scores over the cells. Those that are not fixed must all have the same seeds."""
    scores = np.mean(np.broadcast_arrays(*(cell.scores for cell in cells)), axis=0)
    shifts = np.mean(np.broadcast_arrays(*(cell.shifts for cell in cells)), axis=0)
    seeds = next((cell for cell in cells if not cell.is_fixed), cells[0]).seeds
    return ResampledScores(seeds, scores, shifts, min(cell.documents for cell in cells))


def mean_over_shared_seeds(cells: Sequence[ResampledScores]) -> ResampledScores | None:
    """Average over the cells, with the seeds that all of them have. Return None if there is no such seed."""
    varying = [cell for cell in cells if not cell.is_fixed] or cells
    seeds = list(set.intersection(*(set(cell.seeds) for cell in varying))) if cells else []
    if not seeds:
        return None
    return mean_over_cells(
        [c if c.is_fixed or len(c) == len(seeds) else c[np.isin(c.seeds, seeds)] for c in cells]
    )
