"""The BLEU statistics of real outputs, for simulations."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from umtbench.analysis.runs import by_system
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import Floats


@dataclass(frozen=True)
class RealOutputs:
    system: str
    cell: str
    statistics: Floats
    """Shape (seeds, sentences, 10), on the cell's headline test."""
    documents: NDArray[np.intp]
    """The number of each sentence's document."""


def read_outputs(root: Path, cells: str = "*") -> list[RealOutputs]:
    folder, found = ResultsFolder.open(root), []
    for runs in by_system(current_results(folder)):
        for name, cell in runs.cells.items():
            if cell.scored and fnmatchcase(name, cells):
                tables = [read_statistics(folder, run.job, final, [BLEU])[BLEU] for run, final in cell.scored]
                ids = cell.job.tests[0].read_documents(folder.store) or list(map(str, range(len(tables[0]))))
                documents = np.unique(ids, return_inverse=True)[1]
                found.append(RealOutputs(runs.title, name, np.array(tables, float), documents))
    return found
