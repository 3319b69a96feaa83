"""Typical outputs of a cell, chosen by a fixed rule so that none is picked for being good."""

from typing import NamedTuple

import numpy as np

from umtbench.analysis.runs import CellRuns
from umtbench.results.folder import ResultsFolder
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.stats.bootstrap import Floats

QUARTILES = {"Lower quartile": 0.25, "Median": 0.5, "Upper quartile": 0.75}


class Example(NamedTuple):
    quartile: str
    line: int
    """Counted from 1."""
    seed: int
    chrf: float
    source: str
    output: str
    reference: str


def quartile_lines(scores: Floats) -> dict[int, str]:
    """Name the line at each quartile of the scores. Between two lines, the worse is taken."""
    order = np.argsort(scores, kind="stable")
    return {int(order[int(share * (len(order) - 1))]): name for name, share in QUARTILES.items()}


def typical_outputs(folder: ResultsFolder, cell: CellRuns) -> list[Example]:
    """Return the lines at the quartiles of sentence chrF, from the seed that has the median BLEU."""
    result, final = sorted(cell.scored, key=lambda run: run[1].bleu)[(len(cell.scored) - 1) // 2]
    job, test = result.job, cell.job.tests[0]
    scores = CHRF.score(read_statistics(folder, job, final, [CHRF])[CHRF])
    source, output, *references = map(
        folder.store.read, (test.source, final.translation.output, *test.references)
    )
    reference = [next(filter(str.strip, lines), "") for lines in zip(*references, strict=True)]
    return [
        Example(name, i + 1, job.seed, float(scores[i]), source[i], output[i], reference[i])
        for i, name in quartile_lines(scores).items()
    ]
