"""Reading the per-sentence statistics of a stored output."""

from collections.abc import Sequence

import numpy as np

from umtbench.results.folder import ResultsFolder
from umtbench.results.model import HeadlineScores, Job, TestResult
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.statistics import SentenceStatistics, split_table


def load_statistics(folder: ResultsFolder, measured: HeadlineScores) -> SentenceStatistics:
    return split_table(np.load(folder.statistics(measured.id)), measured.columns)


def compute_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric]
) -> SentenceStatistics:
    output, *references = map(folder.store.read, (result.translation.output, *job.tests[0].references))
    return {metric: metric.measure(output, references, job.scoring).statistics for metric in metrics}


def read_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric] = METRICS
) -> SentenceStatistics:
    """Load what was stored for an output on the headline test, or else compute `metrics` from its text.

    Stored statistics lack any metric that was registered after the job ran.
    """
    if result.measured and folder.statistics(result.measured.id).exists():
        return load_statistics(folder, result.measured)
    return compute_statistics(folder, job, result, metrics)
