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
from umtbench.scoring.metrics import Measurement, Metric, Scoring
from umtbench.scoring.metrics.external import ExternalMetric
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.statistics import SentenceStatistics, measure, resample, split_table
from umtbench.stats.bootstrap import Floats, ResampledScores

# Outputs are scored again when the code of one of these packages changes.
SCORING_PACKAGES = ("scoring", "sources", "stats", "language", "common")


@cache
def scoring_version() -> str:
    return digest.of_values(version("sacrebleu"), digest.of_own_code(*SCORING_PACKAGES))


def statistics_id(output: Text, test: TestSet, scoring: Scoring) -> str:
    return digest.of_values("sentences", scoring_version(), output, test.references, scoring)


def added_score_id(metric: Metric, output: Text, test: TestSet, scoring: Scoring) -> str:
    """An external metric may be slow, so a new version of umtbench does not run it again."""
    code = metric.description.version if isinstance(metric, ExternalMetric) else scoring_version()
    return digest.of_values(metric.name, code, output, test.source, test.references, scoring)


def resample_test(
    metric: Metric, by_seed: Mapping[int, SentenceStatistics], test: TestSet, store: TextStore
) -> ResampledScores | None:
    """Bootstrap outputs by the test's documents.

    Tests with the same references get the same draws, since they are the same documents in two languages.
    """
    return resample(metric, by_seed, digest.of_values(test.references), test.read_documents(store))


def load_statistics(folder: ResultsFolder, measured: HeadlineScores) -> SentenceStatistics:
    return split_table(np.load(folder.statistics(measured.id)))


def store_rows(store: TextStore, statistics: Floats) -> Text:
    return store.add("\t".join(repr(x).removesuffix(".0") for x in row) for row in statistics.tolist())


def load_rows(store: TextStore, text: Text) -> Floats:
    return np.loadtxt(store.read(text), ndmin=2)


def measure_stored(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric]
) -> dict[Metric, Measurement]:
    test = job.test(result.test)
    output, *references = map(folder.store.read, (result.translation.output, *test.references))
    source = folder.store.read(test.source) if set(metrics) - set(DEFAULT_METRICS) else None
    return measure(metrics, output, references, job.scoring, source)


def compute_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric]
) -> SentenceStatistics:
    measurements = measure_stored(folder, job, result, metrics)
    return {metric: measurement.statistics for metric, measurement in measurements.items()}


def read_statistics(
    folder: ResultsFolder, job: Job, result: TestResult, metrics: Sequence[Metric] = DEFAULT_METRICS
) -> SentenceStatistics:
    """Load what was stored for an output, and compute the rest of `metrics` from its text.

    The columns of an added built-in metric are used only if the present code wrote them.
    """
    stored: SentenceStatistics = {}
    if result.measured and folder.statistics(result.measured.id).exists():
        stored = load_statistics(folder, result.measured)
    output, test = result.translation.output, job.test(result.test)
    for metric in metrics:
        added = result.added_score(metric)
        if added is None or added.statistics is None:
            continue
        if added.external or added.id == added_score_id(metric, output, test, job.scoring):
            stored[metric] = load_rows(folder.store, added.statistics)
    if missing := [metric for metric in metrics if metric not in stored]:
        stored |= compute_statistics(folder, job, result, missing)
    return {metric: stored[metric] for metric in metrics}
