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
        document_sizes = sum_by_document(sizes[None].astype(float), self.documents)
        with np.errstate(invalid="ignore", divide="ignore"):
            scores = score(statistics.sum(axis=1))
            samples = score(resample_sums(by_document).reshape(count, SAMPLES, figures, columns))
        is_drawn = resample_sums(document_sizes)[0] > 0
        order = np.random.default_rng(int(self.test, 16)).permutation(SAMPLES)
        results: list[ResampledScores | None] = []
        for figure, documents in enumerate(np.count_nonzero(document_sizes[0], axis=0).tolist()):
            values = samples[:, :, figure]
            usable = is_drawn[:, figure] & np.isfinite(values).all(axis=0)
            if usable.any() and np.isfinite(scores[:, figure]).all():
                shifts = np.where(usable, values - values[:, usable].mean(axis=1, keepdims=True), 0)
                results.append(
                    ResampledScores(np.array(seeds), scores[:, figure], shifts[:, order], documents)
                )
            else:
                results.append(None)
        return results


def percentage(sums: Floats) -> Floats:
    """The first column as a percentage of the second."""
    return 100 * sums[..., 0] / sums[..., 1]
