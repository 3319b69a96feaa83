"""One set of comparable results, with the intervals and ceilings that the report's tables need."""

from collections.abc import Sequence
from functools import cache, cached_property

from umtbench.analysis.runs import CellRuns, SystemRuns, by_system
from umtbench.results.comparable import ComparableResults, signature_of
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import test_digest
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.statistics import resample
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.significance import Estimate, estimate_mean
from umtbench.suite.protocol import CellOutline, ProtocolStep, check_protocol, runs_cell


class SuiteAnalysis:
    def __init__(self, folder: ResultsFolder, comparable: ComparableResults) -> None:
        self.folder, self.comparable = folder, comparable
        self.jobs = {result.job.cell.id: result.job for result in comparable.results}
        """One job for each cell that has any. It gives the cell's data."""
        # A job's own cell replaces the suite's, which may have changed since the job ran.
        cells = [*comparable.results[0].suite.cells, *(job.cell for job in self.jobs.values())]
        self.cells = list({cell.id: cell for cell in cells}.values())
        """All the suite's cells, so that tables can tell a cell that was not run from one that is absent."""
        self.jobs_in_order = [self.jobs[cell.id] for cell in self.cells if cell.id in self.jobs]
        self.all_systems = by_system(comparable.results)
        self.systems = [runs for runs in self.all_systems if not runs.system.is_floor]
        """Every system except the one that copies the source."""
        self.systems_under_test = [runs for runs in self.systems if not runs.system.baseline] or self.systems
        self.estimate = cache(self._estimate)

    @cached_property
    def resampled(self) -> dict[CellRuns, dict[Metric, ResampledScores]]:
        """The bootstrap scores of each scored cell, for the metrics that all its scored seeds have."""
        scored = [cell for runs in self.systems for cell in runs.cells.values() if cell.scored]
        # In order of test size, so that the samples for each size are drawn once.
        scored.sort(key=lambda cell: cell.job.tests[0].source.lines)
        return {cell: self._resample(cell) for cell in scored}

    def _resample(self, cell: CellRuns) -> dict[Metric, ResampledScores]:
        test, documents = test_digest(cell.job.tests[0]), cell.job.tests[0].read_documents(self.folder.store)
        by_seed = {r.job.seed: read_statistics(self.folder, r.job, final) for r, final in cell.scored}
        return {
            metric: scores for metric in METRICS if (scores := resample(metric, by_seed, test, documents))
        }

    def _estimate(self, cell: CellRuns, metric: Metric) -> Estimate | None:
        scores = self.resampled.get(cell, {}).get(metric)
        return estimate_mean(scores) if scores else None

    def cells_for(self, runs: SystemRuns) -> list[CellOutline]:
        """Return the suite's cells that this kind of system runs."""
        return [cell for cell in self.cells if runs_cell(runs.system.supervision, cell.condition)]

    def signature(self, cell: str) -> str | None:
        """Return the cell's BLEU signature, or None if the cell was not run."""
        return signature_of(self.jobs[cell]) if cell in self.jobs else None

    def cells_with_signature(
        self, cells: Sequence[CellOutline], test: str, signature: str
    ) -> list[CellOutline]:
        """Drop the cells that score this test under another signature."""
        with_test = [job for job in self.jobs.values() if test in job.floors]
        others = {job.cell.id for job in with_test if signature_of(job, test) != signature}
        return [cell for cell in cells if cell.id not in others]

    def ceiling(
        self, cells: Sequence[CellOutline], test: str, signature: str, pretraining: str = "none"
    ) -> tuple[SystemRuns, CellRuns] | None:
        """Choose a supervised system on this test: the suite's baseline if it has a score, else the best."""
        cells = self.cells_with_signature(cells, test, signature)
        candidates = [
            (runs, cell)
            for runs in self.systems
            if runs.supervised and runs.system.pretraining in ("none", pretraining)
            for outline in cells
            if (cell := runs.cells.get(outline.id)) and cell.full_runs and test in cell.job.floors
        ]

        def preference(candidate: tuple[SystemRuns, CellRuns]) -> tuple[bool, bool, float]:
            mean = candidate[1].mean_bleu_on(test)
            return mean is not None, candidate[0].system.baseline, mean or 0

        return max(candidates, key=preference, default=None)

    @property
    def protocol(self) -> list[ProtocolStep]:
        """The protocol's steps. The last is checked for each system, on cells where a full run has ended."""
        *steps, last = check_protocol(self.cells, ())
        judged = [runs for runs in self.systems if not runs.supervised and not runs.system.baseline]
        lacks = []
        for runs in judged:
            ended = {name for name, cell in runs.cells.items() if cell.scored or cell.has_failed_run}
            lacks += [f"{runs.title}: {lack}" for lack in check_protocol(self.cells, ended)[-1].lacks]
        return [*steps, ProtocolStep(last.title, lacks) if judged else last]
