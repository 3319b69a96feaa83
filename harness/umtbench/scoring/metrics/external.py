"""A metric that a command computes, as its stored scores show it: the mean of a number for each line."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source
from umtbench.stats.bootstrap import ROUNDING, Floats


class MetricDescription(BaseModel, frozen=True):
    name: str
    title: str
    decimals: int
    higher_is_better: bool
    version: str
    """A hash of all that decides its scores. Scores of different versions are never compared."""
    origin: str
    """The bundled name, or the folder."""


class ExternalMetric(Metric):
    """Two columns: the line's score, and the number 1."""

    def __init__(self, description: MetricDescription) -> None:
        self.description = description
        self.name, self.title, self.decimals = description.name, description.title, description.decimals
        self.higher_is_better = description.higher_is_better

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ExternalMetric) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[str, str, bool]:
        return self.name, self.description.version, self.higher_is_better

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        raise InputError(
            f"an output has no stored score of {self.name}; add metrics={self.description.origin}"
        )

    def show(self, score: float, min_decimals: int = 0) -> str:
        """Its scale may not suit its decimals, and a score that is not 0 must not look like 0."""
        text = super().show(score, min_decimals)
        return f"{score:.2g}" if abs(score) > ROUNDING and not float(text) else text

    def score(self, sums: Floats) -> Floats:
        """The score of no lines is NaN."""
        return np.asarray(sums[..., 0] / np.where(sums[..., 1] > 0, sums[..., 1], np.nan))
