"""Systems side by side: every metric with its interval, and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.runs import SystemRuns
from umtbench.common.units import counted
from umtbench.html.entries import describe_directions, estimated
from umtbench.html.grid import NOT_APPLICABLE, SIGNIFICANT, Entry, Grid, GridRow, figure, signed
from umtbench.report.layout import Layout
from umtbench.report.paper_tables import INTERVAL
from umtbench.report.signatures import with_signatures
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.registry import METRICS
from umtbench.stats.bootstrap import ResampledScores, mean_over_cells
from umtbench.stats.significance import ScoreDifference, holm, is_significant


def scores(layout: Layout, cells: Sequence[str]) -> Grid:
    several = len(cells) > 1
    rows: list[GridRow] = []
    signatures = []
    for name in cells:
        for runs in layout.evidence.systems:
            if (cell := runs.cells.get(name)) and cell.full:
                entries = [
                    layout.bleu(cell) if metric is BLEU else estimated(layout.evidence.estimate(cell, metric))
                    for metric in METRICS
                ]
                entries += [figure(cell.floor, "muted"), figure(len(cell.scored), digits=0)]
                rows.append(([*[layout.cell(name)] * several, layout.system(runs)], entries))
                signatures.append(cell.signature)
    caption = f"At the last stage, on the headline test. {describe_directions(METRICS)}{INTERVAL}"
    labels = ["Cell", "System"] if several else ["System"]
    grid = Grid(
        "Scores", caption, labels, [*(metric.title for metric in METRICS), "Floor", "Seeds scored"], rows
    )
    return with_signatures(layout.evidence.comparable, grid, signatures)


def paired_tests(layout: Layout, cells: Sequence[str]) -> Iterator[Grid]:
    """Scores of different signatures are never averaged, so each signature has its own tables."""
    evidence = layout.evidence
    metrics = [metric for metric in METRICS if metric.has_paired_tables]
    for metric, signature in product(metrics, evidence.comparable.signatures):
        names = [name for name in cells if evidence.signature(name) == signature]
        tracks: dict[str, list[SystemRuns]] = defaultdict(list)
        for runs in evidence.systems:
            if _usable_cells(evidence, runs, metric, names):
                tracks[runs.system.track].append(runs)
        for systems in tracks.values():
            if grid := _paired_table(layout, systems, metric, names):
                yield with_signatures(evidence.comparable, grid, [signature] * len(grid.rows))


def _paired_table(
    layout: Layout, systems: Sequence[SystemRuns], metric: Metric, cells: Sequence[str]
) -> Grid | None:
    """Compare the systems of one track. Return None if no two of them have scores on the same cell."""
    evidence, tests = layout.evidence, []
    usable = {runs: _usable_cells(evidence, runs, metric, cells) for runs in systems}
    for first, second in combinations(systems, 2):
        shared = [name for name in usable[first] if (name, usable[first][name]) in usable[second].items()]
        a, b = (_mean_over(evidence, runs, metric, shared) for runs in (first, second))
        if a and b:
            details = [counted(len(shared), "cell")] if len(cells) > 1 else []
            tests.append((first, second, ScoreDifference.between(a, b), details))
    if not tests:
        return None
    entries = {(runs, runs): Entry("") for runs in systems}
    p_values = holm([difference.p_two_sided for _, _, difference, _ in tests])
    for (first, second, difference, details), p_value in zip(tests, p_values, strict=True):
        entries[first, second] = _difference_entry(difference.size, p_value, details)
        entries[second, first] = _difference_entry(-difference.size, p_value, details)
    rows = [([layout.system(a)], [entries.get((a, b), NOT_APPLICABLE) for b in systems]) for a in systems]
    where = ", over the cells where both have a score" if len(cells) > 1 else ""
    caption = (
        f"The row's mean {metric.title} minus the column's{where}. {describe_directions([metric])}"
        "The test is two-sided and paired by sentence, counts the spread of seeds where there are several, "
        f"and has Holm's correction over this table. Track: {systems[0].system.track}. "
        "A system is left out of a cell in which one of its jobs failed."
    )
    title = "Paired tests" if metric is BLEU else f"Paired tests, {metric.title}"
    return Grid(title, caption, ["System"], [runs.title for runs in systems], rows)


def _usable_cells(
    evidence: Evidence, runs: SystemRuns, metric: Metric, cells: Sequence[str]
) -> dict[str, str | None]:
    """Map each cell that has the metric and no failed job to its signature in `metric_signatures`, if any."""
    usable = {}
    for name in cells:
        if (cell := runs.cells.get(name)) and not cell.failed and metric in evidence.resampled.get(cell, {}):
            _, final = cell.scored[0]
            usable[name] = final.measured.metric_signatures.get(metric.name) if final.measured else None
    return usable


def _mean_over(
    evidence: Evidence, runs: SystemRuns, metric: Metric, cells: Sequence[str]
) -> ResampledScores | None:
    """Average over the cells, with the seeds that the system has on every one of them."""
    by_cell = [evidence.resampled[runs.cells[name]][metric] for name in cells]
    seeds = list(set.intersection(*(set(cell.seeds) for cell in by_cell))) if by_cell else []
    if not seeds:
        return None
    return mean_over_cells([c if len(c) == len(seeds) else c[np.isin(c.seeds, seeds)] for c in by_cell])


def _difference_entry(size: float, p_value: float, details: list[str]) -> Entry:
    if is_significant(p_value):
        return Entry(signed(size), size, p_value=p_value, details=details, marks=SIGNIFICANT)
    return Entry(signed(size), size, p_value=p_value, details=details, kind="muted")
