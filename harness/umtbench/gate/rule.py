"""Which cells lost BLEU or collapse more often, with one limit on false alarms for all cells together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.stats import false_discovery_control, fisher_exact

from umtbench.results.rows import is_below_floor
from umtbench.stats.bootstrap import ROUNDING, Floats, ResampledScores
from umtbench.stats.significance import ScoreDifference, is_significant

_MIN_SEEDS_FOR_TOTAL_COLLAPSE = 3


@dataclass(frozen=True)
class CellComparison:
    """Both sides' BLEU on one cell. A seed has collapsed if its BLEU is below the floor."""

    baseline: ResampledScores
    candidate: ResampledScores
    floor: float

    @cached_property
    def loss(self) -> ScoreDifference:
        return ScoreDifference.between(self.baseline, self.candidate)

    @cached_property
    def collapses(self) -> tuple[int, int]:
        """The number of collapsed seeds in the baseline, and in the candidate."""
        before, after = (len(side) - len(self._working(side)) for side in (self.baseline, self.candidate))
        return before, after

    def _working(self, side: ResampledScores) -> ResampledScores:
        return side[np.array([not is_below_floor(bleu, self.floor) for bleu in side.scores])]

    @property
    def is_unstable(self) -> bool:
        """True if some seeds collapsed and others did not."""
        return 0 < sum(self.collapses) < len(self.baseline) + len(self.candidate)

    @cached_property
    def tested(self) -> "CellComparison":
        """The working seeds alone, if there are enough. Among all seeds, one collapse hides any loss."""
        baseline, candidate = self._working(self.baseline), self._working(self.candidate)
        if self.is_unstable and baseline and candidate and len(baseline) + len(candidate) > 2:
            return CellComparison(baseline, candidate, self.floor)
        return self

    @property
    def is_total_collapse(self) -> bool:
        """True if no baseline seed collapsed and every candidate seed did.

        With three seeds a side, Fisher's p is then exactly 0.05, which is not significant after a correction.
        Yet chance causes this at most once in 64 times, and only in an unstable cell.
        """
        has_enough_seeds = min(len(self.baseline), len(self.candidate)) >= _MIN_SEEDS_FOR_TOTAL_COLLAPSE
        return has_enough_seeds and self.collapses == (0, len(self.candidate))

    @property
    def p_collapse(self) -> float:
        return _fisher(*self.collapses, len(self.baseline), len(self.candidate))


class Judgement(NamedTuple):
    outcome: Literal["ok", "unclear", "loss", "collapse"]
    p_value: float
    """The p-value of the loss of BLEU, corrected so that it can be compared with ALPHA."""


def judge(cells: Sequence[CellComparison], margin: float) -> list[Judgement]:
    if not cells:
        return []
    p_losses, p_collapses = _p_losses([cell.tested for cell in cells]), np.ones(len(cells))
    if unstable := [index for index, cell in enumerate(cells) if cell.is_unstable]:
        # Collapse rates are tested too, so each kind of test gets half of ALPHA.
        p_losses = np.minimum(1, 2 * p_losses)
        p_collapses[unstable] = 2 * false_discovery_control([cells[index].p_collapse for index in unstable])

    def judge_cell(cell: CellComparison, p_loss: float, p_collapse: float) -> Judgement:
        if cell.is_total_collapse or is_significant(p_collapse):
            return Judgement("collapse", p_loss)
        if is_significant(p_loss) and cell.tested.loss.size > margin + ROUNDING:
            return Judgement("loss", p_loss)
        is_over_margin = max(cell.loss.size, cell.tested.loss.size) > margin + ROUNDING
        return Judgement("unclear" if is_over_margin else "ok", p_loss)

    return list(map(judge_cell, cells, p_losses.tolist(), p_collapses.tolist()))


def _p_losses(cells: Sequence[CellComparison]) -> Floats:
    """Return one-sided p-values, corrected for the number of cells by Benjamini and Hochberg's rule.

    Three seeds can seldom reach a twelfth of ALPHA, however large the loss. So half of ALPHA goes to the
    cells whose runs lie furthest apart, both sides taken as one group. That spread does not tell which side
    is ahead, so with no true loss it is independent of Student's t, and the weights add no false alarms.
    It is not independent of the sentences' noise, so that test must also pass, with equal weights.
    """
    spread = np.array([np.append(c.baseline.scores, c.candidate.scores).var() for c in cells]) + ROUNDING
    weights = (1 + spread**2 / np.mean(spread**2)) / 2
    weighted = np.array([cell.loss.p_one_sided for cell in cells]) / weights
    p_values = np.maximum(weighted, [cell.loss.p_documents for cell in cells])
    return np.asarray(false_discovery_control(np.minimum(1, p_values)))


@cache
def _fisher(before: int, after: int, baseline_seeds: int, candidate_seeds: int) -> float:
    """Fisher's exact test, one-sided, for a rise from `before` collapses to `after`."""
    table = np.array([[after, candidate_seeds - after], [before, baseline_seeds - before]])
    return float(fisher_exact(table, alternative="greater").pvalue)
