"""Per-sentence statistics, whose sums give each metric's score on any choice of sentences."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from umtbench.scoring.alignment import check_aligned, name_references
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.normalizing import NORMALIZED, as_scored
from umtbench.stats.bootstrap import Floats, ResampledScores, sum_by_document

SentenceStatistics = dict[Metric, Floats]
"""The statistics of one output. Each array has shape (sentences, the metric's columns)."""

FORMAT_1_COLUMNS = {"bleu": 10, "chrf": 18, "ter": 2}
"""The columns of a stored table that does not list its own: each metric's name and width, in order."""


def measure(
    metrics: Iterable[Metric], output: Sequence[str], references: References, scoring: Scoring
) -> dict[Metric, Measurement]:
    """Every score is computed here. A signature ends in NORMALIZED if normalising changed a line."""
    check_aligned([("the output", output)], name_references(references))
    raw = [list(output), *map(list, references)]
    texts = as_scored(raw, references, scoring)
    suffix = f"|{NORMALIZED}" if texts != raw else ""
    measurements = {metric: metric.measure(texts[0], texts[1:], scoring) for metric in metrics}
    return {metric: m._replace(signature=m.signature + suffix) for metric, m in measurements.items()}


def sentence_statistics(
    metric: Metric, output: Sequence[str], references: References, scoring: Scoring
) -> Floats:
    return measure([metric], output, references, scoring)[metric].statistics


def left_out_warnings(measurements: Mapping[Metric, Measurement]) -> list[str]:
    return [
        f"{metric.title} is left out: {measurement.why_left_out}; BLEU and chrF are not affected"
        for metric, measurement in measurements.items()
        if measurement.why_left_out
    ]


def split_table(table: Floats, columns: Mapping[str, int]) -> SentenceStatistics:
    """Split a stored table by metric. A metric that is no longer registered is skipped."""
    parts = dict(zip(columns, np.hsplit(table, np.cumsum(list(columns.values()))[:-1]), strict=True))
    return {metric: parts[metric.name] for metric in METRICS if metric.name in parts}


def resample(
    metric: Metric, by_seed: Mapping[int, SentenceStatistics], test: str, documents: Sequence[str] | None
) -> ResampledScores | None:
    """Bootstrap a system's outputs on the test with this hash. Return None if an output has no score."""
    if not all(metric in output and np.isfinite(output[metric]).all() for output in by_seed.values()):
        return None
    statistics = np.array([output[metric] for output in by_seed.values()])
    scores = dict(zip(by_seed, map(metric.corpus_score, statistics), strict=True))
    resampled = ResampledScores.of(scores, sum_by_document(statistics, documents), metric.score, test)
    return resampled if np.isfinite(resampled.scores).all() and np.isfinite(resampled.shifts).all() else None
