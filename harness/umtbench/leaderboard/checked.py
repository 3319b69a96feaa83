"""The board's own scores of a submission."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from umtbench.leaderboard.submission import SEEDS, Submission, describe_origin
from umtbench.results.rows import is_below_floor
from umtbench.scoring import Scores
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells
from umtbench.stats.significance import Estimate, estimate_mean
from umtbench.suite.protocol import CellOutline, runs_cell


@dataclass(frozen=True)
class BoardSuite:
    """What a ranking needs to know about one tier of a suite."""

    cells: list[CellOutline]
    baselines: tuple[str, ...]

    def cells_for(self, submission: Submission) -> list[str]:
        """The ids of all the cells that this kind of system runs."""
        return [cell.id for cell in self.cells if runs_cell(submission.system.supervision, cell.condition)]


@dataclass(frozen=True)
class CheckedCell:
    test: str
    floor: Scores
    floor_bleu: ResampledScores
    by_metric: dict[Metric, ResampledScores]
    """A failed job has a BLEU and a chrF of 0. If a job failed, the cell has no other metric."""
    failures: dict[int, str]
    bli_scores: list[float]
    teachable: float | None
    warnings: list[str]
    """The warnings about the cell's text."""

    @property
    def bleu(self) -> ResampledScores:
        return self.by_metric[BLEU]

    @property
    def at_floor(self) -> NDArray[np.bool_]:
        """For each seed, whether its job failed or did no better than copying the source."""
        return np.array([is_below_floor(bleu, self.floor.bleu) for bleu in self.bleu.scores])

    def without_floor_noise(self, metric: Metric) -> ResampledScores:
        """Keep the mean of all the seeds, but only the variance of the seeds that are above the floor.

        Otherwise one bad seed would widen the interval until the system tied with every better one.
        """
        runs, working = self.by_metric[metric], ~self.at_floor
        seeds, kept = len(runs), int(working.sum())
        if kept in (0, seeds):
            return runs
        # With this scale, the mean of all the seeds gets exactly the variance that the working seeds cause.
        scale = kept / seeds * (seeds * (seeds - 1) / max(1, kept * (kept - 1))) ** 0.5
        deviations = np.where(working, runs.scores - runs[working].mean, 0)
        shifts = np.broadcast_to(runs.shifts.mean(axis=0), runs.shifts.shape)
        return replace(runs, scores=runs.mean + scale * deviations, shifts=shifts)

    def estimate(self, metric: Metric) -> Estimate | None:
        return estimate_mean(self.without_floor_noise(metric)) if metric in self.by_metric else None


@dataclass(frozen=True)
class CheckedSubmission:
    name: str
    submission: Submission
    by_keeper: bool
    suite: BoardSuite
    cells: dict[str, CheckedCell]
    flags: list[str]

    @property
    def expected_cells(self) -> list[str]:
        return self.suite.cells_for(self.submission)

    @property
    def is_complete(self) -> bool:
        return self.jobs == self.expected_jobs

    @property
    def is_baseline(self) -> bool:
        return self.submission.system.name in self.suite.baselines and not self.submission.system.label

    @property
    def jobs(self) -> int:
        return sum(cell.seeds for cell in self.submission.cells.values())

    @property
    def runs(self) -> int:
        """There are fewer than `jobs` if some cells do not depend on the seed."""
        return sum(len(cell.bleu) for cell in self.cells.values())

    @property
    def expected_jobs(self) -> int:
        return len(self.expected_cells) * len(SEEDS)

    @property
    def origin(self) -> str:
        return describe_origin(self.submission, by_keeper=self.by_keeper)

    def overall(self, metric: Metric) -> ResampledScores:
        """Return each seed's mean over the cells. The submission must be complete."""
        return mean_over_cells([cell.without_floor_noise(metric) for cell in self.cells.values()])
