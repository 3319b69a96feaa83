"""How often the 95% intervals hold the true value, in a simulation on real outputs.

Each real test stands for all the text that could have been tested, so its score is the true value. A trial
draws a new test of as many documents from it, and computes the harness's interval on that test: for the BLEU
of one output, and for its gain over the floor. "By line" is the same interval without the documents.
"""

import numpy as np

from benchmarks import stress_test
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import run
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
from benchmarks.real_outputs import RealOutputs, read_outputs
from umtbench.analysis.gap import difference
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import Floats, ResampledScores, sum_by_document
from umtbench.stats.significance import estimate_mean

CELLS = "fr-en/disjoint/*"
TRIALS = 600


def resampled(statistics: Floats) -> ResampledScores:
    scores = {1: float(BLEU.score(statistics.sum(axis=0)))}
    return ResampledScores.of(scores, statistics[None], BLEU.score, "0")


def holds(statistics: Floats, truth: float) -> bool:
    value, margin = estimate_mean(resampled(statistics))
    return abs(value - truth) <= margin


def coverage(outputs: RealOutputs, floor: RealOutputs, trials: int) -> Floats:
    """The percentage of trials that cover the truth: for BLEU, for the gain, and for BLEU by line."""
    lines = np.array([outputs.statistics[0], floor.statistics[0]])
    documents = sum_by_document(lines, outputs.documents.tolist())
    bleu, floor_bleu = BLEU.score(lines.sum(axis=1))
    random, count, hits = np.random.default_rng(0), documents.shape[1], []
    for _ in range(trials):
        drawn = random.integers(count, size=(count,))
        gain = difference(*map(resampled, documents[:, drawn]))
        # The lines of the drawn documents, repeated or cut to the size of the real test.
        by_line = np.resize(np.concatenate([lines[0, outputs.documents == d] for d in drawn]), lines[0].shape)
        hits.append(
            [
                holds(documents[0, drawn], bleu),
                gain.low <= bleu - floor_bleu <= gain.high,
                holds(by_line, bleu),
            ]
        )
    return np.asarray(100 * np.mean(hits, axis=0))


def measure(space: Workspace) -> Blocks:
    out = stress_test.copy_of_results(space, "intervals")
    run(space, stress_test.SUITE, "respell", out, cells=CELLS)
    every = read_outputs(out, CELLS)
    floors = {outputs.cell: outputs for outputs in every if outputs.system == "copy"}
    judged = [outputs for outputs in every if outputs.system != "copy"]
    rates = [coverage(outputs, floors[outputs.cell], TRIALS) for outputs in judged]
    names = [[outputs.system, f"`{outputs.cell}`", str(outputs.documents.max() + 1)] for outputs in judged]
    rows = [
        [*name, *(f"{rate:.1f}" for rate in own)]
        for name, own in zip([*names, ["Mean", "", ""]], [*rates, np.mean(rates, axis=0)], strict=True)
    ]
    header = ["System", "Cell", "Documents", "BLEU covered, %", "Gain covered, %", "By line, %"]
    yield "intervals", table(header, rows)
