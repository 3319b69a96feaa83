"""Which cells lost BLEU or collapse more often, with one budget of false alarms for them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

from umtbench.scoring.statistics import Floats
from umtbench.stats.noise import ROUNDING, Runs, ScoreDifference

ALPHA = 0.05
_SEEDS_FOR_A_FLIP = 3

Finding = Literal["ok", "unclear", "loss", "collapse"]


@dataclass(frozen=True)
class CellComparison:
    """Both sides' runs on one cell."""

    baseline: Runs
    candidate: Runs

    @cached_property
    def loss(self) -> ScoreDifference:
        return ScoreDifference.between(self.baseline, self.candidate)

    @cached_property
    def working(self) -> "CellComparison | None":
        """Without the collapsed seeds, if there are some and enough others."""
        if not self.mixed:
            return None
        baseline, candidate = (runs[~runs.collapsed] for runs in (self.baseline, self.candidate))
        enough = len(baseline) and len(candidate) and len(baseline) + len(candidate) > 2
        return CellComparison(baseline, candidate) if enough else None

    @property
    def tested(self) -> "CellComparison":
        """The seeds whose BLEU is tested. Among all, one collapse is noise enough to hide any loss."""
        return self.working or self

    @cached_property
    def mixed(self) -> bool:
        """Whether some runs collapsed and others did not."""
        collapsed = np.concatenate([self.baseline.collapsed, self.candidate.collapsed])
        return bool(collapsed.any() and not collapsed.all())

    @property
    def flipped(self) -> bool:
        """From no collapse to nothing else.

        With three seeds a side, Fisher's p is then exactly 0.05, which no correction would let stand. Yet
        chance flips a cell at most once in 64 times, and only if it is unstable.
        """
        enough = min(len(self.baseline), len(self.candidate)) >= _SEEDS_FOR_A_FLIP
        return bool(enough and self.candidate.collapsed.all() and not self.baseline.collapsed.any())

    @property
    def p_collapse(self) -> float:
        before, after = self.baseline.collapsed, self.candidate.collapsed
        return _fisher(int(before.sum()), len(before), int(after.sum()), len(after))


@dataclass(frozen=True)
class Judgement:
    outcome: Finding
    p_value: float
    """Of the loss of BLEU, corrected so that it can be set against ALPHA."""


def judge(cells: Sequence[CellComparison], margin: float) -> list[Judgement]:
    if not cells:
        return []
    # Where collapse rates are tested too, each kind of test gets half of ALPHA.
    mixed = np.array([cell.mixed for cell in cells])
    kinds = 2 if mixed.any() else 1
    p_losses = np.minimum(1, kinds * _p_losses([cell.tested for cell in cells]))
    p_collapses = np.ones(len(cells))
    if mixed.any():
        p_collapses[mixed] = kinds * false_discovery_control([c.p_collapse for c in cells if c.mixed])

    def finding(cell: CellComparison, p_loss: float, p_collapse: float) -> Finding:
        if cell.flipped or p_collapse <= ALPHA + ROUNDING:
            return "collapse"
        if p_loss <= ALPHA and cell.tested.loss.size > margin + ROUNDING:
            return "loss"
        return "unclear" if max(cell.loss.size, cell.tested.loss.size) > margin + ROUNDING else "ok"

    return [
        Judgement(finding(cell, p_loss, p_collapse), float(p_loss))
        for cell, p_loss, p_collapse in zip(cells, p_losses, p_collapses, strict=True)
    ]


def _p_losses(cells: Sequence[CellComparison]) -> Floats:
    """One-sided p-values, corrected for the number of cells by Benjamini and Hochberg's rule.

    Three seeds can seldom reach a twelfth of ALPHA, however large the loss. So half of ALPHA goes to the
    cells whose runs lie furthest apart, both sides taken as one group. That spread does not tell which side
    is ahead, so with no true loss it is independent of Student's t, and the weights cost no false alarms.
    It is not independent of the sentences' noise, so that test must also pass, at an equal share.
    """
    spread = np.array([np.concatenate([c.baseline.bleu, c.candidate.bleu]).var() for c in cells]) + ROUNDING
    weights = (1 + spread**2 / np.mean(spread**2)) / 2
    p_values = [max(c.loss.p / weight, c.loss.p_sentences) for c, weight in zip(cells, weights, strict=True)]
    return np.asarray(false_discovery_control(np.minimum(1, p_values)))


@cache
def _fisher(before: int, baseline_seeds: int, after: int, candidate_seeds: int) -> float:
    """Fisher's exact test, one-sided, for a rise from `before` collapses to `after`."""
    return float(hypergeom.sf(after - 1, baseline_seeds + candidate_seeds, before + after, candidate_seeds))
