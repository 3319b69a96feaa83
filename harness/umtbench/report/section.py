"""One section of the report: its results, the links to its pages, and the table entry for a cell's score."""

from dataclasses import replace
from functools import cache, partial
from statistics import fmean

from umtbench.analysis.published import load_paper
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.analysis.verdicts import judge_system
from umtbench.html.grid import BELOW, NOT_APPLICABLE, NOT_RUN, PARTIAL, Entry, Label, Link, number_entry
from umtbench.html.site import Site
from umtbench.results.model import Job
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU


class ReportSection:
    def __init__(self, analysis: SuiteAnalysis, site: Site, prefix: str) -> None:
        """`prefix` starts the names of this section's files, so that they differ from other sections'."""
        self.analysis, self.site, self.prefix = analysis, site, prefix
        self.system_pages = {runs: site.address(prefix, "system", runs.title) for runs in analysis.systems}
        self.cell_pages = {cell: site.address(prefix, "cell", cell) for cell in analysis.jobs}
        comparable = analysis.comparable
        self.published = load_paper().cells(comparable.suite, comparable.tier, comparable.split)
        self.answers = cache(partial(judge_system, analysis))

    def system_link(self, runs: SystemRuns) -> Label:
        model = runs.system.server_model
        title = f"{runs.title} with {model}" if model else runs.title
        return Link(title, self.system_pages[runs]) if runs in self.system_pages else title

    def cell_link(self, name: str) -> Label:
        return Link(name, self.cell_pages[name]) if name in self.cell_pages else name

    def ceiling_entry(self, job: Job, pretraining: str = "none", metric: Metric = BLEU) -> Entry:
        """Show the supervised score on the job's headline test, and say which system and corpus gave it."""
        ceiling = self.analysis.ceiling_of(job, pretraining)
        if ceiling is None:
            return NOT_RUN if self.analysis.ceiling_cells(job) else NOT_APPLICABLE
        runs, cell = ceiling
        entry = self.score_entry(cell, job.tests[0].name, metric=metric)
        overrides = [f"{name}={runs.system.params[name]}" for name in runs.system.overridden]
        return replace(entry, details=[f"{runs.title} on {cell.job.cell.corpus}", *overrides, *entry.details])

    def floor_entry(self, cell: CellRuns) -> Entry:
        """Show the headline metric's score of copying the source."""
        metric = self.analysis.headline
        return number_entry(cell.floor_on(metric, cell.test), "muted", metric.decimals)

    def score_entry(
        self, cell: CellRuns | None, test: str | None = None, stage: str | None = None, metric: Metric = BLEU
    ) -> Entry:
        """Show the mean score of the full runs. If there are several, list each one, even if it failed."""
        if cell is None or not cell.full_runs:
            return NOT_RUN
        test, href = test or cell.test, self.cell_pages[cell.job.cell.id]
        if test not in cell.job.floors:
            return NOT_APPLICABLE
        runs = list(zip(cell.full_runs, cell.test_results(test, stage), strict=True))
        scored = [(run, score) for run, score in runs if score]
        if not scored:
            statuses = list(
                dict.fromkeys(result.status for result in cell.full_runs if result.status != "ok")
            )
            if not statuses:
                return NOT_APPLICABLE
            return Entry(", ".join(statuses), kind="failed" if cell.has_failed_run else "muted", href=href)
        if not cell.has_scores(metric, test, stage):
            return NOT_APPLICABLE

        mean = fmean(score.score(metric) or 0 for _, score in scored)
        below = sum(run.below_floor(score) for run, score in scored)
        details, marks = [], PARTIAL if len(scored) < len(runs) else ""
        if len(runs) > 1:
            seeds = [
                metric.show(score.score(metric) or 0) if score else run.status.replace("ok", "n/a")
                for run, score in runs
            ]
            which = "" if len(scored) == len(runs) else f"{len(scored)} of {len(runs)} seeds: "
            details.append(f"mean of {which}{', '.join(seeds)}")
        entry = Entry(metric.show(mean), mean, decimals=metric.decimals, marks=marks, details=details)
        if below:
            note = "at the floor" if len(runs) == 1 else f"{below} of {len(scored)} at the floor"
            entry = replace(entry, marks=BELOW + marks, details=[*details, note], kind="collapsed")
        estimate = self.analysis.estimate(cell, metric) if (test, stage) == (cell.test, None) else None
        return replace(entry, margin=estimate.margin, href=href) if estimate else entry
