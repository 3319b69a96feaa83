"""Simulated suites for the gate, made from the sentence statistics of several outputs of one test set.

A simulated test set has about 1,000 sentences, in documents drawn from the real one. For each document, a
simulated run takes one of the real outputs at random. All runs are therefore equally good, but differ from
document to document as much as the real outputs do. The scenario "Seeds agree" has only this variation. Other
scenarios add seed noise, which makes a whole run better or worse.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from umtbench.gate.looks import error_share, next_look
from umtbench.gate.rule import CellComparison, judge
from umtbench.gate.settings import MARGIN
from umtbench.gate.verdict import REGRESSIONS, UNDECIDED
from umtbench.scoring.metrics.bleu import BLEU, MATCHES
from umtbench.stats.bootstrap import Floats, ResampledScores, sum_by_document

CELLS = 12
SENTENCES = 1000
MAX_SEEDS = 12

_NORMAL_RUNS = 2 * MAX_SEEDS
_LOSSES = (2, 2, 2, 2, 4, 4)
"""The BLEU that each of a simulated test's faults costs."""

_Cell = Callable[[int, int], CellComparison]
"""Compares so many seeds of the baseline with so many of the candidate."""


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
    loss: float = 0
    """The BLEU by which the candidate is truly worse in the first cell."""


_MIXED_NOISE = (0, 0.1, 0.2, 0.3, 0.5, 1)
NO_CHANGE = [
    Scenario("Seeds agree"),
    Scenario("Two equally good systems that ignore the seed", ignores_seed=True),
    Scenario("Seed noise 0.5", noise=(0.5,)),
    Scenario("Seed noise 0.76 and 0.97", noise=(0.76, 0.97)),
    Scenario("Seed noise 1.5", noise=(1.5,)),
    Scenario("Seed noise 1.5, skewed", noise=(1.5,), is_skewed=True),
    Scenario("Mixed noise", noise=_MIXED_NOISE),
    Scenario("Mixed noise; one cell collapses half the time", noise=_MIXED_NOISE, collapse=(0.5,)),
    Scenario("Mixed noise; two cells collapse, 20% and 50%", noise=_MIXED_NOISE, collapse=(0.2, 0.5)),
    Scenario("Mixed noise; four cells collapse half the time", noise=_MIXED_NOISE, collapse=(0.5,) * 4),
    Scenario("Mixed noise; all cells collapse half the time", noise=_MIXED_NOISE, collapse=(0.5,) * CELLS),
    Scenario("The same, from 5 seeds a side", (5, 5), _MIXED_NOISE, collapse=(0.5,) * CELLS),
    Scenario("Mixed noise; from 2 seeds a side", seeds=(2, 2), noise=_MIXED_NOISE),
    Scenario("Mixed noise; from 3 seeds against 1", seeds=(3, 1), noise=_MIXED_NOISE),
    Scenario("Mixed noise; from 1 seed against 1", seeds=(1, 1), noise=_MIXED_NOISE),
]
LOSSES = [
    Scenario("2 BLEU; seeds agree", loss=2),
    Scenario("2 BLEU; seed noise 0.5", noise=(0.5,), loss=2),
    Scenario("2 BLEU; seed noise 0.76", noise=(0.76,), loss=2),
    Scenario("2 BLEU; seed noise 0.97", noise=(0.97,), loss=2),
    Scenario("2 BLEU; seed noise 0.97; two other cells collapse", noise=(0.97,), collapse=(0.2, 0.5), loss=2),
    Scenario("4 BLEU; seed noise 1.5", noise=(1.5,), loss=4),
]


@dataclass(frozen=True)
class SimulatedTest:
    """Runs on one test set, resampled once so that many trials can use them."""

    bleu: float
    runs: ResampledScores
    """The normal runs, then a group of runs for each fault."""


class Rates(NamedTuple):
    """Shares of the suites. If there is a true loss, only its cell counts."""

    regression: float
    large_unclear: float
    """A suite that also has a regression is not counted here."""
    seeds: float
    """The mean number in a cell, on one side."""


def simulate_test(
    statistics: Floats, documents: NDArray[np.intp], random: np.random.Generator
) -> SimulatedTest:
    """`statistics` has shape (outputs, sentences, 10), and `documents` has each sentence's document."""
    outputs, size, _ = statistics.shape
    count = documents.max() + 1
    drawn = [np.flatnonzero(documents == d) for d in random.integers(count, size=count * SENTENCES // size)]
    sentences, owners = np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
    bleu = float(BLEU.score(statistics.sum(axis=(0, 1))))

    def draw(runs: int, loss: float) -> Floats:
        """A loss is of the kind that is hardest to detect: some sentences lose every match."""
        chosen = statistics[random.integers(outputs, size=(runs, len(drawn)))[:, owners], sentences]
        chosen[:, random.random(len(sentences)) < loss / bleu, MATCHES] = 0
        return sum_by_document(chosen, owners.tolist())

    runs = np.concatenate([draw(_NORMAL_RUNS, 0), *(draw(MAX_SEEDS, loss) for loss in _LOSSES)])
    scores = dict(enumerate(BLEU.score(runs.sum(axis=1))))
    return SimulatedTest(bleu, ResampledScores.of(scores, runs, BLEU.score, "0"))


def simulate(
    scenario: Scenario, tests: Sequence[SimulatedTest], trials: int, seed: int
) -> tuple[Rates, Rates]:
    """The rates with the scenario's seeds alone, and with further seeds up to MAX_SEEDS."""
    random, results = np.random.default_rng(seed), []
    for _ in range(trials):
        chosen = random.choice(len(tests), CELLS, replace=False)
        cells = [_simulate_cell(scenario, index, tests[test], random) for index, test in enumerate(chosen)]
        results.append([_run_gate(scenario, cells, max_seeds) for max_seeds in (None, MAX_SEEDS)])
    fixed, extended = np.mean(results, axis=0)
    return Rates(*fixed), Rates(*extended)


def _run_gate(scenario: Scenario, cells: Sequence[_Cell], max_seeds: int | None) -> Rates:
    seeds = [scenario.seeds] * len(cells)
    while True:
        comparisons = [cell(*counts) for cell, counts in zip(cells, seeds, strict=True)]
        shares = [error_share(min(counts), max_seeds) for counts in seeds]
        outcomes = [judgement.outcome for judgement in judge(comparisons, MARGIN, shares)]
        before = list(seeds)
        for index, (old, new) in enumerate(before):
            if max_seeds and outcomes[index] in UNDECIDED and (look := next_look(min(old, new), max_seeds)):
                seeds[index] = max(old, look), max(new, look)
        if seeds == before:
            counted = outcomes[:1] if scenario.loss else outcomes
            has_failed = any(outcome in REGRESSIONS for outcome in counted)
            return Rates(has_failed, "large-unclear" in counted and not has_failed, float(np.mean(seeds)))


def _simulate_cell(scenario: Scenario, index: int, test: SimulatedTest, random: np.random.Generator) -> _Cell:
    chosen = list(random.permutation(_NORMAL_RUNS).reshape(2, MAX_SEEDS))
    if scenario.loss and index == 0:
        fault = random.choice(np.flatnonzero(np.equal(_LOSSES, scenario.loss)))
        chosen[1] = _NORMAL_RUNS + MAX_SEEDS * fault + random.permutation(MAX_SEEDS)
    collapse_rates = [0] * (CELLS - len(scenario.collapse)) + list(scenario.collapse)

    sides = []
    for indices in chosen:
        runs = test.runs[indices[:1].repeat(MAX_SEEDS) if scenario.ignores_seed else indices]
        effect = (
            1 - random.exponential(size=MAX_SEEDS) if scenario.is_skewed else random.normal(size=MAX_SEEDS)
        )
        # Scaling every count of matches scales BLEU by the same factor, on every resampled test set.
        scale = np.maximum(0, 1 + scenario.noise[index % len(scenario.noise)] * effect / runs.scores)
        has_collapsed = random.random(MAX_SEEDS) < collapse_rates[index]
        scale = np.where(has_collapsed, random.uniform(0.01, 0.05, MAX_SEEDS), scale)
        bleu, shifts = runs.scores * scale, runs.shifts * scale[:, None]
        sides.append(replace(runs, seeds=np.arange(MAX_SEEDS), scores=bleu, shifts=shifts))

    @cache
    def compare(old: int, new: int) -> CellComparison:
        return CellComparison(sides[0][np.arange(old)], sides[1][np.arange(new)], floor=test.bleu / 10)

    return compare
