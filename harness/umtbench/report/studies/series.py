"""A sweep's results as series: one system along one axis, with every other axis held."""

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
from umtbench.suite.sweep import PARAMETER, SIZES, Sweep, show_values

_TEXT_OF = {"lines": ("src",), "lm_lines": ("mono_trg", "trg"), "dev_lines": ("dev_src",)}
TRAINING_FIGURES = ["unknown", "seconds", "memory", "tuning_seconds", "iterations"]
_FIGURES = ["bleu", "chrf", "below", "training_bleu", *TRAINING_FIGURES]
_TITLES = {"lines": "Training lines", "lm_lines": "Language-model lines", "dev_lines": "Tuning lines"}


def title_of(axis: str) -> str:
    return _TITLES.get(axis, axis.removeprefix(PARAMETER))


def point_of(job: Job) -> Point:
    assert job.point is not None
    return job.point


def position(job: Job, axis: str) -> float | str:
    """A size is the number of lines that the system was given, and not a share."""
    if axis in SIZES:
        return next(job.data.training[name].lines for name in _TEXT_OF[axis] if name in job.data.training)
    value = job.system.params[axis.removeprefix(PARAMETER)]
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return show_values({"": value})[1:]


def _figures(result: JobResult) -> dict[str, float | None]:
    final, seen = result.headline, result.final(TRAINING_TEST)
    training = result.outcome.training if result.outcome else None
    if final is None or training is None:
        return {}
    stats = {name: value for name, value in training.stats.items() if isinstance(value, int | float)}
    return {
        "bleu": final.bleu,
        "chrf": final.scored.scores.chrf,
        "below": result.below_floor(final),
        "training_bleu": seen.bleu if seen else None,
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

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each job: its `status`, a column for each axis, and its figures or NaN."""
        places = pd.DataFrame(
            [{"status": r.status} | {a: position(r.job, a) for a in self.axes} for r in self.results]
        )
        return places.join(pd.DataFrame(map(_figures, self.results), columns=_FIGURES, dtype=float))

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.runs.dropna(subset="bleu")

    def along(self, figure: str) -> pd.DataFrame:
        """By position on its one axis: the `mean` and `std` over the repeats that have the figure."""
        values = self.runs.dropna(subset=figure).groupby(self.axes[0], sort=self.numeric)[figure]
        return values.agg(["mean", "std"])

    @property
    def numeric(self) -> bool:
        return pd.api.types.is_numeric_dtype(self.runs[self.axes[0]])


@dataclass
class Study:
    """One sweep, on the cells that share a pair, a test and a BLEU signature."""

    sweep: Sweep
    scope: str
    signature: str
    axes: list[str]
    """Those that it is drawn along: two for a grid of sizes, and otherwise at most one."""
    series: list[Series]
    tables: list[Grid] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    figures: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """In words, for setting beside the paper's claims."""

    @property
    def title(self) -> str:
        return f"{self.sweep.name}: {self.scope}"

    def find(self, key: str, series: Series, text: str) -> None:
        self.figures[key].append(f"{series.name}: {text}" if len(self.series) > 1 else text)


def _axes(sweep: Sweep) -> list[str]:
    return ["lines", "lm_lines"] if set(sweep.varying[:2]) == {"lines", "lm_lines"} else sweep.varying[:1]


def studies_of(systems: Sequence[SystemRuns]) -> Iterator[Study]:
    groups: dict[tuple[str, str, str, str], list[tuple[SystemRuns, JobResult]]] = defaultdict(list)
    for runs in systems:
        for result in runs.results:
            job = result.job
            key = point_of(job).sweep.name, job.cell.pair, job.tests[0].name, signature_of(job)
            groups[key].append((runs, result))
    for (_, pair, test, signature), members in groups.items():
        sweep = point_of(max((result.job for _, result in members), key=lambda job: job.planned)).sweep
        axes = _axes(sweep)
        lines: dict[tuple[SystemRuns, str], list[JobResult]] = defaultdict(list)
        for runs, result in members:
            values = point_of(result.job).values
            held = {
                axis: value for axis, value in values.items() if axis in sweep.varying and axis not in axes
            }
            cell = result.job.cell.id.partition("/")[2] * (len(runs.cells) > 1)
            lines[runs, " ".join(filter(None, [runs.title, cell, show_values(held)]))].append(result)
        series = [Series(label, runs, axes, results) for (runs, label), results in lines.items()]
        yield Study(sweep, f"{pair}, on {test}", signature, axes, series)
