"""What the size of a test set does to its scores (A.3), and how the metrics agree (section 3.4)."""

import numpy as np
import pandas as pd

from umtbench.html.entries import describe_directions
from umtbench.html.grid import Grid, GridRow, figure
from umtbench.report.studies.plots import Plot
from umtbench.report.studies.series import Series, Study, point_of
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, TestResult
from umtbench.results.rows import JobResult, scored_jobs
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import METRICS
from umtbench.stats.bootstrap import SAMPLES, Floats, resample_sums

_CRITICAL = 1.96


def analyse(study: Study, folder: ResultsFolder) -> None:
    """Each series is judged on its first scored job."""
    jobs = {}
    for series in study.series:
        if with_subsets := [
            (result, final) for result, final in scored_jobs(series.results) if final.subsets
        ]:
            jobs[series] = with_subsets[0]
    lines = {}
    for series, (result, final) in jobs.items():
        assert final.subsets
        scores = pd.DataFrame([s.scores for s in final.subsets.scores], dtype=float)
        scores["lines"] = [subset.lines for subset in final.subsets.scores]
        lines[series.name] = scores.groupby("lines")["BLEU"].agg(["mean", "std"])
        rivals = [(other.name, first[1]) for other, first in jobs.items() if other is not series]
        rival = next(iter(rivals or _earlier_stage(result, final)), None)
        outputs = [final, rival[1]] if rival else [final]
        statistics = np.array(
            [read_statistics(folder, result.job, output, [BLEU])[BLEU] for output in outputs]
        )
        _spread(study, series, scores, statistics, rival[0] if rival else None, result.job)
        _correlations(study, series, scores, final.subsets.variants)
    caption = "Bars are one standard deviation over the subsets."
    study.charts += Plot("Test lines", "BLEU", lines).charts("BLEU on subsets of the test", caption)


def _earlier_stage(result: JobResult, final: TestResult) -> list[tuple[str, TestResult]]:
    tests = result.outcome.tests if result.outcome else []
    earlier = [other for other in tests if other.test == final.test and other.stage != final.stage]
    return [(f"its stage {other.stage}", other) for other in reversed(earlier)]


def detectable(statistics: Floats, lines: int) -> tuple[float, float | None]:
    """The least significant difference between two tests of this size, and between two outputs on one.

    Sentences are drawn with replacement: subsets of one test overlap, and so vary less than new tests would.
    """
    own, *other = BLEU.score(resample_sums(statistics, seed=lines, size=lines))
    return _CRITICAL * 2**0.5 * float(own.std()), _CRITICAL * float((own - other[0]).std()) if other else None


def _spread(
    study: Study, series: Series, scores: pd.DataFrame, statistics: Floats, rival: str | None, job: Job
) -> None:
    rows: list[GridRow] = []
    for lines in point_of(job).sweep.test_lines:
        spread = scores["BLEU"][scores["lines"] == lines].agg(["mean", "std", "min", "max"])
        apart, paired = detectable(statistics, lines)
        rows.append(([f"{lines:,}"], [figure(value, digits=2) for value in (*spread, apart, paired)]))
        if lines in (2000, max(scores["lines"])):
            study.find("difference", series, f"{apart:.1f} with {lines:,} lines")
    against = (
        f" On one test, the pair is this output and {rival}; less alike outputs need more." if rival else ""
    )
    caption = (
        f"{job.title}. BLEU over random subsets, which overlap more as they near the whole test. "
        "The last two columns are the smallest difference that is significant at 5%, "
        f"from {SAMPLES:,} draws with replacement.{against}"
    )
    columns = ["Mean", "Deviation", "Min", "Max", "Detectable between two tests", "Detectable on one test"]
    study.tables.append(Grid(f"Test size, {series.name}", caption, ["Test lines"], columns, rows))


def _correlations(study: Study, series: Series, scores: pd.DataFrame, variants: str) -> None:
    # Summing in another order leaves a metric that is constant with a trace of variance.
    within = scores.drop(columns="lines") - scores.groupby("lines").transform("mean")
    matrix = within.round(9).corr()
    rows: list[GridRow] = [
        ([str(name)], [figure(None if pd.isna(value) else value, digits=2) for value in row])
        for name, row in matrix.iterrows()
    ]
    caption = (
        f"Pearson's, over all {len(scores)} subsets, each less the mean of its size, "
        f"since NIST grows with size. {describe_directions(METRICS)}{variants}"
    )
    study.tables.append(Grid(f"Correlations, {series.name}", caption, ["Metric"], list(matrix.columns), rows))
    with_bleu = matrix["BLEU"].drop("BLEU").dropna()
    if not with_bleu.empty:
        figures = ", ".join(f"{title} {correlation:.2f}" for title, correlation in with_bleu.items())
        study.find("correlation", series, f"with BLEU, {figures}")
