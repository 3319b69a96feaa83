"""All that one edition's results hold, ready to be judged and tabled."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from umtbench.analysis.runs import CellRuns, SystemRuns, by_system
from umtbench.results.comparable import ComparableResults, signature_of
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, TestResult
from umtbench.results.rows import test_digest
from umtbench.scoring.statistics import Floats, measure
from umtbench.stats.estimates import Resampled, Seeds
from umtbench.suite.protocol import CellOutline, ProtocolStep, check_protocol, runs_cell


def read_statistics(folder: ResultsFolder, job: Job, final: TestResult) -> Floats:
    """Of an output on the headline test: those stored when it was scored, or else from its text."""
    if final.measured and (path := folder.statistics(final.measured.id)).exists():
        return np.asarray(np.load(path))
    output, *references = map(folder.store.read, (final.translation.output, *job.tests[0].references))
    return measure(output, references, *job.scoring)


class Evidence:
    def __init__(
        self, folder: ResultsFolder, edition: ComparableResults, suite: Sequence[CellOutline]
    ) -> None:
        self.folder, self.edition = folder, edition
        self.jobs = {result.job.cell.id: result.job for result in edition.results}
        """A job of each cell that has one, for its data."""
        # In an earlier edition, the cells are as they were then.
        self.cells = list(
            {cell.id: cell for cell in (*suite, *(j.cell for j in self.jobs.values()))}.values()
        )
        """All of the suite's, so that a cell that was not run differs from one that does not exist."""
        self.everyone = by_system(edition.results)
        self.systems = [runs for runs in self.everyone if not runs.system.is_floor]
        self.tested = [runs for runs in self.systems if not runs.system.baseline] or self.systems

    @cached_property
    def seeds(self) -> dict[CellRuns, Seeds]:
        """For each system's cell that has a score."""
        scored = [cell for runs in self.systems for cell in runs.cells.values() if cell.scored]
        # Test by test, so that the samples of each are drawn once.
        return {
            cell: self._resampled(cell) for cell in sorted(scored, key=lambda c: c.job.tests[0].source.id)
        }

    def _resampled(self, cell: CellRuns) -> Seeds:
        test = test_digest(cell.job.tests[0])
        return Seeds(
            {
                result.job.seed: Resampled.of(read_statistics(self.folder, result.job, final), test)
                for result, final in cell.scored
            }
        )

    def cells_for(self, runs: SystemRuns) -> list[CellOutline]:
        """The cells that a system of its kind runs."""
        return [cell for cell in self.cells if runs_cell(runs.system.supervision, cell.condition)]

    def signature(self, cell: str) -> str | None:
        """None for a cell that was not run."""
        return signature_of(self.jobs[cell]) if cell in self.jobs else None

    def comparable(self, cells: Sequence[CellOutline], test: str, signature: str) -> list[CellOutline]:
        """Without the cells that score this test under another signature."""
        others = {
            name
            for name, job in self.jobs.items()
            if test in job.floors and signature_of(job, test) != signature
        }
        return [cell for cell in cells if cell.id not in others]

    def ceiling(
        self, cells: Sequence[CellOutline], test: str, signature: str, pretraining: str = "none"
    ) -> tuple[SystemRuns, CellRuns] | None:
        """A supervised system on the same test: the suite's baseline if that has a score, else the best."""
        cells = self.comparable(cells, test, signature)
        candidates = [
            (runs, found)
            for runs in self.systems
            if runs.supervised and runs.system.pretraining in ("none", pretraining)
            for cell in cells
            if (found := runs.cells.get(cell.id)) and found.full and test in found.job.floors
        ]

        def merit(candidate: tuple[SystemRuns, CellRuns]) -> tuple[bool, bool, float]:
            mean = candidate[1].mean(test)
            return mean is not None, candidate[0].system.baseline, mean or 0

        return max(candidates, key=merit, default=None)

    @property
    def protocol(self) -> list[ProtocolStep]:
        """The last step is judged for each system under test, on the cells where a full run has ended."""
        *steps, last = check_protocol(self.cells, ())
        judged = [runs for runs in self.systems if not runs.supervised and not runs.system.baseline]
        lacks = []
        for runs in judged:
            ended = {name for name, cell in runs.cells.items() if cell.scored or cell.failed}
            lacks += [f"{runs.title}: {lack}" for lack in check_protocol(self.cells, ended)[-1].lacks]
        return [*steps, ProtocolStep(last.title, lacks) if judged else last]
