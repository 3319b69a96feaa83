"""Logistic regression with a ridge penalty, and the area under its ROC curve."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel
from scipy.special import expit

Features = Mapping[str, float]

_PENALTY = 1.0  # on the weights of standardised features
_NEWTON_STEPS = 25


class Term(BaseModel, frozen=True):
    weight: float
    mean: float
    deviation: float
    low: float
    high: float


class Logistic(BaseModel, frozen=True):
    intercept: float
    terms: dict[str, Term]

    @classmethod
    def fit(cls, rows: Sequence[Features], outcomes: Sequence[bool]) -> Self:
        values = np.array([list(row.values()) for row in rows])
        means, deviations = values.mean(axis=0), values.std(axis=0)
        x = np.column_stack([np.ones(len(rows)), (values - means) / deviations])
        penalty = np.diag([0] + [_PENALTY] * len(means))
        weights = np.zeros(x.shape[1])
        for _ in range(_NEWTON_STEPS):
            p = expit(x @ weights)
            gradient = x.T @ (p - outcomes) + penalty @ weights
            weights -= np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, gradient)
        terms = {
            name: Term(weight=weight, mean=mean, deviation=deviation, low=column.min(), high=column.max())
            for name, weight, mean, deviation, column in zip(
                rows[0], weights[1:], means, deviations, values.T, strict=True
            )
        }
        return cls(intercept=weights[0], terms=terms)

    def probability(self, row: Features) -> float:
        """Each feature is clipped to the range that the fit saw, so that no trend is extrapolated."""
        parts = (
            t.weight * (np.clip(row[name], t.low, t.high) - t.mean) / t.deviation
            for name, t in self.terms.items()
        )
        return float(expit(self.intercept + sum(parts)))


def auc(scores: ArrayLike, outcomes: ArrayLike) -> float:
    """The chance that a true case scores above a false one. A tie counts as half."""
    from scipy.stats import mannwhitneyu  # It is slow to import.

    values, is_true = np.asarray(scores, dtype=float), np.asarray(outcomes, np.bool_)
    wins = mannwhitneyu(values[is_true], values[~is_true], method="asymptotic").statistic
    return float(wins / (is_true.sum() * (~is_true).sum()))
