"""The interface of a metric. Each metric is a module of this package, and is listed in `registry`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from umtbench.stats.bootstrap import Floats

References = Sequence[Sequence[str]]
"""One list of lines for each reference translation."""
Source = Sequence[str] | None
"""The lines that were translated, if they are known."""


class Scoring(NamedTuple):
    """The options with which a suite's outputs are scored."""

    tokenize: str | None = None
    lowercase: bool = False
    normalize: bool = True
    """Whether lines are normalised first. If not, `lowercase` is sacreBLEU's, which knows no Turkish."""
    language: str | None = None
    """The target language, if it is known."""


class Measurement(NamedTuple):
    statistics: Floats
    """Shape (sentences, columns). The row of a sentence that cannot be measured is NaN."""
    signature: str
    why_left_out: str | None = None
    """The reason for any rows of NaN. The output then has no score."""


class Metric(ABC):
    """A score that is a function of sums over sentences, so that it can be resampled.

    For a mean of sentence scores, the statistics of a sentence are its score and the number 1.
    """

    name: str
    """The key in stored results."""
    title: str
    """The heading in tables."""
    decimals = 1
    """The number of decimals that the report shows."""
    higher_is_better = True
    is_slow = False
    """If true, a run measures only the last stage on the headline test."""

    @abstractmethod
    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement: ...

    @abstractmethod
    def score(self, sums: Floats) -> Floats:
        """Score many sums of statistics at once: shape (..., columns) gives shape (...)."""

    def corpus_score(self, statistics: Floats) -> float:
        """Score a whole output. Override this to match another implementation to the last digit."""
        return float(self.score(statistics.sum(axis=0, dtype=float)))

    @property
    def sign(self) -> int:
        """A score times this is higher if it is better."""
        return 1 if self.higher_is_better else -1

    def show(self, score: float, min_decimals: int = 0) -> str:
        return f"{score:z.{max(min_decimals, self.decimals)}f}"


def blanks_as_missing(references: References) -> tuple[Sequence[str], ...]:
    """Replace a blank reference by None, unless all the references of its sentence are blank.

    sacreBLEU would treat the blank as a translation of no words, and give short output no brevity penalty.
    """
    by_sentence = [
        [line if line.strip() or not "".join(lines).strip() else None for line in lines]
        for lines in zip(*references, strict=True)
    ]
    return tuple(zip(*by_sentence, strict=True))
