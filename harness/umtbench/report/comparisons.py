"""Tables that compare systems: every metric with its interval, and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.units import counted
from umtbench.html.entries import INTERVAL_NOTE, describe_directions, difference_entry, estimate_entry
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, number_entry
from umtbench.report.section import ReportSection
from umtbench.report.signatures import with_signatures
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.stats.bootstrap import mean_over_shared_seeds
from umtbench.stats.significance import ScoreDifference, holm


def comparison_tables(section: ReportSection, cells: Sequence[str]) -> list[Grid]:
    return [_score_table(section, cells), *_paired_tests(section, cells)]


def _score_table(section: ReportSection, cells: Sequence[str]) -> Grid:
    analysis, signatures = section.analysis, []
    rows: list[GridRow] = []
    for name, runs in product(cells, analysis.systems):
        if (cell := runs.cells.get(name)) and cell.full_runs:
            entries = [
                section.score_entry(cell, metric=metric)
                if metric == analysis.headline
                else estimate_entry(analysis.estimate(cell, metric), metric.decimals)
                for metric in analysis.metrics
            ]
            entries += [section.floor_entry(cell), _seeds_entry(cell)]
            system = section.system_link(runs)
            rows.append(([section.cell_link(name), system] if len(cells) > 1 else [system], entries))
            signatures.append(cell.signature)
    caption = "Mean scores of the last stage on each cell's first test. "
    caption += f"The floor is in {analysis.headline.title}. {describe_directions(analysis.metrics)}"
    labels = ["Cell", "System"] if len(cells) > 1 else ["System"]
    columns = [*(metric.title for metric in analysis.metrics), "Floor", "Seeds scored"]
    grid = Grid("Scores", caption + INTERVAL_NOTE, labels, columns, rows)
    return with_signatures(analysis.comparable, grid, signatures)


def _seeds_entry(cell: CellRuns) -> Entry:
    entry = number_entry(len(cell.scored), digits=0)
    return replace(entry, details=["same for any seed"]) if cell.is_fixed else entry


def _paired_tests(section: ReportSection, cells: Sequence[str]) -> Iterator[Grid]:
    """Yield a table for each metric, BLEU signature and track. Different signatures are never averaged."""
    analysis = section.analysis
    metrics = [m for m in analysis.metrics if m in (analysis.headline, BLEU) or m not in DEFAULT_METRICS]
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
        shared = [name for name in usable[first] if name in usable[second]]
        a, b = (
            mean_over_shared_seeds([analysis.resampled[runs.cells[name]][metric] for name in shared])
            for runs in (first, second)
        )
        if a and b:
            details = [counted(len(shared), "cell")] if len(cells) > 1 else []
            tests.append((first, second, ScoreDifference.between(a, b), details))
    if not tests:
        return None
    entries = {(runs, runs): Entry("") for runs in systems}
    p_values = holm([difference.p_two_sided for _, _, difference, _ in tests])
    for (first, second, difference, details), p_value in zip(tests, p_values, strict=True):
        for pair, size in (((first, second), difference.size), ((second, first), -difference.size)):
            entries[pair] = replace(difference_entry(size, p_value, metric.decimals), details=details)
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
) -> list[str]:
    """The cells that have the metric and no failed job."""
    found = ((name, runs.cells.get(name)) for name in cells)
    return [n for n, c in found if c and not c.has_failed_run and metric in analysis.resampled.get(c, {})]
