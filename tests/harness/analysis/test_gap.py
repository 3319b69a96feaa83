"""The gain over the floor and the share of the gap, on scores whose truth is known."""

import numpy as np
import pytest

from umtbench.analysis.gap import difference, share_of_gap
from umtbench.stats.bootstrap import ResampledScores


def resampled(by_seed):
    """The score is the mean of the documents' scores."""
    by_seed = np.atleast_2d(by_seed)
    statistics = np.stack([by_seed, np.ones_like(by_seed)], axis=-1)
    scores = dict(enumerate(by_seed.mean(axis=1)))
    return ResampledScores.of(scores, statistics, lambda sums: sums[..., 0] / sums[..., 1], "ab")


def test_noise_that_the_three_systems_share_leaves_the_share_exact():
    floor, gap = np.random.default_rng(1).uniform(1, 40, (2, 50))
    system, ceiling = resampled(floor + 0.6 * gap), resampled(floor + gap)
    assert share_of_gap(system, resampled(floor), ceiling) == pytest.approx((0.6, 0.6, 0.6), abs=1e-5)
    assert difference(resampled(floor + 4.96), resampled(floor)) == pytest.approx([4.96] * 3)


def test_only_seeds_widen_the_interval_if_every_document_scores_alike():
    system, floor = resampled(np.ones((3, 20)) * [[11], [12], [13]]), resampled(np.full(20, 2.0))
    margin = 4.303 / 3**0.5  # Student's t with two degrees of freedom
    assert difference(system, floor) == pytest.approx((10, 10 - margin, 10 + margin), abs=0.01)
    share = share_of_gap(system, floor, resampled(np.full(20, 22.0)))
    assert share == pytest.approx((0.5, 0.5 - margin / 20, 0.5 + margin / 20), abs=0.001)


def test_a_noisy_ceiling_gives_fiellers_interval():
    ceiling = np.random.default_rng(2).normal(20, 20, 100)
    floor, system = resampled(np.zeros(100)), resampled(np.full(100, 10.0))
    gap = difference(resampled(ceiling), floor)
    expected = 10 / gap.value, 10 / gap.high, 10 / gap.low
    assert share_of_gap(system, floor, resampled(ceiling)) == pytest.approx(expected, abs=1e-4)


def test_there_is_no_share_of_a_gap_that_may_be_zero():
    floor = np.random.default_rng(3).uniform(0, 5, 30)
    ceiling = floor + 0.1 + np.resize([3, -3], 30)
    assert share_of_gap(resampled(floor + 1), resampled(floor), resampled(ceiling)) is None
