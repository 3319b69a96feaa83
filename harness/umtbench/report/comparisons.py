"""Tables that compare systems: every metric with its interval, and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from umtbench.analysis.runs import SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.units import counted
from umtbench.html.entries import describe_directions, estimate_entry
from umtbench.html.grid import NOT_APPLICABLE, SIGNIFICANT, Entry, Grid, GridRow, number_entry, signed
from umtbench.report.paper_tables import INTERVAL_NOTE
from umtbench.report.section import ReportSection
from umtbench.report.signatures import with_signatures
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import METRICS
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells
from umtbench.stats.significance import ScoreDifference, holm, is_significant


def comparison_tables(section: ReportSection, cells: Sequence[str]) -> list[Grid]:
    return [_score_table(section, cells), *_paired_tests(section, cells)]


def _score_table(section: ReportSection, cells: Sequence[str]) -> Grid:
    analysis, signatures = section.analysis, []
    rows: list[GridRow] = []
    for name, runs in product(cells, analysis.systems):
        if (cell := runs.cells.get(name)) and cell.full_runs:
            entries = [
                section.bleu_entry(cell)
                if metric is BLEU
                else estimate_entry(analysis.estimate(cell, metric), metric.decimals)
                for metric in METRICS
            ]
            entries += [number_entry(cell.floor, "muted"), number_entry(len(cell.scored), digits=0)]
            system = section.system_link(runs)
            rows.append(([section.cell_link(name), system] if len(cells) > 1 else [system], entries))
            signatures.append(cell.signature)
    caption = f"Mean scores of the last stage on each cell's first test. {describe_directions(METRICS)}"
    labels = ["Cell", "System"] if len(cells) > 1 else ["System"]
    columns = [*(metric.title for metric in METRICS), "Floor", "Seeds scored"]
    grid = Grid("Scores", caption + INTERVAL_NOTE, labels, columns, rows)
    return with_signatures(analysis.comparable, grid, signatures)


def _paired_tests(section: ReportSection, cells: Sequence[str]) -> Iterator[Grid]:
    """Yield a table for each metric, BLEU signature and track. Different signatures are never averaged."""
    analysis = section.analysis
    metrics = [metric for metric in METRICS if metric.has_paired_tables]
    for metric, signature in product(metrics, analysis.comparable.signatures):
        names = [name for name in cells if analysis.signature(name) == signature]
        tracks: dict[str, list[SystemRuns]] = defaultdict(list)
        for runs in analysis.systems:
            if _usable_cells(analysis, runs, metric, names):
                tracks[runs.system.track].append(runs)
        for systems in tracks.values():
            if grid := _paired_table(section, systems, metric, names):
                yield with_signatures(analysis.comparable, grid, [signature] * len(grid.rows))


def _paired_table(
    section: ReportSection, systems: Sequence[SystemRuns], metric: Metric, cells: Sequence[str]
) -> Grid | None:
    """Compare the systems of one track. Return None if no two of them have scores on the same cell."""
    analysis, tests = section.analysis, []
    usable = {runs: _usable_cells(analysis, runs, metric, cells) for runs in systems}
    for first, second in combinations(systems, 2):
        shared = [name for name in usable[first] if (name, usable[first][name]) in usable[second].items()]
        a, b = (_mean_over(analysis, runs, metric, shared) for runs in (first, second))
        if a and b:
            details = [counted(len(shared), "cell")] if len(cells) > 1 else []
            tests.append((first, second, ScoreDifference.between(a, b), details))
    if not tests:
        return None
    entries = {(runs, runs): Entry("") for runs in systems}
    p_values = holm([difference.p_two_sided for _, _, difference, _ in tests])
    for (first, second, difference, details), p_value in zip(tests, p_values, strict=True):
        entries[first, second] = _difference_entry(metric, difference.size, p_value, details)
        entries[second, first] = _difference_entry(metric, -difference.size, p_value, details)
    rows: list[GridRow] = [
        ([section.system_link(a)], [entries.get((a, b), NOT_APPLICABLE) for b in systems]) for a in systems
    ]
    where = ", over the cells where both have a score" if len(cells) > 1 else ""
    caption = (
        f"The row's mean {metric.title} minus the column's{where}. {describe_directions([metric])}"
        "The test is two-sided and paired by document. With several seeds, it includes the variance between "
        f"them. The p-values have Holm's correction within this table. Track: {systems[0].system.track}. "
        "A system is left out of a cell in which one of its full runs failed."
    )
    title = "Paired tests" if metric is BLEU else f"Paired tests, {metric.title}"
    return Grid(title, caption, ["System"], [runs.title for runs in systems], rows)


def _usable_cells(
    analysis: SuiteAnalysis, runs: SystemRuns, metric: Metric, cells: Sequence[str]
) -> dict[str, str | None]:
    """Map each cell that has the metric and no failed job to its signature in `metric_signatures`, if any."""
    usable = {}
    for name in cells:
        if (
            (cell := runs.cells.get(name))
            and not cell.has_failed_run
            and metric in analysis.resampled.get(cell, {})
        ):
            _, final = cell.scored[0]
            usable[name] = final.measured.metric_signatures.get(metric.name) if final.measured else None
    return usable


def _mean_over(
    analysis: SuiteAnalysis, runs: SystemRuns, metric: Metric, cells: Sequence[str]
) -> ResampledScores | None:
    """Average over the cells, with the seeds that the system has on every one of them."""
    by_cell = [analysis.resampled[runs.cells[name]][metric] for name in cells]
    seeds = list(set.intersection(*(set(cell.seeds) for cell in by_cell))) if by_cell else []
    if not seeds:
        return None
    return mean_over_cells([c if len(c) == len(seeds) else c[np.isin(c.seeds, seeds)] for c in by_cell])


def _difference_entry(metric: Metric, size: float, p_value: float, details: list[str]) -> Entry:
    if is_significant(p_value):
        return Entry(signed(size, metric.decimals), size, p_value=p_value, details=details, marks=SIGNIFICANT)
    return Entry(signed(size, metric.decimals), size, p_value=p_value, details=details, kind="muted")
