"""Per-sentence statistics against sacreBLEU, and intervals against simulated truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import TER
from scipy.stats import binomtest

from umtbench.scoring import score
from umtbench.scoring.metrics import without_gaps
from umtbench.scoring.statistics import measure, scores_of
from umtbench.scoring.ter import TER_WORDS, ter_signature
from umtbench.stats.estimates import Difference, Estimate, Resampled, Seeds, holm, rate_interval

LINE = st.lists(st.sampled_from(["a", "A", "bc", "дом", "ශ්‍රී", ".", "e,f"]), max_size=7).map(" ".join)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(LINE, LINE.filter(bool), LINE.filter(bool)), min_size=1, max_size=4), st.booleans())
def test_sums_give_sacrebleus_scores(rows, gap):
    output, *references = map(list, zip(*rows, strict=True))
    if gap and len(rows) > 1:
        references[1][0] = ""
    expected, ter = score(output, references), TER().corpus_score(output, without_gaps(references))
    found = scores_of(measure(output, references, None).sum(axis=0))
    assert found == pytest.approx([expected.bleu, expected.chrf, ter.score])


def test_ter_is_left_out_past_its_limit_and_splits_chinese():
    line = " ".join(map(str, range(TER_WORDS + 1)))
    bleu, _, ter = scores_of(measure([line, "a"], [[line, "a"]], None).sum(axis=0))
    assert bleu == pytest.approx(100) and np.isnan(ter)
    assert scores_of(measure(["我是学生"], [["我是老生"]], "zh").sum(axis=0))[2] == 25
    assert "asian:yes" in ter_signature([["我"]], "zh")


@pytest.fixture(scope="module")
def population():
    """Statistics of many sentences, each in a good and a poor translation."""
    random = np.random.default_rng(0)
    references = [random.integers(500, size=random.integers(5, 12)) for _ in range(600)]

    def lines(kept):
        return [" ".join(map(str, np.where(random.random(len(r)) < kept, r, -1))) for r in references]

    return np.array([measure(lines(kept), [lines(1)], None) for kept in (0.85, 0.6)])


def seeds_from(population, random, sentences, shares):
    """Each seed translates its own share of the sentences well."""
    outputs = [population[(random.random(len(sentences)) > share).astype(int), sentences] for share in shares]
    return Seeds({seed: Resampled.of(output, "1") for seed, output in enumerate(outputs)})


@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (3, 0.1)])
def test_intervals_cover_and_equal_systems_seldom_differ(population, seeds, spread):
    random, trials = np.random.default_rng(1), 150
    truth, covered, alarms = scores_of(population.sum(axis=(0, 1)))[0], 0, 0
    for _ in range(trials):
        sentences = random.integers(600, size=100)
        a, b = (
            seeds_from(population, random, sentences, random.normal(0.5, spread, seeds)).bleu for _ in "ab"
        )
        estimate = Estimate.of(a)
        covered += abs(estimate.value - truth) <= estimate.margin
        alarms += Difference.between(a, b).significant
    assert 0.91 <= covered / trials < 1 and alarms / trials <= 0.08


def test_holms_correction():
    corrected = holm([Difference(size, p) for size, p in enumerate([0.04, 0.01, 0.03, 0.6])])
    assert [d.p_value for d in corrected] == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert [d.size for d in corrected] == [0, 1, 2, 3]


@pytest.mark.parametrize(("count", "trials"), [(0, 1), (0, 10), (5, 11), (3, 3)])
def test_a_rates_interval_is_the_exact_one(count, trials):
    assert rate_interval(count, trials) == pytest.approx(tuple(binomtest(count, trials).proportion_ci()))
