"""One set of comparable results, with the intervals, ceilings and grades that the report's tables need."""

from collections.abc import Sequence
from functools import cache, cached_property

from umtbench.analysis.gap import Interval, difference, share_of_gap
from umtbench.analysis.grades import CellFigures
from umtbench.analysis.questions import ceiling_cells
from umtbench.analysis.runs import CellRuns, SystemRuns, by_system
from umtbench.common.errors import InputError
from umtbench.common.parallel import parallel_map
from umtbench.common.store import Text
from umtbench.prepare.model import TestSet
from umtbench.results.comparable import ComparableResults, signature_of
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import ordered_metrics
from umtbench.results.model import Job, TestResult
from umtbench.results.rows import scored_jobs
from umtbench.results.statistics import read_statistics, resample_test
from umtbench.scoring.metrics import Metric, Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.statistics import SentenceStatistics, sentence_statistics
from umtbench.scoring.untranslated import is_in_target_script, untranslated
from umtbench.stats.bootstrap import Floats, ResampledScores
from umtbench.stats.significance import Estimate, estimate_mean
from umtbench.suite.protocol import CellOutline, ProtocolStep, check_protocol, runs_cell


class SuiteAnalysis:
    def __init__(
        self, folder: ResultsFolder, comparable: ComparableResults, headline: str | None = None
    ) -> None:
        self.folder, self.comparable = folder, comparable
        self.metrics = ordered_metrics(comparable.results, headline)
        self.headline = self.metrics[0]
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
        self.figures = cache(self._figures)
        self._resample_bleu = cache(self._resample_outputs)

    @cached_property
    def resampled(self) -> dict[CellRuns, dict[Metric, ResampledScores]]:
        """The bootstrap scores of each scored cell, for the metrics that all its scored seeds have."""
        scored = [cell for runs in self.systems for cell in runs.cells.values() if cell.scored]
        # In order of test size, so that the samples for each size are drawn once.
        scored.sort(key=lambda cell: cell.job.tests[0].source.lines)
        return dict(zip(scored, parallel_map(self._resample, scored, self.metrics), strict=True))

    def _resample(self, cell: CellRuns) -> dict[Metric, ResampledScores]:
        test, store = cell.job.tests[0], self.folder.store
        metrics = [m for m in self.metrics if m in DEFAULT_METRICS or cell.has_scores(m, cell.test)]
        by_seed = {r.sample: read_statistics(self.folder, r.job, final, metrics) for r, final in cell.scored}
        return {m: scores for m in metrics if (scores := resample_test(m, by_seed, test, store))}

    def _estimate(self, cell: CellRuns, metric: Metric) -> Estimate | None:
        scores = self.resampled.get(cell, {}).get(metric)
        return estimate_mean(scores) if scores else None

    def bleu(self, cell: CellRuns, test: str, stage: str | None = None) -> ResampledScores | None:
        """Resample BLEU on any test and stage. Return None if there is no score, or its text is lost."""
        if (test, stage) == (cell.test, None) and cell in self.resampled:
            return self.resampled[cell].get(BLEU)
        results = zip(cell.full_runs, cell.test_results(test, stage), strict=True)
        outputs = tuple((run.sample, result.translation.output) for run, result in results if result)
        return self._resample_bleu(cell.job.test(test), cell.job.scoring, outputs) if outputs else None

    def floor(self, cell: CellRuns, test: str) -> ResampledScores | None:
        """Resample the BLEU of copying the source of one of the cell's tests."""
        test_set = cell.job.test(test)
        return self._resample_bleu(test_set, cell.job.scoring, ((0, test_set.source),))

    def gain(self, cell: CellRuns, test: str) -> Interval | None:
        system = self.bleu(cell, test)
        floor = system and self.floor(cell, test)
        return difference(system, floor) if system and floor else None

    def untranslated(self, cell: CellRuns, test: str) -> float | None:
        """The highest percentage of the cell's full runs, or None if none has a text that can be read."""
        results = filter(None, cell.test_results(test))
        try:
            return max((self._language(cell.job.test(test), result)[0] for result in results), default=None)
        except InputError:
            return None

    def _resample_outputs(
        self, test: TestSet, scoring: Scoring, outputs: tuple[tuple[int, Text], ...]
    ) -> ResampledScores | None:
        try:
            by_seed: dict[int, SentenceStatistics] = {
                seed: {BLEU: self._bleu_statistics(output, test, scoring)} for seed, output in outputs
            }
            return resample_test(BLEU, by_seed, test, self.folder.store)
        except InputError:
            return None

    def _bleu_statistics(self, output: Text, test: TestSet, scoring: Scoring) -> Floats:
        """Use the statistics that a job stored for the same output, as `copy` does for the floor."""
        if stored := self._headlines.get((output, test.references, scoring)):
            return read_statistics(self.folder, *stored, [BLEU])[BLEU]
        lines, *references = map(self.folder.store.read, (output, *test.references))
        return sentence_statistics(BLEU, lines, references, scoring)

    @cached_property
    def _headlines(self) -> dict[tuple[Text, tuple[Text, ...], Scoring], tuple[Job, TestResult]]:
        return {
            (final.translation.output, result.job.tests[0].references, result.job.scoring): (
                result.job,
                final,
            )
            for result, final in scored_jobs(self.comparable.results)
        }

    def _figures(self, cell: CellRuns) -> CellFigures | None:
        """Return None if the cell has not ended, or if a stored text that its grade needs cannot be read."""
        if not cell.has_ended:
            return None
        if not cell.scored:
            return CellFigures(gain=None, has_failed_run=True)
        system, floor = self.bleu(cell, cell.test), self.floor(cell, cell.test)
        try:
            languages = [self._language(cell.job.tests[0], final) for _, final in cell.scored]
        except InputError:
            return None
        if not (system and floor):
            return None
        chosen = self.ceiling_of(cell.job, cell.job.system.pretraining)
        ceiling = chosen and self.bleu(chosen[1], cell.test)
        return CellFigures(
            gain=difference(system, floor),
            share=share_of_gap(system, floor, ceiling) if ceiling else None,
            untranslated=max(share for share, _ in languages),
            in_target_script=all(in_script for _, in_script in languages),
            has_failed_run=cell.has_failed_run,
            has_run_at_floor=cell.runs_at_floor > 0,
            has_collapsed_lexicon=cell.collapsed_lexicons > 0,
        )

    def _language(self, test: TestSet, result: TestResult) -> tuple[float, bool]:
        """Return `untranslated` and `in_target_script`, computed from the text if they were not stored."""
        scored = result.scored
        if scored.untranslated is not None and scored.in_target_script is not None:
            return scored.untranslated, scored.in_target_script
        texts = test.source, result.translation.output, *test.references
        source, output, *references = map(self.folder.store.read, texts)
        return untranslated(source, output, references), is_in_target_script(output, references)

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

    def ceiling_cells(self, job: Job) -> list[CellOutline]:
        """Return the supervised cells that may be the ceiling on the job's headline test, the best first."""
        test = job.tests[0].name
        cells = self.cells_with_signature(ceiling_cells(self.cells, job.cell, test), test, signature_of(job))
        return [cell for cell in cells if cell.id not in self.jobs or test in self.jobs[cell.id].floors]

    def ceiling_of(self, job: Job, pretraining: str = "none") -> tuple[SystemRuns, CellRuns] | None:
        """Choose a supervised system: the suite's baseline if it has a score, else the best."""
        test = job.tests[0].name
        preference = {
            (runs, cell): (bool(cell.scored), -position, runs.system.baseline, cell.mean_bleu_on(test) or 0)
            for position, outline in enumerate(self.ceiling_cells(job))
            for runs in self.systems
            if runs.supervised and runs.system.pretraining in ("none", pretraining)
            if (cell := runs.cells.get(outline.id)) and cell.full_runs and test in cell.job.floors
        }
        return max(preference, key=preference.__getitem__, default=None)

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
