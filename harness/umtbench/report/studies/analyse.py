"""Choosing what to show of a sweep, from its shape alone."""

from collections.abc import Sequence

from umtbench.analysis.runs import SystemRuns
from umtbench.report.studies import learning, phrases, points, testset
from umtbench.report.studies.series import Study, studies_of
from umtbench.results.folder import ResultsFolder


def analyse(systems: Sequence[SystemRuns], folder: ResultsFolder) -> list[Study]:
    studies = list(studies_of(systems))
    for study in studies:
        bounds = _bounds(study, studies)
        if len(study.axes) == 2:
            learning.grid(study)
        elif study.axes in (["lines"], ["lm_lines"]):
            learning.curve(study, bounds)
        elif study.axes:
            points.curves(study, bounds)
        else:
            for series in study.series:
                if not series.scored.empty:
                    study.find("bleu", series, f"{series.scored['bleu'].mean():.1f} BLEU")
        if study.axes == [phrases.AXIS]:
            phrases.lengths(study)
        if study.sweep.test_lines:
            testset.analyse(study, folder)
        points.table(study)
    return studies


def _bounds(study: Study, studies: Sequence[Study]) -> dict[str, float]:
    return {
        f"{series.name}, trained with the test": float(series.scored["bleu"].mean())
        for other in studies
        if other.sweep.train_on_test
        and not other.axes
        and (other.scope, other.signature) == (study.scope, study.signature)
        for series in other.series
        if not series.scored.empty
    }
