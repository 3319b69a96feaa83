"""A system's gain over the floor, and the share of the gap from floor to ceiling that it closes.

All the scores of one call must be resampled on the same test, so that they share their draws.
"""

from dataclasses import replace
from typing import NamedTuple

from scipy.optimize import brentq

from umtbench.stats.bootstrap import ROUNDING, ResampledScores
from umtbench.stats.significance import Estimate, ScoreDifference, estimate_mean

_DOUBLINGS = 40


class Interval(NamedTuple):
    """An unrounded value with the ends of its 95% interval."""

    value: float
    low: float
    high: float


def difference(first: ResampledScores, second: ResampledScores) -> Interval:
    """One mean score minus another, such as the gain over the floor."""
    value, margin = _difference(first, second)
    return Interval(value, value - margin, value + margin)


def share_of_gap(
    system: ResampledScores, floor: ResampledScores, ceiling: ResampledScores
) -> Interval | None:
    """Return (system - floor) / (ceiling - floor), or None if the ceiling is not clearly above the floor.

    The interval holds each share s for which system - floor - s * (ceiling - floor) may be 0 (Fieller 1954).
    """
    gap = difference(ceiling, floor)
    if gap.low <= ROUNDING:
        return None
    share = (system.mean - floor.mean) / gap.value

    def excess(candidate: float) -> float:
        """Positive if the figures rule out this share."""
        level = replace(
            ceiling,
            scores=floor.scores + candidate * (ceiling.scores - floor.scores),
            shifts=floor.shifts + candidate * (ceiling.shifts - floor.shifts),
        )
        value, margin = _difference(system, level)
        return abs(value) - margin

    def end(direction: int) -> float:
        if excess(share) >= -ROUNDING:
            return share
        for step in (direction * 2.0**power / 16 for power in range(_DOUBLINGS)):
            if excess(share + step) > 0:
                return float(brentq(excess, share, share + step, xtol=1e-6))
        return direction * float("inf")

    return Interval(share, end(-1), end(1))


def _difference(first: ResampledScores, second: ResampledScores) -> Estimate:
    """A side with one run, such as the floor, has no seed noise. It does not take that of the other side."""
    if 1 < len(first) != len(second) > 1:
        between = ScoreDifference.between(first, second)
        return Estimate(between.size, between.margin)
    scores, shifts = first.scores - second.scores, first.shifts - second.shifts
    return estimate_mean(replace(max(first, second, key=len), scores=scores, shifts=shifts))
