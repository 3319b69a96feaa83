"""Simulated suites for the gate, made from the sentence statistics of several outputs of one test set.

A simulated test set has 1,000 sentences drawn from the real one. For each sentence, a simulated run takes one
of the real outputs at random. All runs are therefore equally good, but differ from sentence to sentence as
much as the real outputs do. The scenario "Seeds agree" has only this variation. Other scenarios add seed
noise, which makes a whole run better or worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from umtbench.gate.rule import CellComparison, judge
from umtbench.gate.settings import MARGIN
from umtbench.scoring.metrics.bleu import BLEU, MATCHES
from umtbench.stats.bootstrap import Floats, ResampledScores

CELLS = 12
SENTENCES = 1000
LOSS = 2.0

_NORMAL_RUNS = 20
_FAULTS = 8
_FAULTY_RUNS = 3


@dataclass(frozen=True)
class Scenario:
    name: str
    seeds: tuple[int, int] = (3, 3)
    noise: tuple[float, ...] = (0,)
    """The standard deviation of a seed's true BLEU. The cells use these values in turn."""
    is_skewed: bool = False
    """True if most seeds are good and a few much worse."""
    ignores_seed: bool = False
    """True if each side gives one output, whatever the seed."""
    collapse: tuple[float, ...] = ()
    """The collapse rates of the last cells, on both sides."""
    has_loss: bool = False
    """True if the candidate is truly worse by LOSS in the first cell."""


_MIXED_NOISE = (0, 0.1, 0.2, 0.3, 0.5, 1)
NO_CHANGE = [
    Scenario("Seeds agree"),
    Scenario("Two equally good systems that ignore the seed", ignores_seed=True),
    Scenario("Seed noise 0.5", noise=(0.5,)),
    Scenario("Seed noise 1.5", noise=(1.5,)),
    Scenario("Seed noise 1.5, skewed", noise=(1.5,), is_skewed=True),
    Scenario("Seed noise 0 to 1", noise=_MIXED_NOISE),
    Scenario("Seed noise 0 to 1; two cells collapse 20% and 50%", noise=_MIXED_NOISE, collapse=(0.2, 0.5)),
    Scenario("Seed noise 0 to 1; four cells collapse 50%", noise=_MIXED_NOISE, collapse=(0.5,) * 4),
    Scenario("Seed noise 0 to 1; all cells collapse 50%", noise=_MIXED_NOISE, collapse=(0.5,) * CELLS),
    Scenario("The same, with 5 seeds a side", (5, 5), _MIXED_NOISE, collapse=(0.5,) * CELLS),
    Scenario("Seed noise 0 to 1; 3 seeds against 1", seeds=(3, 1), noise=_MIXED_NOISE),
    Scenario("Seed noise 0 to 1; 1 seed against 1", seeds=(1, 1), noise=_MIXED_NOISE),
]
LOSSES = [
    Scenario("Seeds agree", has_loss=True),
    Scenario("Systems ignore the seed", ignores_seed=True, has_loss=True),
    Scenario(
        "Seeds agree there; other cells noisy or unstable",
        noise=_MIXED_NOISE,
        collapse=(0.2, 0.5),
        has_loss=True,
    ),
    Scenario("Seed noise 0.5", noise=(0.5,), has_loss=True),
    Scenario("Seed noise 1", noise=(1,), has_loss=True),
]


@dataclass(frozen=True)
class SimulatedTest:
    """Runs on one test set, resampled once so that many trials can use them."""

    bleu: float
    runs: ResampledScores
    """The normal runs, then a group of runs for each fault that costs LOSS."""


def resample_runs(statistics: Floats) -> ResampledScores:
    return ResampledScores.of(
        dict(enumerate(BLEU.score(statistics.sum(axis=1)))), statistics, BLEU.score, "0"
    )


def with_loss(statistics: Floats, share: float, random: np.random.Generator) -> Floats:
    """Lower BLEU by this share, in the way that is hardest to detect: some sentences lose every match."""
    result = statistics.copy()
    result[:, random.random(result.shape[1]) < share, MATCHES] = 0
    return result


def simulate_test(statistics: Floats, random: np.random.Generator) -> SimulatedTest:
    """`statistics` has shape (outputs, sentences, 10)."""
    outputs, size, _ = statistics.shape
    bleu = float(BLEU.score(statistics.sum(axis=(0, 1))))
    sentences = random.integers(size, size=SENTENCES)

    def draw(count: int) -> Floats:
        return statistics[random.integers(outputs, size=(count, SENTENCES)), sentences]

    faulty = [with_loss(draw(_FAULTY_RUNS), LOSS / bleu, random) for _ in range(_FAULTS)]
    return SimulatedTest(bleu, resample_runs(np.concatenate([draw(_NORMAL_RUNS), *faulty])))


def find_regressions(cells: Sequence[CellComparison]) -> list[bool]:
    return [judgement.outcome in ("loss", "collapse") for judgement in judge(cells, MARGIN)]


def failure_rate(scenario: Scenario, tests: Sequence[SimulatedTest], trials: int, seed: int) -> float:
    """The share of suites in which the gate fails. If there is a true loss, only its cell counts."""
    random, count = np.random.default_rng(seed), 0
    for _ in range(trials):
        chosen = random.choice(len(tests), CELLS, replace=False)
        cells = [_simulate_cell(scenario, index, tests[test], random) for index, test in enumerate(chosen)]
        failed = find_regressions(cells)
        count += failed[0] if scenario.has_loss else any(failed)
    return count / trials


def _simulate_cell(
    scenario: Scenario, index: int, test: SimulatedTest, random: np.random.Generator
) -> CellComparison:
    before, after = scenario.seeds
    normal = random.permutation(_NORMAL_RUNS)
    chosen = [normal[:before], normal[before : before + after]]
    if scenario.has_loss and index == 0:
        chosen[1] = _NORMAL_RUNS + _FAULTY_RUNS * random.integers(_FAULTS) + np.arange(after)
    collapse_rates = [0] * (CELLS - len(scenario.collapse)) + list(scenario.collapse)

    sides = []
    for indices in chosen:
        count = len(indices)
        runs = test.runs[indices[:1].repeat(count) if scenario.ignores_seed else indices]
        seed_effect = 1 - random.exponential(size=count) if scenario.is_skewed else random.normal(size=count)
        # Scaling every count of matches scales BLEU by the same factor, on every resampled test set.
        scale = np.maximum(0, 1 + scenario.noise[index % len(scenario.noise)] * seed_effect / runs.scores)
        has_collapsed = random.random(count) < collapse_rates[index]
        scale = np.where(has_collapsed, random.uniform(0.01, 0.05, count), scale)
        bleu, shifts = runs.scores * scale, runs.shifts * scale[:, None]
        sides.append(replace(runs, seeds=np.arange(count), scores=bleu, shifts=shifts))
    return CellComparison(sides[0], sides[1], floor=test.bleu / 10)
