"""The metrics that stored results have, and the headline metric among them."""

from collections import Counter
from collections.abc import Sequence

from umtbench.common.errors import InputError
from umtbench.external_metrics.loader import metric_name
from umtbench.results.rows import JobResult, scored_jobs
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.external import ExternalMetric
from umtbench.scoring.metrics.registry import DEFAULT_METRICS

_VERSION_DIGITS = 6


def added_metrics(results: Sequence[JobResult]) -> list[Metric]:
    """The metrics beyond the default ones. Each version is a metric of its own, and the newest is first."""
    newest_first = sorted(results, key=lambda result: result.job.planned, reverse=True)
    found = (
        added.metric for _, final in scored_jobs(newest_first) for added in final.added.values() if added.id
    )
    metrics = [metric for metric in dict.fromkeys(found) if metric and metric not in DEFAULT_METRICS]
    titles = Counter(metric.title for metric in (*DEFAULT_METRICS, *metrics))
    for metric in metrics:
        if isinstance(metric, ExternalMetric) and titles[metric.title] > 1:
            metric.title += f" (version {metric.description.version[:_VERSION_DIGITS]})"
    return sorted(metrics, key=lambda metric: metric.name)


def ordered_metrics(results: Sequence[JobResult], headline: str | None = None) -> list[Metric]:
    """Every metric, the headline first. That is by default the last run's, and BLEU if no result has it."""
    metrics = [*DEFAULT_METRICS, *added_metrics(results)]
    name = headline or (results[0].suite.metric if results else BLEU.name)
    return list(dict.fromkeys([next((m for m in metrics if m.name == name), BLEU), *metrics]))


def stored_metric_name(word: str, results: Sequence[JobResult]) -> str:
    """The name that `metric=` means. Raise InputError if no result has a score of that metric."""
    metrics = [*DEFAULT_METRICS, *added_metrics(results)]
    name = (
        word
        if any(metric.name == word for metric in metrics)
        else metric_name(word, [m.name for m in metrics])
    )
    finals = [final for _, final in scored_jobs(results)]
    if finals and all(final.score(m) is None for m in metrics if m.name == name for final in finals):
        raise InputError(
            f"metric={word}: no result has a score of {name}; repeat `bench run` or `bench import` with "
            f"metrics={word}, which translates nothing again"
        )
    return name
