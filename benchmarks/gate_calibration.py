"""How often the gate raises a false alarm, and how often it catches a true loss.

    python benchmarks/gate_calibration.py [--runs DIR] [--trials N]

DIR holds 20 seeds of artetxe on the smoke suite. If DIR does not exist, the script runs them. The gate
compares random groups of three seeds, first unchanged and then with an artificial loss. The seeds' sentence
statistics are then used to simulate suites of 12 cells.
"""

import argparse
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
from gate_simulation import (
    CELLS,
    LOSS,
    LOSSES,
    NO_CHANGE,
    SENTENCES,
    Scenario,
    failure_rate,
    find_regressions,
    resample_runs,
    simulate_test,
    with_loss,
)
from numpy.typing import NDArray

from umtbench.api import RunSettings, run_suite
from umtbench.gate.compare import run_gate
from umtbench.gate.rule import CellComparison
from umtbench.gate.settings import GateSettings
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import is_below_floor, scored_jobs
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import Floats, ResampledScores

SEEDS = 20
FAULTS = 40
SIMULATED_TESTS = 100
TRIALS_CHECKED_ON_DISK = 5

Groups = NDArray[np.int64]
"""Shape (2, seeds): the baseline's seeds and the candidate's, counted from 0."""


@dataclass(frozen=True)
class RealCell:
    name: str
    statistics: Floats
    floor: float
    runs: ResampledScores


def read_cells(root: Path) -> list[RealCell]:
    if not root.exists():
        run_suite(RunSettings(suite="smoke", system=("artetxe",), seeds=SEEDS, baselines=False, out=root))
    folder, cells = ResultsFolder.open(root), []
    for name, group in groupby(current_results(folder), key=lambda result: result.job.cell.id):
        results = list(group)
        if [result.job.seed - 1 for result in results if result.status == "ok"] != [*range(SEEDS)]:
            raise SystemExit(f"{root} must hold one system, with {SEEDS} finished seeds on {name}")
        finals = scored_jobs(results)
        statistics = np.array(
            [read_statistics(folder, r.job, final)[BLEU] for r, final in finals], dtype=float
        )
        cells.append(RealCell(name, statistics, results[0].job.floor.bleu, resample_runs(statistics)))
    return cells


def draw_groups(trials: int, size: int = 3) -> list[Groups]:
    random = np.random.default_rng(0)
    return [np.sort(random.permutation(SEEDS)[: 2 * size].reshape(2, size)) for _ in range(trials)]


def compare(cell: RealCell, candidate: ResampledScores, groups: Groups) -> CellComparison:
    """The seeds get the same numbers on both sides, as in CI, so that the gate may test them in pairs."""
    seeds = np.arange(groups.shape[1])
    before, after = replace(cell.runs[groups[0]], seeds=seeds), replace(candidate[groups[1]], seeds=seeds)
    return CellComparison(before, after, cell.floor)


def check_on_disk(root: Path, cells: Sequence[RealCell], groups: Groups) -> None:
    """For speed, the trials skip the results folders. Check that `bench gate` on real folders agrees."""
    with tempfile.TemporaryDirectory() as scratch:
        sides = Path(scratch, "baseline"), Path(scratch, "candidate")
        for side, seeds in zip(sides, (groups + 1).tolist(), strict=True):
            for job in (result.job for result in current_results(ResultsFolder.open(root))):
                if job.seed in seeds:
                    shutil.copytree(root / "jobs" / job.id, side / "jobs" / job.id)
            (side / "text").symlink_to(root.resolve() / "text")
        verdict = run_gate(GateSettings(baseline=sides[0], candidate=sides[1]))
    expected = find_regressions(
        [CellComparison(cell.runs[groups[0]], cell.runs[groups[1]], cell.floor) for cell in cells]
    )
    if [cell.regression for cell in verdict.cells] != expected:
        raise SystemExit(f"the gate judges folders with the seeds {(groups + 1).tolist()} differently")


def print_false_alarms(root: Path, cells: Sequence[RealCell], trials: int) -> None:
    drawn = draw_groups(trials)
    alarms = [
        groups for groups in drawn if any(find_regressions([compare(c, c.runs, groups) for c in cells]))
    ]
    for groups in drawn[:TRIALS_CHECKED_ON_DISK] + alarms[:TRIALS_CHECKED_ON_DISK]:
        check_on_disk(root, cells, groups)
    print(f"\nWith three real seeds a side, {len(alarms) / trials:.2%} of {trials} trials are false alarms.")


def print_power(cells: Sequence[RealCell], trials: int) -> None:
    random = np.random.default_rng(0)
    print("\n| Artificial loss | Caught with 3 seeds a side | With 10 | With the same 3 |\n|---|--:|--:|--:|")
    three = draw_groups(trials)
    designs = [three, draw_groups(trials, 10), [groups[[0, 0]] for groups in three]]
    for index, cell in enumerate(cells):
        for loss in (LOSS, 2 * LOSS):
            share = loss / cell.runs.scores.mean()
            faults = [resample_runs(with_loss(cell.statistics, share, random)) for _ in range(FAULTS)]
            rates = []
            for design in designs:
                caught = 0
                for trial, groups in enumerate(design):
                    candidates = [faults[trial % FAULTS] if c is cell else c.runs for c in cells]
                    comparisons = [compare(c, w, groups) for c, w in zip(cells, candidates, strict=True)]
                    caught += find_regressions(comparisons)[index]
                rates.append(f"{caught / trials:.1%}")
            print(f"| {loss:g} BLEU in {cell.name} | {' | '.join(rates)} |", flush=True)


def print_simulations(cells: Sequence[RealCell], trials: int) -> None:
    random = np.random.default_rng(0)
    tests = [simulate_test(cells[n % len(cells)].statistics, random) for n in range(SIMULATED_TESTS)]
    errors = [(test.runs.shifts[0] - test.runs.shifts[1]).std() for test in tests]
    print(
        f"\n{trials} suites of {CELLS} cells with {SENTENCES} sentences. Mean BLEU is "
        f"{np.mean([test.bleu for test in tests]):.1f}, and the difference between two runs has a standard "
        f"error of {np.mean(errors):.2f} from sentences."
    )
    spreads = tuple(float(cell.runs.scores.std(ddof=1)) for cell in cells)
    tables = {
        "No change | False alarms": [*NO_CHANGE, Scenario("Seed noise as in the real cells", noise=spreads)],
        f"Loss of {LOSS:g} in one cell | Caught": LOSSES
        + [
            Scenario(f"Seed noise as in {cell.name}", noise=(spread,), has_loss=True)
            for cell, spread in zip(cells, spreads, strict=True)
        ],
    }
    for heading, scenarios in tables.items():
        print(f"\n| {heading} |\n|---|--:|")
        for seed, scenario in enumerate(scenarios):
            print(f"| {scenario.name} | {failure_rate(scenario, tests, trials, seed):.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=Path, default=Path("runs/gate-calibration"))
    parser.add_argument("--trials", type=int, default=2000)
    arguments = parser.parse_args()

    cells = read_cells(arguments.runs)
    for cell in cells:
        bleu = cell.runs.scores
        collapses = sum(is_below_floor(score, cell.floor) for score in bleu)
        print(
            f"{cell.name}: BLEU {bleu.mean():.2f}, from {bleu.min():.2f} to {bleu.max():.2f}, standard "
            f"deviation {bleu.std(ddof=1):.2f}; {collapses} of {SEEDS} seeds are at or "
            f"below the floor of {cell.floor:.2f}"
        )
    print_false_alarms(arguments.runs, cells, arguments.trials)
    print_power(cells, arguments.trials)
    print_simulations(cells, arguments.trials)


if __name__ == "__main__":
    main()
