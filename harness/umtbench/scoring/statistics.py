"""Per-sentence statistics, whose sums give each metric's score on any choice of sentences."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from umtbench.language.normalization import normalized
from umtbench.scoring.alignment import check_aligned, name_references
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.normalizing import NORMALIZED, as_scored
from umtbench.stats.bootstrap import Floats, ResampledScores, sum_by_document

SentenceStatistics = dict[Metric, Floats]
"""The statistics of one output. Each array has shape (sentences, the metric's columns)."""

TABLE_COLUMNS = {"bleu": 10, "chrf": 18, "ter": 2}
"""The stored table of the default metrics' statistics: each metric's name and width, in order."""


def measure(
    metrics: Iterable[Metric],
    output: Sequence[str],
    references: References,
    scoring: Scoring,
    source: Source = None,
) -> dict[Metric, Measurement]:
    """Every score is computed here. A signature ends in NORMALIZED if normalising changed a line."""
    check_aligned([("the output", output)], name_references(references))
    raw = [list(output), *map(list, references)]
    texts = as_scored(raw, references, scoring)
    suffix = f"|{NORMALIZED}" if texts != raw else ""
    if source is not None:
        check_aligned([("the source", source)], name_references(references))
        source = list(map(normalized, source)) if scoring.normalize else source
    measurements = {metric: metric.measure(texts[0], texts[1:], scoring, source) for metric in metrics}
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


def split_table(table: Floats) -> SentenceStatistics:
    parts = np.hsplit(table, np.cumsum(list(TABLE_COLUMNS.values()))[:-1])
    return dict(zip(DEFAULT_METRICS, parts, strict=True))


def finite_score(metric: Metric, statistics: Floats) -> float | None:
    """The score of a whole output, or None if the metric left out a line."""
    score = metric.corpus_score(statistics) if np.isfinite(statistics).all() else np.nan
    return score if np.isfinite(score) else None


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
