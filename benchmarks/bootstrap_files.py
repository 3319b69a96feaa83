"""Our paired bootstrap from text files, as a program: `bootstrap_files.py REFERENCE BASELINE OUTPUT...`.

It does the work of `sacrebleu --paired-bs`, and prints each output's half-width of BLEU and its p-value.
"""

import json
import sys
from pathlib import Path

import numpy as np

from umtbench.common.text import read_lines
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.significance import ScoreDifference, estimate_mean


def main() -> None:
    reference, *outputs = (read_lines(Path(name)) for name in sys.argv[1:])
    systems = []
    for output in outputs:
        statistics = np.asarray(BLEU.measure(output, [reference], Scoring()).statistics, float)
        score = float(BLEU.score(statistics.sum(axis=0)))
        systems.append(ResampledScores.of({1: score}, statistics[None], BLEU.score, "0"))
    margins = [estimate_mean(system)[1] for system in systems]
    p_values = [ScoreDifference.between(system, systems[0]).p_two_sided for system in systems[1:]]
    print(json.dumps({"margins": margins, "p_values": p_values}))


if __name__ == "__main__":
    main()
