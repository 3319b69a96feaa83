"""How often the gate raises a false alarm, and how often it catches a true loss.

    python benchmarks/gate_calibration.py RESULTS [--trials N] [--only WORDS]

RESULTS holds three seeds or more of `artetxe` on the stress test. Its French parallel and disjoint `manuals`
outputs are used to simulate suites of 12 cells. Each suite is judged with the seeds that it starts with, and
again with max_seeds=12.
"""

import argparse
from pathlib import Path

import numpy as np
from gate_simulation import CELLS, LOSSES, MAX_SEEDS, NO_CHANGE, SENTENCES, simulate, simulate_test
from real_outputs import read_outputs

SIMULATED_TESTS = 48


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="only the scenarios with these words in their names")
    arguments = parser.parse_args()
    real = [o for o in read_outputs(arguments.results, "fr-en/[pd]*/manuals") if o.system == "artetxe"]
    if not real or min(len(outputs.statistics) for outputs in real) < 3:
        raise SystemExit(f"{arguments.results} needs artetxe on the stress test, with seeds=3")
    random = np.random.default_rng(0)
    cycled = (real[number % len(real)] for number in range(SIMULATED_TESTS))
    tests = [simulate_test(outputs.statistics, outputs.documents, random) for outputs in cycled]
    print(f"{arguments.trials} suites of {CELLS} cells, each with about {SENTENCES} sentences.")
    for heading, scenarios in (("With no true change", NO_CHANGE), ("With a loss in one cell", LOSSES)):
        print(f"\n| {heading} | Regression | Large | Up to {MAX_SEEDS} seeds: regression | Large | Seeds |")
        print("|---|--:|--:|--:|--:|--:|")
        for seed, scenario in enumerate(scenarios):
            if arguments.only in scenario.name:
                fixed, extended = simulate(scenario, tests, arguments.trials, seed)
                rates = [
                    f"{rate:.1%}" for one in (fixed, extended) for rate in (one.regression, one.large_unclear)
                ]
                print(f"| {scenario.name} | {' | '.join(rates)} | {extended.seeds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
