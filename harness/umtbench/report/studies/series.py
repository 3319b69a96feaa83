"""Groups a sweep's results into series. A series is one system, with the axes that are not plotted fixed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from umtbench.analysis.runs import SystemRuns
from umtbench.html.charts import Chart
from umtbench.html.grid import Grid
from umtbench.prepare.sampling import TRAINING_TEST
from umtbench.results.comparable import signature_of
from umtbench.results.model import Job, Point
from umtbench.results.rows import JobResult
from umtbench.scoring.metrics import Metric
from umtbench.suite.sweep import PARAMETER, SIZES, Sweep, show_values

_TEXTS_OF_AXIS = {"lines": ("src",), "lm_lines": ("mono_trg", "trg"), "dev_lines": ("dev_src",)}
TRAINING_COLUMNS = ["unknown", "seconds", "memory", "tuning_seconds", "iterations"]
_COLUMNS = ["score", "bleu", "chrf", "below", "training_score", *TRAINING_COLUMNS]
_TITLES = {"lines": "Training lines", "lm_lines": "Language-model lines", "dev_lines": "Tuning lines"}


def axis_title(axis: str) -> str:
    return _TITLES.get(axis, axis.removeprefix(PARAMETER))


def point_of(job: Job) -> Point:
    assert job.point is not None
    return job.point


def axis_value(job: Job, axis: str) -> float | str:
    """Return the job's value on an axis. A size is a number of lines, even if it was set as a share."""
    if axis in SIZES:
        return next(
            job.data.training[name].lines for name in _TEXTS_OF_AXIS[axis] if name in job.data.training
        )
    value = job.system.params[axis.removeprefix(PARAMETER)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return show_values({"": value}).removeprefix("=")


def _measurements(result: JobResult, metric: Metric) -> dict[str, float | None]:
    final, on_training = result.headline, result.final(TRAINING_TEST)
    training = result.outcome.training if result.outcome else None
    if final is None or training is None:
        return {}
    stats = {name: value for name, value in training.stats.items() if isinstance(value, int | float)}
    return {
        "score": final.score(metric),
        "bleu": final.bleu,
        "chrf": final.scored.scores.chrf,
        "below": result.below_floor(final),
        "training_score": on_training.score(metric) if on_training else None,
        "unknown": point_of(result.job).unknown[final.test],
        "seconds": training.usage.seconds,
        "memory": training.usage.peak_memory or None,
        "tuning_seconds": stats.get("seconds_tuning"),
        "iterations": stats.get("tuning_iterations"),
    }


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    system: SystemRuns
    axes: list[str]
    results: list[JobResult]
    metric: Metric
    """The headline metric, whose scores are in the column `score`."""

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each job: its `status`, a column for each axis, and its measurements or NaN."""
        points = pd.DataFrame(
            [{"status": r.status} | {a: axis_value(r.job, a) for a in self.axes} for r in self.results]
        )
        measurements = [_measurements(result, self.metric) for result in self.results]
        return points.join(pd.DataFrame(measurements, columns=_COLUMNS, dtype=float))

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.runs.dropna(subset="score")

    def curve(self, column: str) -> pd.DataFrame:
        """For each value of the first axis, the column's `mean` and `std` over the repeats that have it."""
        is_numeric = pd.api.types.is_numeric_dtype(self.runs[self.axes[0]])
        values = self.runs.dropna(subset=column).groupby(self.axes[0], sort=is_numeric)[column]
        return values.agg(["mean", "std"])


@dataclass
class Study:
    """One sweep, on the cells that share a pair, a test and a BLEU signature."""

    sweep: Sweep
    scope: str
    signature: str
    axes: list[str]
    """The plotted axes: both `lines` and `lm_lines` for a grid of sizes, and otherwise at most one."""
    series: list[Series]
    tables: list[Grid] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    findings: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Results in words, for the table of the paper's claims. The key is a claim's `figure`."""

    @property
    def title(self) -> str:
        return f"{self.sweep.name}: {self.scope}"

    @property
    def metric(self) -> Metric:
        return self.series[0].metric

    def add_finding(self, key: str, series: Series, text: str) -> None:
        self.findings[key].append(f"{series.name}: {text}" if len(self.series) > 1 else text)


def _plotted_axes(sweep: Sweep) -> list[str]:
    return ["lines", "lm_lines"] if set(sweep.varying[:2]) == {"lines", "lm_lines"} else sweep.varying[:1]


def group_into_studies(systems: Sequence[SystemRuns], metric: Metric) -> Iterator[Study]:
    groups: dict[tuple[str, str, str, str], list[tuple[SystemRuns, JobResult]]] = defaultdict(list)
    for runs in systems:
        for result in runs.results:
            job = result.job
            key = point_of(job).sweep.name, job.cell.pair, job.tests[0].name, signature_of(job)
            groups[key].append((runs, result))
    for (_, pair, test, signature), members in groups.items():
        sweep = point_of(max((result.job for _, result in members), key=lambda job: job.planned)).sweep
        axes = _plotted_axes(sweep)
        by_series: dict[tuple[SystemRuns, str], list[JobResult]] = defaultdict(list)
        fixed_axes = set(sweep.varying) - set(axes)
        for runs, result in members:
            fixed = {axis: value for axis, value in point_of(result.job).values.items() if axis in fixed_axes}
            cell = result.job.cell.id.partition("/")[2] if len(runs.cells) > 1 else ""
            name = " ".join(part for part in (runs.title, cell, show_values(fixed)) if part)
            by_series[runs, name].append(result)
        series = [Series(name, runs, axes, results, metric) for (runs, name), results in by_series.items()]
        yield Study(sweep, f"{pair}, on {test}", signature, axes, series)
