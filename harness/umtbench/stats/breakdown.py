"""The bootstrap of many figures at once, each of which may concern only some of a test's lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from umtbench.stats.bootstrap import SAMPLES, Floats, ResampledScores, resample_sums, sum_by_document

MIN_DOCUMENTS = 5
"""A figure from fewer documents gets no interval and no test, because resampling so few says little."""


@dataclass(frozen=True)
class Resampler:
    test: str
    """The hash of the test, as `ResampledScores.of` takes it."""
    documents: Sequence[str] | None

    def figures(
        self, seeds: Sequence[int], statistics: Floats, sizes: Floats, score: Callable[[Floats], Floats]
    ) -> list[ResampledScores | None]:
        """`statistics` has shape (seeds, lines, figures, columns), and `sizes` (lines, figures).

        A line whose size is 0 tells nothing about that figure. A figure with no other lines is None.
        """
        count, lines, figures, columns = statistics.shape
        by_document = sum_by_document(statistics.reshape(count, lines, -1), self.documents)
        with np.errstate(invalid="ignore", divide="ignore"):
            scores = score(statistics.sum(axis=1))
            samples = score(resample_sums(by_document).reshape(count, SAMPLES, figures, columns))
        return self._resampled(seeds, scores, samples, *self._sizes(sizes))

    def percentages(
        self, seeds: Sequence[int], counts: Floats, sizes: Floats
    ) -> list[ResampledScores | None]:
        """`figures`, for `counts` of shape (seeds, lines, figures) as percentages of `sizes`."""
        documents, drawn = self._sizes(sizes)
        with np.errstate(invalid="ignore", divide="ignore"):
            scores = 100 * counts.sum(axis=1) / sizes.sum(axis=0)
            samples = 100 * resample_sums(sum_by_document(counts, self.documents)) / drawn
        return self._resampled(seeds, scores, samples, documents, drawn)

    def _sizes(self, sizes: Floats) -> tuple[list[int], Floats]:
        """For each figure: the number of its documents, and its size in each sample."""
        by_document = sum_by_document(sizes[None].astype(float), self.documents)
        return np.count_nonzero(by_document[0], axis=0).tolist(), resample_sums(by_document)[0]

    def _resampled(
        self, seeds: Sequence[int], scores: Floats, samples: Floats, documents: list[int], drawn: Floats
    ) -> list[ResampledScores | None]:
        order = np.random.default_rng(int(self.test, 16)).permutation(SAMPLES)
        results: list[ResampledScores | None] = []
        for figure, count in enumerate(documents):
            values = samples[:, :, figure]
            usable = (drawn[:, figure] > 0) & np.isfinite(values).all(axis=0)
            if usable.any() and np.isfinite(scores[:, figure]).all():
                shifts = np.where(usable, values - values[:, usable].mean(axis=1, keepdims=True), 0)
                results.append(ResampledScores(np.array(seeds), scores[:, figure], shifts[:, order], count))
            else:
                results.append(None)
        return results


def percentage(sums: Floats) -> Floats:
    """The first column as a percentage of the second."""
    return 100 * sums[..., 0] / sums[..., 1]
