"""Chooses the tables and charts of each sweep from its axes, and not from its name."""

from collections.abc import Sequence

from umtbench.analysis.runs import SystemRuns
from umtbench.report.studies import learning_curves, phrase_lengths, points, subsets
from umtbench.report.studies.series import Study, group_into_studies
from umtbench.results.folder import ResultsFolder
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU


def analyse(systems: Sequence[SystemRuns], folder: ResultsFolder, metric: Metric = BLEU) -> list[Study]:
    studies = list(group_into_studies(systems, metric))
    for study in studies:
        levels = _score_when_trained_on_test(study, studies)
        if len(study.axes) == 2:
            learning_curves.add_two_size_fit(study)
        elif study.axes in (["lines"], ["lm_lines"]):
            learning_curves.add_curve(study, levels)
        elif study.axes:
            points.add_charts(study, levels)
        else:
            for series in study.series:
                if not series.scored.empty:
                    study.add_finding(
                        "bleu", series, f"{metric.show(series.scored['score'].mean())} {metric.title}"
                    )
        if study.axes == [phrase_lengths.AXIS]:
            phrase_lengths.add_lengths(study)
        if study.sweep.test_lines:
            subsets.add_subsets(study, folder)
        points.add_table(study)
    return studies


def _score_when_trained_on_test(study: Study, studies: Sequence[Study]) -> dict[str, float]:
    return {
        f"{series.name}, trained with the test": float(series.scored["score"].mean())
        for other in studies
        if other.sweep.train_on_test and not other.axes
        if (other.scope, other.signature) == (study.scope, study.signature)
        for series in other.series
        if not series.scored.empty
    }
