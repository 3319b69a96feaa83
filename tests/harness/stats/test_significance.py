"""Intervals and tests against simulated truth and known values."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.statistics import resample
from umtbench.stats.bootstrap import ANY_SEED, SAMPLES, ResampledScores, mean_over_shared_seeds
from umtbench.stats.logistic import auc
from umtbench.stats.significance import ScoreDifference, estimate_mean, holm, is_significant, rate_interval


@pytest.fixture(scope="module")
def population():
    """Statistics of many sentences, each in a good and a poor translation."""
    random = np.random.default_rng(0)
    references = [random.integers(500, size=random.integers(5, 12)) for _ in range(600)]

    def lines(kept):
        return [" ".join(map(str, np.where(random.random(len(r)) < kept, r, -1))) for r in references]

    return np.array([BLEU.measure(lines(kept), [lines(1)], Scoring()).statistics for kept in (0.85, 0.6)])


def seeds_from(population, random, sentences, shares):
    """Each seed translates its own share of the sentences well."""
    outputs = [population[(random.random(len(sentences)) > share).astype(int), sentences] for share in shares]
    return resample(BLEU, {seed: {BLEU: output} for seed, output in enumerate(outputs)}, "1", None)


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (3, 0.1)])
def test_intervals_cover_and_equal_systems_seldom_differ(population, seeds, spread):
    random, trials = np.random.default_rng(1), 150
    truth, covered, alarms = BLEU.score(population.sum(axis=(0, 1))), 0, 0
    for _ in range(trials):
        sentences = random.integers(600, size=100)
        a, b = (seeds_from(population, random, sentences, random.normal(0.5, spread, seeds)) for _ in "ab")
        estimate = estimate_mean(a)
        covered += abs(estimate.value - truth) <= estimate.margin
        alarms += is_significant(ScoreDifference.between(a, b).p_two_sided)
    assert 0.91 <= covered / trials < 1 and alarms / trials <= 0.08


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize(
    ("count", "trials", "expected"),
    [(0, 10, (0, 1 - 0.025**0.1)), (5, 11, (0.16749, 0.76621)), (3, 3, (0.025 ** (1 / 3), 1))],
)
def test_a_rates_interval_is_the_exact_one(count, trials, expected):
    assert rate_interval(count, trials) == pytest.approx(expected, abs=1e-5)


def test_the_auc_counts_a_tie_as_half():
    assert auc([3, 2, 2, 1], [True, True, False, False]) == 3.5 / 4


def test_a_score_that_ignores_the_seed_adds_no_variance_and_no_degrees_of_freedom():
    def scores(by_seed):
        shifts = np.zeros((len(by_seed), SAMPLES))
        return ResampledScores(np.array(list(by_seed)), np.array(list(by_seed.values())), shifts, 100)

    fixed, varying = scores({ANY_SEED: 10.0}), scores({1: 11.0, 2: 12.5, 3: 14.0})
    expected = ttest_1samp(varying.scores, 10).pvalue
    assert ScoreDifference.between(varying, fixed).p_two_sided == pytest.approx(expected, rel=0.01)
    mean = mean_over_shared_seeds([fixed, varying])
    assert (mean.seeds.tolist(), mean.scores.tolist()) == ([1, 2, 3], [10.5, 11.25, 12])
    assert mean_over_shared_seeds([fixed, fixed]).is_fixed
