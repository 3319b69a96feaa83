"""The best point of a sweep on dev text, over all its cells, and the command that runs it on the test."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from statistics import fmean

from umtbench.analysis.runs import SystemRuns, by_system
from umtbench.common.errors import InputError
from umtbench.common.tables import one_line
from umtbench.common.units import counted
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import ordered_metrics
from umtbench.results.model import Job, Point
from umtbench.results.rows import JobResult, scored_jobs
from umtbench.results.statistics import read_statistics, resample_test
from umtbench.scoring.metrics import Metric
from umtbench.settings import keys_of_command, run_command
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells
from umtbench.stats.significance import ScoreDifference, is_significant
from umtbench.suite.sweep import NO_SWEEP, SIZES, show_values

_LABEL = "tuned"

_ByCell = dict[str, list[JobResult]]


@dataclass(frozen=True)
class BestPoint:
    runs: SystemRuns
    sweep: str
    metric: Metric
    cells: list[str]
    means: dict[str, float | None]
    """By point. None if one of its jobs has no score, which rules the point out."""
    best: str
    second: str | None
    lead: ScoreDifference | None
    """Over the second point."""
    command: str

    @property
    def summary(self) -> str:
        mean, metric = self.means[self.best] or 0, self.metric
        text = (
            f"Best point of the sweep '{self.sweep}' for {self.runs.title}: {self.best}, with a mean "
            f"{metric.title} of {metric.show(mean, 2)} on the dev text of {counted(len(self.cells), 'cell')}."
        )
        if self.lead:
            lead = f"{metric.show(abs(self.lead.size), 2)} ±{metric.show(self.lead.margin, 2)}"
            chance = "" if is_significant(self.lead.p_two_sided) else ", which may be chance"
            text += f" It leads {self.second} by {lead}{chance}."
        if left_out := list(self.means.values()).count(None):
            text += f" Left out, for a job with no score: {counted(left_out, 'point')}."
        return text


def best_points(
    systems: Sequence[SystemRuns], metric: Metric, folder: ResultsFolder, out: Path = Path("runs")
) -> Iterator[BestPoint]:
    """Yield one for each system and sweep that has several points. `out` is the folder as a user names it."""
    for runs in systems:
        sweeps: dict[str, dict[str, _ByCell]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for result in runs.results:
            job, point = result.job, result.job.point
            if point and job.split == "dev" and not (job.system.baseline or point.sweep.train_on_test):
                sweeps[point.sweep.name][show_values(point.values)][job.cell.id].append(result)
        for name, points in sweeps.items():
            cells = list(dict.fromkeys(cell for by_cell in points.values() for cell in by_cell))
            means = {point: _mean(by_cell, cells, metric) for point, by_cell in points.items()}
            ranked = sorted(
                (p for p in means if means[p] is not None), key=lambda p: -metric.sign * (means[p] or 0)
            )
            if len(points) < 2 or not ranked:
                continue
            best, second = [*ranked, None][:2]
            assert best is not None
            first, other = (_resample(points[p], metric, folder) if p else None for p in (best, second))
            lead = ScoreDifference.between(first, other) if first and other else None
            job = max((r.job for results in points[best].values() for r in results), key=lambda j: j.planned)
            assert job.point is not None
            command = _test_command(job, job.point, cells, len(runs.results[0].suite.cells), out)
            yield BestPoint(runs, name, metric, cells, means, best, second, lead, command)


def describe_best_points(results: Sequence[JobResult], out: Path) -> Iterator[str]:
    if any(result.job.point for result in results):
        metric, folder = ordered_metrics(results)[0], ResultsFolder.open(out)
        for point in best_points(by_system(results), metric, folder, out):
            yield f"{one_line(point.summary)}\nThis runs it on the test:\n  {point.command}"


def _mean(by_cell: _ByCell, cells: Sequence[str], metric: Metric) -> float | None:
    """Each cell counts alike, whatever its number of repeats."""
    means = []
    for cell in cells:
        scores = [r.headline.score(metric) if r.headline else None for r in by_cell.get(cell, ())]
        if not scores or None in scores:
            return None
        means.append(fmean(score or 0 for score in scores))
    return fmean(means)


def _resample(by_cell: _ByCell, metric: Metric, folder: ResultsFolder) -> ResampledScores | None:
    """Return None if a text is lost, or if the cells differ in their repeats."""
    cells: list[ResampledScores] = []
    for results in by_cell.values():
        try:
            repeats = {r.sample: read_statistics(folder, r.job, f, [metric]) for r, f in scored_jobs(results)}
            scores = resample_test(metric, repeats, results[0].job.tests[0], folder.store)
        except InputError:
            return None
        if scores is None:
            return None
        cells.append(scores)
    return mean_over_cells(cells) if len({len(cell) for cell in cells if not cell.is_fixed}) < 2 else None


def _test_command(job: Job, point: Point, cells: Sequence[str], suite_cells: int, out: Path) -> str:
    """A point of parameters alone becomes an ordinary run. One with a size of text stays in its sweep."""
    keys = {
        key: value
        for key, value in keys_of_command(job.command).items()
        if key not in ("split", "sweep", "point", "cells") and not key.startswith("system.")
    }
    if "," in keys.setdefault("system", job.system.origin):
        keys["system"] = job.system.origin
    params = {name: job.system.params[name] for name in job.system.overridden}
    if len(cells) < suite_cells:
        keys["cells"] = ",".join(map(escape, cells))
    if point.values.keys() & set(SIZES) or point.sweep.repeat_by:
        keys |= {"sweep": point.sweep.name, "point": show_values(point.values)}
    else:
        # The label keeps any results with the system's own settings, to compare with.
        keys |= {"sweep": NO_SWEEP, "label": "-".join(filter(None, [job.system.label, _LABEL]))}
        params |= point.sweep.params(point.values, point.repeat)
    if out != Path("runs"):
        keys["out"] = str(out)
    return run_command(keys, params, build={})
