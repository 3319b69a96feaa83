"""Which cells got worse or collapse more often, with one limit on false alarms for all cells together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom, false_discovery_control, hypergeom

from umtbench.results.rows import is_below_floor
from umtbench.stats.bootstrap import ROUNDING, Floats, ResampledScores
from umtbench.stats.significance import ScoreDifference, is_significant

LARGE_LOSS = 3.0

# The parts of ALPHA. A collapse of three seeds out of three has p = 1/64, and must fit into its part.
# The tests of a loss are approximate, so they get less than the rest. benchmarks/ checks the sum.
_COLLAPSE_SHARE = 0.35
_LOSS_SHARE, _LOSS_SHARE_IF_UNSTABLE = 0.6, 0.5
_COLLAPSE_RATES = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class CellComparison:
    """Both sides' BLEU on one cell. A seed has collapsed if its BLEU is at the floor or below."""

    baseline: ResampledScores
    candidate: ResampledScores
    floor: float
    headline: tuple[ResampledScores, ResampledScores] | None = None
    """Both sides' scores of another metric, signed so that higher is better. A loss is tested on these."""

    @property
    def sides(self) -> tuple[ResampledScores, ResampledScores]:
        return self.headline or (self.baseline, self.candidate)

    @cached_property
    def loss(self) -> ScoreDifference:
        return ScoreDifference.between(*self.sides)

    @cached_property
    def collapses(self) -> tuple[int, int]:
        """The number of collapsed seeds in the baseline, and in the candidate."""
        before, after = (int(np.sum(~self._is_working(side))) for side in (self.baseline, self.candidate))
        return before, after

    def _is_working(self, side: ResampledScores) -> NDArray[np.bool_]:
        return np.array([not is_below_floor(bleu, self.floor) for bleu in side.scores])

    @property
    def is_unstable(self) -> bool:
        """True if some seeds collapsed and others did not.

        A side that does not depend on the seed has no rate of collapse. Its score is compared with the mean
        of all the other side's seeds.
        """
        if self.baseline.is_fixed or self.candidate.is_fixed:
            return False
        return 0 < sum(self.collapses) < len(self.baseline) + len(self.candidate)

    @cached_property
    def tested(self) -> "CellComparison | None":
        """The seeds whose scores are compared, or None if too few work.

        A collapse is left to its own test. Among all seeds, one would hide any loss, and several on one side
        would look like a certain loss.
        """
        if not self.is_unstable or len(self.baseline) == len(self.candidate) == 1:
            return self
        before, after = self._is_working(self.baseline), self._is_working(self.candidate)
        if not (before.any() and after.any() and before.sum() + after.sum() > 2):
            return None
        headline = self.headline and (self.headline[0][before], self.headline[1][after])
        return CellComparison(self.baseline[before], self.candidate[after], self.floor, headline)

    @cached_property
    def p_values(self) -> tuple[float, float]:
        """The one-sided p-values of a loss: from documents and seeds, and from documents alone."""
        return self.loss.p_one_sided, self.loss.p_documents

    @property
    def p_collapse(self) -> float:
        return _boschloo(*self.collapses, len(self.baseline), len(self.candidate))


class Judgement(NamedTuple):
    outcome: Literal["ok", "unclear", "large-unclear", "loss", "collapse"]
    p_value: float
    """The p-value of the loss, corrected so that it can be compared with ALPHA."""


def judge(
    cells: Sequence[CellComparison], margin: float, error_shares: Sequence[float] = ()
) -> list[Judgement]:
    """`error_shares` gives the part of the allowed false alarms that this look at each cell may use."""
    shares = np.array(error_shares or [1] * len(cells), float)
    p_losses, p_collapses = np.ones(len(cells)), np.ones(len(cells))
    unstable = [index for index, cell in enumerate(cells) if cell.is_unstable]
    if tested := {index: cell.tested for index, cell in enumerate(cells) if cell.tested}:
        share = _LOSS_SHARE_IF_UNSTABLE if unstable else _LOSS_SHARE
        p_losses[list(tested)] = np.minimum(1, _p_losses(list(tested.values()), shares[list(tested)]) / share)
    if unstable:
        p_values = np.array([cells[index].p_collapse for index in unstable])
        p_collapses[unstable] = _corrected(p_values, shares[unstable]) / _COLLAPSE_SHARE

    def judge_cell(cell: CellComparison, p_loss: float, p_collapse: float) -> Judgement:
        tested_loss = (cell.tested or cell).loss.size
        if is_significant(p_collapse):
            return Judgement("collapse", p_loss)
        if is_significant(p_loss) and tested_loss > margin + ROUNDING:
            return Judgement("loss", p_loss)
        if max(cell.loss.size, tested_loss) <= margin + ROUNDING:
            return Judgement("ok", p_loss)
        # Another metric may have any scale, so BLEU says what is large.
        lost_bleu = max(one.baseline.mean - one.candidate.mean for one in (cell, cell.tested or cell))
        return Judgement("unclear" if lost_bleu <= LARGE_LOSS + ROUNDING else "large-unclear", p_loss)

    return list(map(judge_cell, cells, p_losses.tolist(), p_collapses.tolist()))


def _p_losses(cells: Sequence[CellComparison], shares: Floats) -> Floats:
    """Return one-sided p-values, corrected for the number of cells by Benjamini and Hochberg's rule.

    Three seeds can seldom reach a twelfth of ALPHA, however large the loss. So half of ALPHA goes to the
    cells whose runs lie furthest apart, both sides taken as one group. That spread does not tell which side
    is ahead, so with no true loss it is independent of Student's t, and the weights add no false alarms.
    It is not independent of the documents' noise, so that test must also pass, with equal weights.
    """
    spread = np.array([np.hstack([side.scores for side in c.sides]).var() for c in cells]) + ROUNDING
    weights = (1 + spread**2 / np.mean(spread**2)) / 2
    overall, from_documents = np.array([cell.p_values for cell in cells]).T
    return _corrected(np.where(overall < 1, np.maximum(overall / weights, from_documents), 1), shares)


def _corrected(p_values: Floats, shares: Floats) -> Floats:
    """Correct p-values for each cell's number of looks, and then for the number of cells."""
    by_look = np.divide(p_values, shares, out=np.ones(len(shares)), where=p_values < shares)
    return np.asarray(false_discovery_control(by_look))


@cache
def _boschloo(before: int, after: int, baseline_seeds: int, candidate_seeds: int) -> float:
    """Boschloo's exact test, one-sided, for a rise from `before` collapses to `after`.

    It is the highest chance, over all collapse rates, of a Fisher's p as low as the one observed. SciPy's
    version searches for that rate, which takes too long for the simulations.
    """
    old, new = np.arange(baseline_seeds + 1)[:, None], np.arange(candidate_seeds + 1)
    fisher = np.asarray(hypergeom.sf(new - 1, baseline_seeds + candidate_seeds, old + new, candidate_seeds))
    is_as_low = fisher <= fisher[before, after] * (1 + ROUNDING)
    of_old = binom.pmf(old, baseline_seeds, _COLLAPSE_RATES)
    of_new = binom.pmf(new[:, None], candidate_seeds, _COLLAPSE_RATES)
    return float(min(1, ((is_as_low @ of_new) * of_old).sum(axis=0).max()))
