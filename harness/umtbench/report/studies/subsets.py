"""How scores vary with the size of the test (section A.3), and how the metrics correlate (section 3.4)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from umtbench.html.entries import describe_directions
from umtbench.html.grid import Grid, GridRow, number_entry
from umtbench.report.studies.plots import Plot
from umtbench.report.studies.series import Series, Study, point_of
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, TestResult
from umtbench.results.rows import JobResult, scored_jobs
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.stats.bootstrap import SAMPLES, Floats, resample_sums, sum_by_document

_CRITICAL_Z = 1.96


def add_subsets(study: Study, folder: ResultsFolder) -> None:
    """Add the tables and the chart. Only the first job with scored subsets of each series is used."""
    jobs: dict[Series, tuple[JobResult, TestResult]] = {}
    for series in study.series:
        for result, final in scored_jobs(series.results):
            if final.subsets:
                jobs.setdefault(series, (result, final))
    lines = {}
    for series, (result, final) in jobs.items():
        assert final.subsets
        scores = pd.DataFrame([s.scores for s in final.subsets.scores], dtype=float)
        scores["lines"] = [subset.lines for subset in final.subsets.scores]
        lines[series.name] = scores.groupby("lines")["BLEU"].agg(["mean", "std"])
        # The paired difference needs a second output: from another series, or else from an earlier stage.
        others = [(other.name, output) for other, (_, output) in jobs.items() if other is not series]
        other_name, other_output = next(iter(others or _earlier_stages(result, final)), (None, None))
        outputs = [final, other_output] if other_output else [final]
        statistics = np.array([read_statistics(folder, result.job, o, [BLEU])[BLEU] for o in outputs])
        documents = result.job.tests[0].read_documents(folder.store)
        _add_spread(study, series, scores, statistics, documents, other_name, result.job)
        _add_correlations(study, series, scores, final.subsets.variants)
    caption = "Points are means over the subsets, and error bars are one standard deviation."
    study.charts += Plot("Test lines", "BLEU", lines).charts("BLEU on subsets of the test", caption)


def _earlier_stages(result: JobResult, final: TestResult) -> list[tuple[str, TestResult]]:
    tests = result.outcome.tests if result.outcome else []
    earlier = [other for other in tests if other.test == final.test and other.stage != final.stage]
    return [(f"its stage {other.stage}", other) for other in reversed(earlier)]


def detectable_differences(
    statistics: Floats, documents: Sequence[str] | None, lines: int
) -> tuple[float, float | None]:
    """Return the smallest significant BLEU difference between two tests, and between two outputs on one.

    Documents are drawn with replacement, because subsets of one test overlap and vary less than new tests.
    """
    sums = sum_by_document(statistics, documents)
    size = max(1, round(lines * sums.shape[1] / statistics.shape[1]))
    bleus, *others = BLEU.score(resample_sums(sums, seed=lines, size=size))
    paired = _CRITICAL_Z * float((bleus - others[0]).std()) if others else None
    return _CRITICAL_Z * 2**0.5 * float(bleus.std()), paired


def _add_spread(
    study: Study,
    series: Series,
    scores: pd.DataFrame,
    statistics: Floats,
    documents: Sequence[str] | None,
    other: str | None,
    job: Job,
) -> None:
    rows: list[GridRow] = []
    for lines in point_of(job).sweep.test_lines:
        spread = scores["BLEU"][scores["lines"] == lines].agg(["mean", "std", "min", "max"])
        unpaired, paired = detectable_differences(statistics, documents, lines)
        rows.append(
            ([f"{lines:,}"], [number_entry(value, digits=2) for value in (*spread, unpaired, paired)])
        )
        if lines in (2000, max(scores["lines"])):
            study.add_finding("difference", series, f"{unpaired:.1f} BLEU with {lines:,} lines")
    caption = (
        f"{job.title}. BLEU on random subsets of the test. Larger subsets overlap more, so they vary less "
        "than separate tests would. The last two columns give the smallest difference in BLEU that is "
        f"significant at 5%, from {SAMPLES:,} draws with replacement: of documents, if the test has them."
    )
    if other:
        caption += f" The last compares this output with {other}. For less similar outputs, it is larger."
    columns = ["Mean", "Deviation", "Min", "Max", "Detectable between two tests", "Detectable on one test"]
    study.tables.append(Grid(f"Test size, {series.name}", caption, ["Test lines"], columns, rows))


def _add_correlations(study: Study, series: Series, scores: pd.DataFrame, variants: str) -> None:
    # Rounding removes floating-point error, which would give a constant metric a tiny variance.
    within = scores.drop(columns="lines") - scores.groupby("lines").transform("mean")
    matrix = within.round(9).corr()
    rows: list[GridRow] = [
        ([str(name)], [number_entry(None if pd.isna(value) else value, digits=2) for value in row])
        for name, row in matrix.iterrows()
    ]
    caption = (
        f"Pearson's correlation over all {len(scores)} subsets. The mean of each subset size is subtracted "
        f"first, because NIST grows with the size. {describe_directions(DEFAULT_METRICS)}{variants}"
    )
    study.tables.append(Grid(f"Correlations, {series.name}", caption, ["Metric"], list(matrix.columns), rows))
    with_bleu = matrix["BLEU"].drop("BLEU").dropna()
    if not with_bleu.empty:
        text = ", ".join(f"{title} {correlation:.2f}" for title, correlation in with_bleu.items())
        study.add_finding("correlation", series, f"correlation with BLEU: {text}")
