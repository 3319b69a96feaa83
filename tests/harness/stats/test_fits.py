"""The fits, on scores that are simulated from known coefficients."""

import numpy as np
import pytest

from umtbench.stats.fits import Fit, curvature, difference_of_means, prediction_errors

TRIALS = 1500
SIZES = np.repeat(np.arange(10.0, 16), 3)
GRID = np.array([(a, b) for a in range(12, 16) for b in range(12, 16)], dtype=float)
NOISES = {"even": lambda x: 0.3, "falling with size": lambda x: 0.8 * 2 ** ((x.min() - x) / 2)}


def simulated(design, coefficients, noise):
    random = np.random.default_rng(0)
    truth = 2 + design @ coefficients
    return [truth + noise(design[:, 0]) * random.normal(size=len(truth)) for _ in range(TRIALS)]


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
@pytest.mark.parametrize(
    ("design", "truth"), [(SIZES[:, None], [1.7]), (GRID, [1.85, 1.4])], ids=["curve", "grid"]
)
def test_coefficients_are_recovered_and_their_intervals_cover(design, truth, noise):
    fits = [Fit.of(design, scores) for scores in simulated(design, truth, noise)]
    for number, value in enumerate(truth, 1):
        slopes = [fit.slope(number) for fit in fits]
        assert np.mean([slope.value for slope in slopes]) == pytest.approx(value, abs=0.01)
        assert 0.93 < np.mean([abs(slope.value - value) <= slope.margin for slope in slopes]) < 0.98


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_targets_interval_covers_and_a_true_logarithm_is_seldom_rejected(noise):
    curves = simulated(SIZES[:, None], [1.7], noise)
    solutions = [Fit.of(SIZES, scores).solve_for(2 + 1.7 * 19) for scores in curves]
    assert 0.93 < np.mean([low <= 19 <= high for _, low, high in solutions]) < 0.98
    assert 0.01 < np.mean([curvature(SIZES, scores)[1] <= 0.05 for scores in curves]) < 0.07
    size, p_value = curvature(SIZES, curves[0] - 0.3 * (SIZES - 10) ** 2)
    assert size == pytest.approx(-0.3, abs=0.1) and p_value < 0.01


def test_too_few_runs_give_no_fit_and_a_flat_curve_reaches_no_target():
    assert Fit.of([1, 2], [1, 2]) is Fit.of([1, 1, 1], [1, 2, 3]) is Fit.of([1, 1, 2], [1, 2, 3]) is None
    assert curvature([1, 2, 3] * 3, range(9)) is None
    assert (
        Fit.of([1, 2, 3, 4], [5, 5, 5, 5]).solve_for(6)
        is Fit.of([1, 2, 3, 4], [4, 3, 2, 1]).solve_for(6)
        is None
    )
    assert Fit.of([1, 2, 3, 4], [1, 2, 3, 4]).solve_for(6) == pytest.approx((6, 6, 6))


def test_a_difference_of_means_has_welchs_interval():
    # One side has no variance, so Welch's test has the other side's 2 degrees of freedom.
    assert difference_of_means([1, 2, 3], [5, 5, 5, 5]) == pytest.approx((3, 4.302653 / 3**0.5))
    assert difference_of_means([1, 1], [3, 3]) == (2, 0)
    assert difference_of_means([1], [3, 5]) == (3, None)


def test_prediction_error_is_measured_on_held_out_runs():
    assert prediction_errors(GRID, 2 + GRID @ [1.85, 1.4]).max() < 1e-9
    errors = [
        prediction_errors(GRID, scores).mean() for scores in simulated(GRID, [1.85, 1.4], NOISES["even"])[:60]
    ]
    # The noise's mean absolute value is 0.24. On the runs that it was fitted to, a fit would show 0.21.
    assert 0.25 < np.mean(errors) < 0.3
