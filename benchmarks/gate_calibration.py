"""How often the gate raises a false alarm, and how often it catches a true loss.

Three seeds of `artetxe` on the French parallel and disjoint `manuals` are used to simulate suites.
Each suite is judged with the seeds that it starts with, and again with max_seeds=12.
"""

from collections.abc import Sequence

import numpy as np

from benchmarks import stress_test
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import run
from benchmarks.common.tables import paragraphs, table
from benchmarks.common.workspace import Workspace
from benchmarks.gate_simulation import (
    LOSSES,
    MAX_SEEDS,
    NO_CHANGE,
    Scenario,
    SimulatedTest,
    simulate,
    simulate_test,
)
from benchmarks.real_outputs import read_outputs

CELLS = "fr-en/[pd]*/manuals"
SIMULATED_TESTS = 48
TRIALS = 1000


def rate_table(heading: str, scenarios: Sequence[Scenario], tests: Sequence[SimulatedTest]) -> str:
    rows = []
    for seed, scenario in enumerate(scenarios):
        fixed, extended = simulate(scenario, tests, TRIALS, seed)
        rates = [f"{rate:.1%}" for one in (fixed, extended) for rate in (one.regression, one.large_unclear)]
        rows.append([scenario.name, *rates, f"{extended.seeds:.1f}"])
    more_seeds = [f"With `max_seeds={MAX_SEEDS}`: regression", "`large-unclear`", "Mean seeds a side"]
    return table([heading, "Regression", "`large-unclear`", *more_seeds], rows)


def measure(space: Workspace) -> Blocks:
    out = stress_test.copy_of_results(space, "gate")
    run(space, stress_test.SUITE, "artetxe", out, cells=CELLS, seeds=3)
    real = [outputs for outputs in read_outputs(out, CELLS) if outputs.system == "artetxe"]
    random = np.random.default_rng(0)
    cycled = (real[number % len(real)] for number in range(SIMULATED_TESTS))
    tests = [simulate_test(outputs.statistics, outputs.documents, random) for outputs in cycled]
    groups = {"With no true change": NO_CHANGE, "With a loss in one cell": LOSSES}
    yield (
        "gate",
        paragraphs(*(rate_table(heading, scenarios, tests) for heading, scenarios in groups.items())),
    )
