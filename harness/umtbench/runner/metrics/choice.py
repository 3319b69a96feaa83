"""The metrics of a run or an import: those of its suite, and those of its keys."""

from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.external_metrics.loader import NamedMetric, distinct_metrics, load_headline, load_metric
from umtbench.runner.metrics.opening import check_metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.settings import MetricChoice
from umtbench.suite.loader import SuiteFile


class ChosenMetrics(NamedTuple):
    added: list[NamedMetric]
    headline: str


def choose_metrics(keys: MetricChoice, suite: SuiteFile) -> ChosenMetrics:
    """The headline metric is added too, unless every result has it anyway."""
    try:
        added = [load_metric(word, suite.path.parent) for word in suite.suite.metrics]
        headline = load_headline(suite.suite.metric or BLEU.name, added, suite.path.parent)
    except InputError as error:
        raise InputError(f"{suite.path}: {error}") from None
    added += map(load_metric, keys.metrics)
    if keys.metric:
        headline = load_headline(keys.metric, added)
    added = distinct_metrics(added if headline in (BLEU, CHRF) else [*added, headline])
    for metric in added:
        check_metric(metric)
    return ChosenMetrics(added, headline.name)
