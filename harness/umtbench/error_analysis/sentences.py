"""The lines on which two systems differ most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from umtbench.stats.bootstrap import ROUNDING, Floats

_SHOWN = 5
_MIN_WORDS = 6  # One word decides the score of a shorter line.


class DifferingLine(NamedTuple):
    position: int
    seeds: tuple[int, int]
    """For each system, the index of the seed whose score on this line is nearest its mean."""


def differing_lines(
    scores: Sequence[Floats], lengths: Floats
) -> tuple[list[DifferingLine], list[DifferingLine]]:
    """`scores` has an array of shape (seeds, lines) for each system, in which higher is better.

    Return the lines on which the first leads most in the mean over seeds, and those on which the second does.
    """
    leads = scores[0].mean(axis=0) - scores[1].mean(axis=0)
    first, second = (np.abs(side - side.mean(axis=0)).argmin(axis=0).tolist() for side in scores)

    def largest(sign: int) -> list[DifferingLine]:
        order = np.lexsort((-sign * leads, lengths < _MIN_WORDS))
        lines = order[sign * leads[order] > ROUNDING][:_SHOWN].tolist()
        return [DifferingLine(line, (first[line], second[line])) for line in lines]

    return largest(1), largest(-1)
