"""Quick versions of the simulations in benchmarks/gate_calibration.py, on made-up sentence statistics."""

import runpy
from pathlib import Path

import numpy as np
import pytest

simulation = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "gate_simulation.py"))
Scenario, simulate = simulation["Scenario"], simulation["simulate"]


@pytest.fixture(scope="module")
def tests():
    """Twenty outputs whose words are each right or wrong, in sentences of uneven length and difficulty."""
    random, outputs, size = np.random.default_rng(0), 20, 1000
    lengths = np.clip(random.lognormal(2.9, 0.6, size).astype(int), 1, 100)
    present = np.arange(100) < lengths[:, None]
    accuracy = random.beta(3, 4, (size, 1))
    # Most words come out the same for every seed.
    draws = np.where(
        random.random((outputs, size, 100)) < 0.5,
        random.random((outputs, size, 100)),
        random.random((size, 100)),
    )
    right, matches = (draws < accuracy) & present, []
    for _ in range(4):
        matches.append(right.sum(axis=-1))
        right = right[..., 1:] & right[..., :-1]
    totals = [np.maximum(0, lengths - order) for order in range(4)]
    statistics = np.stack(np.broadcast_arrays(lengths, lengths, *matches, *totals), axis=-1).astype(float)
    return [simulation["simulate_test"](statistics, np.arange(size) // 4, random) for _ in range(12)]


@pytest.mark.parametrize("collapse", [(), (0.5,) * 12], ids=["stable", "half of the seeds collapse"])
def test_twelve_unchanged_cells_seldom_fail(tests, collapse):
    for rates in simulate(Scenario("", noise=(0, 0.5, 1), collapse=collapse), tests, trials=120, seed=0):
        assert rates.regression <= 0.05 + 2 * (0.05 * 0.95 / 120) ** 0.5  # two standard errors


def test_further_seeds_catch_a_loss_that_three_miss(tests):
    three, twelve = simulate(Scenario("", noise=(0.76,), loss=2), tests, trials=60, seed=0)
    assert three.regression < 0.6 and twelve.regression >= 0.8 and twelve.seeds < 6
