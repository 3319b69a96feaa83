"""The per-sentence statistics of a stored output: their identity, and reading them."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version

import numpy as np

from umtbench.common import digest
from umtbench.common.store import Text, TextStore
from umtbench.prepare.model import TestSet
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import HeadlineScores, Job, TestResult
from umtbench.scoring.metrics import Metric, Scoring
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.statistics import (
    FORMAT_1_COLUMNS,
    SentenceStatistics,
    resample,
    sentence_statistics,
    split_table,
)
from umtbench.stats.bootstrap import ResampledScores

# Outputs are scored again when the code of one of these packages changes.
SCORING_PACKAGES = ("scoring", "sources", "stats", "language", "common")


def scoring_version() -> str:
    return digest.of_values(_scoring_code(), [metric.name for metric in METRICS])


@cache
def _scoring_code() -> str:
    return digest.of_values(version("sacrebleu"), digest.of_own_code(*SCORING_PACKAGES))


def statistics_id(output: Text, test: TestSet, scoring: Scoring) -> str:
    return digest.of_values("sentences", scoring_version(), output, test.references, scoring)


def resample_test(
    metric: Metric, by_seed: Mapping[int, SentenceStatistics], test: TestSet, store: TextStore
) -> ResampledScores | None:
    """Bootstrap outputs by the test's documents.

    Tests with the same references get the same draws, since they are the same documents in two languages.
    """
    return resample(metric, by_seed, digest.of_values(test.references), test.read_documents(store))


def load_statistics(folder: ResultsFolder, measured: HeadlineScores) -> SentenceStatistics:
    return split_table(np.load(folder.statistics(measured.id)), measured.columns)


def compute_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric]
) -> SentenceStatistics:
    output, *references = map(folder.store.read, (result.translation.output, *job.tests[0].references))
    return {metric: sentence_statistics(metric, output, references, job.scoring) for metric in metrics}


def read_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric] = METRICS
) -> SentenceStatistics:
    """Load what was stored for an output on the headline test, or else compute `metrics` from its text.

    The columns of an added metric are used only if the present code wrote them: an edit may change them.
    """
    if not (result.measured and folder.statistics(result.measured.id).exists()):
        return compute_statistics(folder, job, result, metrics)
    stored = load_statistics(folder, result.measured)
    if result.measured.id == statistics_id(result.translation.output, job.tests[0], job.scoring):
        return stored
    return {metric: columns for metric, columns in stored.items() if metric.name in FORMAT_1_COLUMNS}
