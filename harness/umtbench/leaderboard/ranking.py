"""Ranks within a track."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from umtbench.leaderboard.checking import CheckedSubmission
from umtbench.leaderboard.submission import SEEDS
from umtbench.stats.estimates import Difference, Estimate, pooled
from umtbench.stats.noise import Runs


@dataclass(frozen=True, eq=False)
class Standing:
    entrant: CheckedSubmission

    @property
    def jobs(self) -> int:
        return sum(len(cell.seeds.outputs) for cell in self.entrant.cells.values())

    @property
    def jobs_wanted(self) -> int:
        return len(self.entrant.wanted) * len(SEEDS)

    @property
    def complete(self) -> bool:
        return self.jobs == self.jobs_wanted

    @cached_property
    def bleu(self) -> Runs:
        """Only a complete run has it."""
        return pooled([cell.runs("BLEU") for cell in self.entrant.cells.values()])

    def mean(self, metric: str) -> Estimate:
        return Estimate.of(pooled([cell.runs(metric) for cell in self.entrant.cells.values()]))

    @property
    def worst(self) -> tuple[float, str]:
        return min((float(cell.seeds.bleu.bleu.mean()), name) for name, cell in self.entrant.cells.items())

    @property
    def collapses(self) -> int:
        return sum(cell.collapses for cell in self.entrant.cells.values())


def ranked(standings: Sequence[Standing]) -> list[tuple[int | None, Standing]]:
    """The complete ones by mean BLEU, and then the others with no rank."""
    complete = sorted((s for s in standings if s.complete), key=lambda s: -s.bleu.bleu.mean())
    ranks = shared_ranks([standing.bleu for standing in complete])
    return [*zip(ranks, complete, strict=True), *((None, s) for s in standings if not s.complete)]


def shared_ranks(runs: Sequence[Runs]) -> list[int]:
    """For runs in falling order. Each takes the rank above it, unless one that holds that rank beats it.

    Ties do not chain. If they did, one erratic entry would give the whole board one rank.
    """
    ranks, start = [], 0
    for place, own in enumerate(runs):
        if any(Difference.between(above, own).significant for above in runs[start:place]):
            start = place
        ranks.append(start + 1)
    return ranks
