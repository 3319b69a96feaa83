"""The gate's statistics against textbook tests, and its rule on cells whose answer is known."""

import numpy as np
import pytest
from scipy import stats

from umtbench.gate.looks import error_share, looks
from umtbench.gate.rule import CellComparison, judge
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.significance import ScoreDifference

FLOOR = 1


def runs(*bleu, shifts=0):
    """Without `shifts`, the choice of sentences adds no noise."""
    return ResampledScores(
        np.arange(len(bleu)), np.array(bleu, float), np.zeros((len(bleu), 1000)) + shifts, 1000
    )


UNCHANGED = CellComparison(runs(20, 20, 20), runs(20, 20, 20), FLOOR)


def noise(error, seed, rows=1):
    return error * stats.zscore(np.random.default_rng(seed).normal(size=(rows, 1000)), axis=1)


def outcome(baseline, candidate, cells=1, margin=0.5):
    judgements = judge([CellComparison(baseline, candidate, FLOOR), *[UNCHANGED] * (cells - 1)], margin)
    assert all(judgement.outcome == "ok" for judgement in judgements[1:])
    return judgements[0].outcome


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([20, 21, 23], [18, 19.5, 20]),
        ([20, 20.1, 20.3], [12, 12.5, 12.2]),
        ([20, 21], [15]),
        ([20, 21, 23, 22, 19, 20], [18, 17]),
    ],
)
def test_seeds_alone_give_students_test(a, b):
    loss, expected = ScoreDifference.between(runs(*a), runs(*b)), stats.ttest_ind(a, b)
    assert loss.p_one_sided == pytest.approx(expected.pvalue / 2, rel=1e-3)
    assert loss.size + loss.margin == pytest.approx(expected.confidence_interval().high, rel=1e-3)


@pytest.mark.parametrize("seeds", [1, 3])
def test_sentences_alone_give_the_paired_bootstrap_however_often_an_output_is_repeated(seeds):
    shared = noise(3, seed=1)
    loss = ScoreDifference.between(
        runs(*[21] * seeds, shifts=shared + noise(0.5, 2)), runs(*[20] * seeds, shifts=shared)
    )
    assert loss.p_one_sided == pytest.approx(stats.norm.sf(2), rel=0.01)


def test_seeds_are_paired_only_if_they_do_well_on_the_same_sentences():
    a, b = [15, 20, 25], [13.9, 19, 24.1]
    by_sentence, other = noise(0.3, 1, rows=3), noise(0.3, 2, rows=3)
    paired = ScoreDifference.between(runs(*a, shifts=by_sentence), runs(*b, shifts=by_sentence))
    assert paired.p_one_sided == pytest.approx(stats.ttest_rel(a, b).pvalue / 2, rel=1e-3)
    assert outcome(runs(*a, shifts=by_sentence), runs(*b, shifts=by_sentence)) == "loss"
    assert outcome(runs(*a, shifts=by_sentence), runs(*b, shifts=other)) == "unclear"


def test_a_loss_that_is_significant_alone_is_not_among_twelve_cells():
    sides = runs(21, shifts=noise(0.5, 1)), runs(20)
    assert (outcome(*sides), outcome(*sides, cells=12)) == ("loss", "unclear")


def test_a_cell_with_an_unusually_wide_spread_gets_more_than_a_twelfth_of_the_false_alarms():
    sides = runs(19.4, 20, 20.6), runs(17.4, 18, 18.6)
    assert ScoreDifference.between(*sides).p_one_sided > 0.05 / 12
    assert outcome(*sides, cells=12) == "loss"


def test_a_certain_loss_must_exceed_the_margin():
    assert (outcome(runs(20.5), runs(20)), outcome(runs(20.51), runs(20))) == ("ok", "loss")


@pytest.mark.parametrize("cells", [1, 12, 100])
def test_going_from_no_collapse_to_three_of_three_always_fails(cells):
    assert outcome(runs(5, 17, 30), runs(0, 0, 1), cells) == "collapse"


@pytest.mark.parametrize(
    ("baseline", "candidate", "expected"),
    [
        ([17, 17.2, 0], [17.1, 0, 0], "large-unclear"),
        ([17, 0, 0], [0, 0, 0], "large-unclear"),
        ([17, 17.1], [0, 0], "large-unclear"),
        ([17], [0], "loss"),
        ([17, 0, 0], [15, 0, 0], "unclear"),
        ([17, 17.2, 0], [17.1, 0, 17], "ok"),
        ([17] * 9 + [0], [17] * 8 + [0] * 2, "unclear"),
        ([17] * 9 + [0], [17] * 2 + [0] * 8, "collapse"),
        pytest.param([17, 17.2, 17.1], [12, 12.1, 0], "loss", id="a collapse does not hide a loss"),
        pytest.param([17, 17.2, 0], [12, 12.1, 12.2], "loss", id="nor does one in the baseline"),
    ],
)
def test_unstable_cells(baseline, candidate, expected):
    assert outcome(runs(*baseline), runs(*candidate)) == expected


def test_collapse_rates_get_boschloos_test_corrected_for_the_unstable_cells():
    rise = CellComparison(runs(*[17] * 9, 0), runs(*[17] * 3, *[0] * 7), FLOOR)
    expected = stats.boschloo_exact([[1, 7], [9, 3]], alternative="less").pvalue
    assert rise.p_collapse == pytest.approx(expected, rel=1e-2)
    unstable = CellComparison(rise.baseline, rise.baseline, FLOOR)
    assert judge([rise, *[UNCHANGED] * 11], 0.5)[0].outcome == "collapse"
    assert judge([rise, *[unstable] * 11], 0.5)[0].outcome == "large-unclear"


def test_three_collapses_of_three_prove_nothing_if_the_system_often_collapses():
    total = CellComparison(runs(17, 17.1, 17.2), runs(0, 0, 0), FLOOR)
    erratic = CellComparison(runs(17, 0, 17), runs(0, 17, 17), FLOOR)
    assert judge([total, erratic], 0.5)[0].outcome == "large-unclear"
    assert {judgement.outcome for judgement in judge([total] * 12, 0.5)} == {"collapse"}


def test_an_undecided_loss_is_large_from_just_over_three_bleu():
    outcomes = [outcome(runs(15, 20, 25), runs(*(x - loss for x in (25, 15, 20)))) for loss in (3, 3.01)]
    assert outcomes == ["unclear", "large-unclear"]


@pytest.mark.parametrize("max_seeds", [2, 3, 5, 12, 100])
def test_the_looks_together_spend_the_error_once(max_seeds):
    assert sum(error_share(seeds, max_seeds) for seeds in looks(max_seeds)) == pytest.approx(1)
    assert error_share(1, max_seeds) == 0 and looks(12) == [3, 6, 12]


def test_an_early_look_needs_stronger_evidence():
    cell = CellComparison(runs(19.2, 20, 20.8), runs(17.2, 18, 18.8), FLOOR)
    assert [judge([cell], 0.5, [share])[0].outcome for share in (1, 0.25, 0)] == [
        "loss",
        "unclear",
        "unclear",
    ]
