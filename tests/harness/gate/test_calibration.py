"""Quick versions of the simulations in benchmarks/gate_calibration.py, on made-up sentence statistics."""

import runpy
from pathlib import Path

import numpy as np
import pytest

simulation = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "gate_simulation.py"))
Scenario, failure_rate = simulation["Scenario"], simulation["failure_rate"]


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
    return [simulation["simulate_test"](statistics, random) for _ in range(12)]


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario("noisy seeds", noise=(0, 0.5, 1)),
        Scenario("unstable cells", noise=(0, 0.5, 1), collapse=(0.2, 0.5)),
    ],
    ids=lambda scenario: scenario.name,
)
def test_twelve_unchanged_cells_seldom_fail(tests, scenario):
    assert failure_rate(scenario, tests, trials=300, seed=0) <= 0.05


def test_a_loss_of_two_in_one_cell_is_caught_when_seeds_agree(tests):
    assert failure_rate(Scenario("loss", has_loss=True), tests, trials=200, seed=0) >= 0.9
