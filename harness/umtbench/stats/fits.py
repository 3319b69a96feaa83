"""Least squares on the logarithms of sizes, with intervals that allow for unequal noise."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from umtbench.stats.bootstrap import ROUNDING, Floats
from umtbench.stats.significance import ALPHA, Estimate

SPLITS = 1000
HELD_OUT = 0.2
_MAX_DOUBLINGS = 60


@dataclass(frozen=True)
class Fit:
    """score = a + b1 x1 + b2 x2 + ..."""

    coefficients: Floats
    covariance: Floats
    """The HC3 estimate (MacKinnon and White 1985), since small subsets vary far more than large ones."""
    degrees_of_freedom: int
    r_squared: float

    @classmethod
    def of(cls, predictors: ArrayLike, scores: ArrayLike) -> Self | None:
        """`predictors` has shape (runs, k). Return None if a single run determines a coefficient."""
        design, y = _design_matrix(predictors), np.asarray(scores, dtype=float)
        solver = np.linalg.pinv(design)
        leverage = np.einsum("ij,ji->i", design, solver)
        if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-6:
            return None
        coefficients = solver @ y
        residuals = y - design @ coefficients
        weighted = solver * (residuals / (1 - leverage))
        r_squared = 1 - residuals.var() / y.var() if y.var() > ROUNDING else 1
        return cls(coefficients, weighted @ weighted.T, len(y) - design.shape[1], float(r_squared))

    @property
    def _critical_t(self) -> float:
        return float(stdtrit(self.degrees_of_freedom, 1 - ALPHA / 2))

    def slope(self, index: int = 1) -> Estimate:
        return Estimate(float(self.coefficients[index]), self._critical_t * self._standard_error(index))

    def _standard_error(self, index: int) -> float:
        return float(self.covariance[index, index] ** 0.5)

    def p_value(self, index: int) -> float:
        t = abs(self.coefficients[index]) / (self._standard_error(index) + ROUNDING)
        return float(2 * stdtr(self.degrees_of_freedom, -t))

    def solve_for(self, target: float) -> tuple[float, float, float] | None:
        """Return the x that gives `target`, with Fieller's 95% interval, if the slope is clearly positive."""
        slope = self.slope()
        if slope.value <= slope.margin + ROUNDING:
            return None
        # All x with (a + b x - target)^2 <= t^2 Var(a + b x).
        line = self.coefficients - [target, 0]
        form = np.outer(line, line) - self._critical_t**2 * self.covariance
        low, high = np.sort(np.roots([form[1, 1], 2 * form[0, 1], form[0, 0]]).real)
        best = -line[0] / line[1]
        return (float(best), float(low), float(high)) if high < _MAX_DOUBLINGS else None


def _design_matrix(predictors: ArrayLike) -> Floats:
    columns = np.asarray(predictors, dtype=float)
    return np.column_stack([np.ones(len(columns)), columns])


def curvature(doublings: ArrayLike, scores: ArrayLike) -> tuple[float, float] | None:
    """Return the coefficient of a squared term and its p-value, or None with fewer than four sizes."""
    x = np.asarray(doublings, dtype=float)
    x = x - x.mean()
    fit = Fit.of(np.column_stack([x, x**2]), scores) if len(set(x)) > 3 else None
    return (float(fit.coefficients[2]), fit.p_value(2)) if fit else None


def difference_of_means(before: ArrayLike, after: ArrayLike) -> tuple[float, float | None]:
    """Return the difference of two means, and half of Welch's 95% interval if both sides have repeats."""
    from scipy.stats import ttest_ind  # It is slow to import.

    old, new = np.asarray(before, dtype=float), np.asarray(after, dtype=float)
    change = float(new.mean() - old.mean())
    if min(len(old), len(new)) < 2:
        return change, None
    # SciPy warns if all the repeats of a side are equal, which is usual for a deterministic system.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        interval = ttest_ind(new, old, equal_var=False).confidence_interval(1 - ALPHA)
    return change, float(np.nan_to_num(interval.high - change))


def prediction_errors(predictors: ArrayLike, scores: ArrayLike) -> Floats:
    """Return the mean absolute error on the held-out runs, for each of SPLITS random splits."""
    design, y = _design_matrix(predictors), np.asarray(scores, dtype=float)
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(y)), (SPLITS, 1)), axis=1)
    unseen, seen = np.split(orders, [max(1, round(HELD_OUT * len(y)))], axis=1)
    coefficients = np.linalg.pinv(design[seen]) @ y[seen][:, :, None]
    return np.asarray(np.abs((design[unseen] @ coefficients)[:, :, 0] - y[unseen]).mean(axis=1))
