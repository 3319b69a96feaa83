"""The board's own scores of a submission, and the ranking of the submissions of one track."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from umtbench.leaderboard.submission import SEEDS, Submission
from umtbench.results.rows import is_below_floor
from umtbench.scoring import Scores
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells
from umtbench.stats.significance import Estimate, ScoreDifference, estimate_mean, is_significant


@dataclass(frozen=True)
class CheckedCell:
    floor: Scores
    by_metric: dict[Metric, ResampledScores]
    """A failed job has a BLEU and a chrF of 0. If a job failed, the cell has no other metric."""
    failures: dict[int, str]
    bli_scores: list[float]

    @property
    def bleu(self) -> ResampledScores:
        return self.by_metric[BLEU]

    @property
    def collapsed(self) -> NDArray[np.bool_]:
        """For each seed, whether its job failed or did no better than copying the source."""
        return np.array([is_below_floor(bleu, self.floor.bleu) for bleu in self.bleu.scores])

    def without_collapse_noise(self, metric: Metric) -> ResampledScores:
        """Keep the mean of all the seeds, but only the variance of the seeds that did not collapse.

        Otherwise a collapse would widen the interval until the system tied with every better one.
        """
        runs, working = self.by_metric[metric], ~self.collapsed
        seeds, kept = len(runs), int(working.sum())
        if kept in (0, seeds):
            return runs
        # With this scale, the mean of all the seeds gets exactly the variance that the working seeds cause.
        scale = kept / seeds * (seeds * (seeds - 1) / max(1, kept * (kept - 1))) ** 0.5
        deviations = np.where(working, runs.scores - runs[working].mean, 0)
        shifts = np.broadcast_to(runs.shifts.mean(axis=0), runs.shifts.shape)
        return replace(runs, scores=runs.mean + scale * deviations, shifts=shifts)

    def estimate(self, metric: Metric) -> Estimate | None:
        return estimate_mean(self.without_collapse_noise(metric)) if metric in self.by_metric else None


@dataclass(frozen=True)
class CheckedSubmission:
    name: str
    submission: Submission
    by_keeper: bool
    expected_cells: list[str]
    """The ids of all the suite's cells that this kind of system runs."""
    cells: dict[str, CheckedCell]
    flags: list[str]
    earlier_release: str | None
    """The release that prepared the training text, if the current release prepares different text."""

    @property
    def jobs(self) -> int:
        return sum(len(cell.bleu) for cell in self.cells.values())

    @property
    def expected_jobs(self) -> int:
        return len(self.expected_cells) * len(SEEDS)

    @property
    def origin(self) -> str:
        if not self.by_keeper:
            return "Self-reported"
        return f"Rerun by the keeper, {'in' if self.submission.system.image else 'without'} a container"

    def overall(self, metric: Metric) -> ResampledScores:
        """Return each seed's mean over the cells. The submission must be complete."""
        return mean_over_cells([cell.without_collapse_noise(metric) for cell in self.cells.values()])


Ranking = Sequence[tuple[int | None, CheckedSubmission]]


def rank_entries(entries: Sequence[CheckedSubmission]) -> Ranking:
    """Rank the complete entries by mean BLEU. The others follow with no rank."""
    complete = [entry for entry in entries if entry.jobs == entry.expected_jobs]
    complete.sort(key=lambda entry: -entry.overall(BLEU).mean)
    ranks = shared_ranks([entry.overall(BLEU) for entry in complete])
    incomplete = [(None, entry) for entry in entries if entry.jobs != entry.expected_jobs]
    return [*zip(ranks, complete, strict=True), *incomplete]


def shared_ranks(systems: Sequence[ResampledScores]) -> list[int]:
    """Each system, from the best down, shares the rank above it unless a system with that rank beats it.

    If a tie with one neighbour were enough, one very variable entry could give the whole board the same rank.
    """
    ranks, start = [], 0
    for place, system in enumerate(systems):
        differences = (ScoreDifference.between(above, system) for above in systems[start:place])
        if any(is_significant(difference.p_two_sided) for difference in differences):
            start = place
        ranks.append(start + 1)
    return ranks
