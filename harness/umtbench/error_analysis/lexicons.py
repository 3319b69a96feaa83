"""A lexicon's answers on a dictionary, and its accuracy by how often training had each word."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from umtbench.error_analysis.figures import Figure, bucket_names
from umtbench.scoring.lexicon import RIGHT
from umtbench.stats.breakdown import Resampler

_LIMITS = (1, 10, 100, 1000)
FREQUENCIES = ["Unseen", *bucket_names(_LIMITS)[1:]]
ALL = "All words"


class Answers(NamedTuple):
    system: str
    stage: str
    seed: int
    words: list[str]
    marks: list[int]
    """As `mark_answers` gives them."""


@dataclass
class CellLexicons:
    id: str
    """A hash of the dictionary."""
    cell: str
    languages: tuple[str, str]
    dictionary: dict[str, list[str]]
    is_extracted: bool
    counts: list[int]
    """How often the source side of the training text has each word."""
    answers: list[Answers]
    accuracy: dict[tuple[str, str], dict[str, Figure]] = field(init=False)
    """By system and stage, and then by frequency. The bootstrap draws words."""

    def __post_init__(self) -> None:
        self.accuracy = self._accuracy()

    @property
    def buckets(self) -> list[int]:
        """Each word's index in FREQUENCIES."""
        return list(np.searchsorted(_LIMITS, self.counts, "right").tolist())

    def _accuracy(self) -> dict[tuple[str, str], dict[str, Figure]]:
        sizes = np.column_stack([np.eye(len(FREQUENCIES))[self.buckets], np.ones(len(self.counts))])
        stages: dict[tuple[str, str], list[Answers]] = {}
        for answers in self.answers:
            stages.setdefault((answers.system, answers.stage), []).append(answers)

        def figures(seeds: Sequence[Answers]) -> dict[str, Figure]:
            right = (np.array([one.marks for one in seeds]) == RIGHT)[:, :, None] * sizes
            found = Resampler(self.id, None).percentages([one.seed for one in seeds], right, sizes)
            named = zip([*FREQUENCIES, ALL], found, sizes.sum(axis=0), strict=True)
            return {name: Figure(scores, int(size)) for name, scores, size in named if scores}

        return {stage: figures(seeds) for stage, seeds in stages.items()}
