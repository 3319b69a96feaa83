"""Simulated suites for the gate, made from the sentence statistics of several outputs of one test set.

A simulated test set is 1,000 sentences drawn from that one. For each sentence, a simulated run takes one
of the outputs at random. So runs are equally good, and differ by sentence as much as the outputs do: that
is what "seeds agree" means here. Seed noise, which makes a whole run better or worse, comes on top.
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
    """The standard deviation of a seed's true BLEU. Cells take these in turn."""
    skewed: bool = False
    """Whether most seeds are good and a few much worse."""
    repeats: bool = False
    """Whether each side gives one output, whatever the seed."""
    collapse: tuple[float, ...] = ()
    """The collapse rates of the last cells, on both sides."""
    loss: bool = False
    """Whether the candidate is truly worse by LOSS in the first cell."""


_MIXED = (0, 0.1, 0.2, 0.3, 0.5, 1)
NO_CHANGE = [
    Scenario("Seeds agree"),
    Scenario("Two equally good systems that ignore the seed", repeats=True),
    Scenario("Seed noise 0.5", noise=(0.5,)),
    Scenario("Seed noise 1.5", noise=(1.5,)),
    Scenario("Seed noise 1.5, skewed", noise=(1.5,), skewed=True),
    Scenario("Seed noise 0 to 1", noise=_MIXED),
    Scenario("Seed noise 0 to 1; two cells collapse 20% and 50%", noise=_MIXED, collapse=(0.2, 0.5)),
    Scenario("Seed noise 0 to 1; four cells collapse 50%", noise=_MIXED, collapse=(0.5,) * 4),
    Scenario("Seed noise 0 to 1; all cells collapse 50%", noise=_MIXED, collapse=(0.5,) * CELLS),
    Scenario("The same, with 5 seeds a side", (5, 5), _MIXED, collapse=(0.5,) * CELLS),
    Scenario("Seed noise 0 to 1; 3 seeds against 1", seeds=(3, 1), noise=_MIXED),
    Scenario("Seed noise 0 to 1; 1 seed against 1", seeds=(1, 1), noise=_MIXED),
]
LOSSES = [
    Scenario("Seeds agree", loss=True),
    Scenario("Systems ignore the seed", repeats=True, loss=True),
    Scenario(
        "Seeds agree there; other cells noisy or unstable", noise=_MIXED, collapse=(0.2, 0.5), loss=True
    ),
    Scenario("Seed noise 0.5", noise=(0.5,), loss=True),
    Scenario("Seed noise 1", noise=(1,), loss=True),
]


@dataclass(frozen=True)
class SimulatedTest:
    """Runs on one test set, resampled once so that many trials can draw on them."""

    bleu: float
    runs: ResampledScores
    """The normal runs, then a group of runs for each fault that costs LOSS."""


def runs_of(statistics: Floats) -> ResampledScores:
    return ResampledScores.of(
        dict(enumerate(BLEU.score(statistics.sum(axis=1)))), statistics, BLEU.score, "0"
    )


def with_loss(statistics: Floats, share: float, random: np.random.Generator) -> Floats:
    """Lose that share of BLEU in the way that is hardest to detect: some sentences lose every match."""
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
    return SimulatedTest(bleu, runs_of(np.concatenate([draw(_NORMAL_RUNS), *faulty])))


def failures(cells: Sequence[CellComparison]) -> list[bool]:
    return [judgement.outcome in ("loss", "collapse") for judgement in judge(cells, MARGIN)]


def failure_rate(scenario: Scenario, tests: Sequence[SimulatedTest], trials: int, seed: int) -> float:
    """The share of suites that fail: in the first cell if it truly is worse, otherwise in any."""
    random, count = np.random.default_rng(seed), 0
    for _ in range(trials):
        chosen = random.choice(len(tests), CELLS, replace=False)
        failed = failures([_cell(scenario, place, tests[test], random) for place, test in enumerate(chosen)])
        count += failed[0] if scenario.loss else any(failed)
    return count / trials


def _cell(scenario: Scenario, place: int, test: SimulatedTest, random: np.random.Generator) -> CellComparison:
    before, after = scenario.seeds
    normal = random.permutation(_NORMAL_RUNS)
    picks = [normal[:before], normal[before : before + after]]
    if scenario.loss and place == 0:
        picks[1] = _NORMAL_RUNS + _FAULTY_RUNS * random.integers(_FAULTS) + np.arange(after)
    rate = (*[0] * CELLS, *scenario.collapse)[place - CELLS]

    sides = []
    for which in picks:
        count = len(which)
        runs = test.runs[which[:1].repeat(count) if scenario.repeats else which]
        seed_effect = 1 - random.exponential(size=count) if scenario.skewed else random.normal(size=count)
        # Scaling every count of matches scales BLEU by as much, on every resampled test set.
        scale = np.maximum(0, 1 + scenario.noise[place % len(scenario.noise)] * seed_effect / runs.scores)
        scale = np.where(random.random(count) < rate, random.uniform(0.01, 0.05, count), scale)
        bleu, shifts = runs.scores * scale, runs.shifts * scale[:, None]
        sides.append(replace(runs, seeds=np.arange(count), scores=bleu, shifts=shifts))
    return CellComparison(sides[0], sides[1], floor=test.bleu / 10)
