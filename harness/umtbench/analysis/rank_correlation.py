"""Spearman's rank correlation, with its 95% interval."""

import math
from collections.abc import Sequence

import pandas as pd
from scipy.special import ndtri

from umtbench.analysis.gap import Interval
from umtbench.stats.significance import ALPHA


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> Interval | None:
    """Return None if either list is constant. The lists need at least four values."""
    ranks, size = pd.DataFrame({"first": first, "second": second}).rank(), len(first)
    if (ranks.nunique() < 2).any():
        return None
    rho = float(ranks["first"].corr(ranks["second"]))
    # Fisher's z is infinite at 1. Use the value halfway to the next one that ranks can give.
    highest = 1 - 6 / (size**3 - size)
    z = math.atanh(max(-highest, min(highest, rho)))
    margin = ndtri(1 - ALPHA / 2) * math.sqrt((1 + rho**2 / 2) / (size - 3))  # Bonett and Wright (2000)
    return Interval(rho, min(rho, math.tanh(z - margin)), max(rho, math.tanh(z + margin)))
