"""How often the 95% intervals hold the true value, in a simulation on real outputs.

    python benchmarks/interval_coverage.py RESULTS [--trials N] [--cells GLOB]

Each real test stands for all the text that could have been tested, so its score is the true value. A trial
draws a new test of as many documents from it, and computes the harness's interval on that test: for the BLEU
of one output, and for its gain over the floor. "By line" is the same interval without the documents.
RESULTS must have `copy`, as a run with its baselines does.
"""

import argparse
from pathlib import Path

import numpy as np
from real_outputs import RealOutputs, read_outputs

from umtbench.analysis.gap import difference
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import Floats, ResampledScores, sum_by_document
from umtbench.stats.significance import estimate_mean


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


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--cells", default="*")
    arguments = parser.parse_args()
    every = read_outputs(arguments.results, arguments.cells)
    floors = {outputs.cell: outputs for outputs in every if outputs.system == "copy"}
    print("| System | Cell | BLEU | Documents | BLEU covered, % | Gain covered, % | By line, % |")
    print("|---|---|--:|--:|--:|--:|--:|")
    rates = []
    for outputs in every:
        if outputs.system != "copy" and outputs.cell in floors:
            rates.append(coverage(outputs, floors[outputs.cell], arguments.trials))
            about = f"{BLEU.score(outputs.statistics[0].sum(axis=0)):.1f} | {outputs.documents.max() + 1}"
            figures = " | ".join(f"{rate:.1f}" for rate in rates[-1])
            print(f"| {outputs.system} | `{outputs.cell}` | {about} | {figures} |", flush=True)
    print("| Mean | | | |", " | ".join(f"{rate:.1f}" for rate in np.mean(rates, axis=0)), "|")


if __name__ == "__main__":
    main()
