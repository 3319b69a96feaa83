"""Adds the scores of `metrics=` to finished jobs. Nothing is trained or translated for them."""

import logging
from collections.abc import Sequence

from umtbench.common.units import counted
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import AddedScore, Job, Outcome, TestResult
from umtbench.results.scorer import Scorer
from umtbench.runner.metrics.command import MetricFailed
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.external import ExternalMetric

log = logging.getLogger(__name__)


def try_metrics(metrics: Sequence[Metric], job: Job, scorer: Scorer) -> None:
    """Score one floor, so that a command that does not work is found before any training."""
    for metric in metrics:
        scorer.added(metric, job.tests[0].source, job.tests[0], job.scoring)


def add_scores(
    metrics: Sequence[Metric], jobs: Sequence[Job], folder: ResultsFolder, scorer: Scorer
) -> dict[str, Outcome]:
    """Return the outcomes that were scored, by job id.

    The suite's other results are scored again too, if they have an earlier version of one of these metrics.
    """
    ids, outcomes = {job.id for job in jobs}, dict[str, Outcome]()
    others = [r for r in (current_results(folder) if metrics else ()) if r.job.suite == jobs[0].suite]
    for metric in metrics:
        outdated = [r.job for r in others if r.job.id not in ids and _is_outdated(r.headline, metric)]
        found = ((job, folder.outcome(job.id)) for job in (*jobs, *outdated))
        translated = [(job, outcome) for job, outcome in found if outcome and outcome.tests]
        log.info("scoring %s with %s", counted(len(translated), "job"), metric.title)
        for job, outcome in translated:
            results = [_headline(job, outcome)] if metric.is_slow else outcome.tests
            scores = [_score(metric, job, result, scorer) for result in results]
            is_new = scores != [result.added.get(metric.name) for result in results]
            outcomes[job.id] = (is_new and _save(folder, job, results, scores)) or outcome
    return outcomes


def _is_outdated(result: TestResult | None, metric: Metric) -> bool:
    added = result.added.get(metric.name) if result else None
    if not (added and added.external and isinstance(metric, ExternalMetric)):
        return False
    return added.external.origin == metric.description.origin and added.external != metric.description


def _headline(job: Job, outcome: Outcome) -> TestResult:
    return next(result for result in reversed(outcome.tests) if result.test == job.tests[0].name)


def _score(metric: Metric, job: Job, result: TestResult, scorer: Scorer) -> AddedScore:
    test, known = job.test(result.test), result.added.get(metric.name)
    try:
        added = scorer.added(metric, result.translation.output, test, job.scoring, known)
        if not (known and known.id == added.id):
            added.floor = scorer.added(metric, test.source, test, job.scoring).score
    except MetricFailed as error:
        external = metric.description if isinstance(metric, ExternalMetric) else None
        return AddedScore(id="", name=metric.name, external=external, warnings=[str(error)])
    return added


def _save(
    folder: ResultsFolder, job: Job, results: Sequence[TestResult], scores: Sequence[AddedScore]
) -> Outcome | None:
    """Read the outcome again, since another run may have added a metric or repeated the job meanwhile."""
    by_output = {(r.stage, r.test, r.translation.output): s for r, s in zip(results, scores, strict=True)}
    with folder.locked():
        if outcome := folder.outcome(job.id):
            for result in outcome.tests:
                if score := by_output.get((result.stage, result.test, result.translation.output)):
                    result.added[score.name] = score
            outcome.save(folder.outcome_path(job.id))
    return outcome
