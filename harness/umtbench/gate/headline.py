"""The metric on which the gate tests a loss, and both sides' scores of it."""

from collections.abc import Sequence
from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.gate.selection import JobResults, MatchedJobs
from umtbench.gate.settings import GateSettings
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import added_metrics, stored_metric_name
from umtbench.results.rows import scored_jobs
from umtbench.results.statistics import load_rows, measure_stored
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.external import ExternalMetric
from umtbench.scoring.metrics.registry import built_in_metric
from umtbench.scoring.normalizing import NORMALIZED
from umtbench.scoring.statistics import SentenceStatistics, finite_score

BySeed = dict[int, SentenceStatistics]


class SideScores(NamedTuple):
    by_seed: BySeed
    signatures: set[str]


def choose_metric(matches: Sequence[MatchedJobs], settings: GateSettings) -> Metric:
    """The baseline decides the default and the direction, so that a candidate cannot change its own test."""
    baseline = [result for match in matches for result in match.baseline]
    # The outline of one of its own jobs, since a later run of another system may have had another headline.
    outline = ResultsFolder.open(settings.baseline).outline(
        max((r.job for r in baseline), key=lambda j: j.planned)
    )
    word = settings.metric or (outline or baseline[0].suite).metric
    if metric := built_in_metric(word):
        return metric
    name = stored_metric_name(word, baseline)
    return next(metric for metric in added_metrics(baseline) if metric.name == name)


def margin_for(metric: Metric, settings: GateSettings) -> float:
    """An external metric's scale is not known. From 0 to 1, the usual margin would pass anything."""
    return (
        0
        if isinstance(metric, ExternalMetric) and "margin" not in settings.model_fields_set
        else settings.margin
    )


def score_side(metric: Metric, results: JobResults, folder: ResultsFolder) -> SideScores:
    """A built-in metric is computed again from the text. An external one must have been stored."""
    side = SideScores({}, set())
    for result, final in scored_jobs(results):
        job, added = result.job, final.added.get(metric.name)
        if not isinstance(metric, ExternalMetric):
            statistics, signature, why_left_out = measure_stored(folder, job, final, [metric])[metric]
        elif added and added.statistics:
            statistics, signature, why_left_out = (
                load_rows(folder.store, added.statistics),
                added.signature,
                None,
            )
        else:
            raise InputError(
                f"{job.title} in {folder.root} has no score of {metric.name}; repeat its `bench run` with "
                f"metrics={metric.description.origin}, which translates nothing again"
            )
        if finite_score(metric, statistics) is None:
            raise InputError(
                f"{job.title} in {folder.root} has no {metric.title}: {why_left_out}; set metric="
            )
        side.by_seed[result.sample] = {metric: statistics}
        side.signatures.add(signature.removesuffix(f"|{NORMALIZED}"))
    return side


def shared_signature(metric: Metric, cell: str, sides: Sequence[SideScores]) -> str:
    signatures = sorted(set().union(*(side.signatures for side in sides)))
    if len(signatures) > 1:
        raise InputError(
            f"not comparable: {cell} has scores of {metric.name} with the signatures "
            f"{' and '.join(signatures)}; repeat `bench run` on both sides with one version of it in metrics="
        )
    return "".join(signatures)
