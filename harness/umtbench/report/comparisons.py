"""Systems side by side: three metrics with their intervals, and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.runs import SystemRuns
from umtbench.common.units import counted
from umtbench.html.entries import estimated
from umtbench.html.grid import NOT_APPLICABLE, SIGNIFICANT, Entry, Grid, GridRow, figure, signed
from umtbench.report.layout import Layout
from umtbench.report.paper_tables import INTERVAL
from umtbench.report.signatures import with_signatures
from umtbench.scoring.statistics import METRICS
from umtbench.stats.estimates import Difference, holm, pooled
from umtbench.stats.noise import Runs


def scores(layout: Layout, cells: Sequence[str]) -> Grid:
    several = len(cells) > 1
    rows: list[GridRow] = []
    signatures = []
    for name in cells:
        for runs in layout.evidence.systems:
            if (cell := runs.cells.get(name)) and cell.full:
                estimates = layout.evidence.seeds[cell].estimates if cell.scored else {}
                others = [estimated(estimates.get(metric)) for metric in METRICS[1:]]
                entries = [
                    layout.bleu(cell),
                    *others,
                    figure(cell.floor, "muted"),
                    figure(len(cell.scored), digits=0),
                ]
                rows.append(([*[layout.cell(name)] * several, layout.system(runs)], entries))
                signatures.append(cell.signature)
    caption = f"At the last stage, on the headline test. A lower TER is better. {INTERVAL}"
    labels = ["Cell", "System"] if several else ["System"]
    grid = Grid("Scores", caption, labels, [*METRICS, "Floor", "Seeds scored"], rows)
    return with_signatures(layout.evidence.edition, grid, signatures)


def paired_tests(layout: Layout, cells: Sequence[str]) -> Iterator[Grid]:
    """Scores of different signatures are never averaged, so each signature has its own tables."""
    evidence = layout.evidence
    for signature in evidence.edition.signatures:
        own = [name for name in cells if evidence.signature(name) == signature]
        for grid in _by_track(layout, own):
            yield with_signatures(evidence.edition, grid, [signature] * len(grid.rows))


def _by_track(layout: Layout, cells: Sequence[str]) -> Iterator[Grid]:
    """One table for each track that has two systems with scores on these cells."""
    tracks: dict[str, list[SystemRuns]] = defaultdict(list)
    for runs in layout.evidence.systems:
        if _sound(runs, cells):
            tracks[runs.system.track].append(runs)
    for track, systems in tracks.items():
        pairs = {}
        for first, second in combinations(systems, 2):
            shared = _sound(second, _sound(first, cells))
            a, b = (_over(layout.evidence, runs, shared) for runs in (first, second))
            if a and b:
                pairs[first, second] = Difference.between(a, b), len(shared)
        entries = {}
        for (pair, (_, count)), found in zip(
            pairs.items(), holm([d for d, _ in pairs.values()]), strict=True
        ):
            entries[pair] = _difference(found, 1, count if len(cells) > 1 else None)
            entries[pair[::-1]] = _difference(found, -1, count if len(cells) > 1 else None)
        rows: list[GridRow] = [
            (
                [layout.system(a)],
                [entries.get((a, b), Entry("") if a is b else NOT_APPLICABLE) for b in systems],
            )
            for a in systems
        ]
        where = ", over the cells where both have a score" * (len(cells) > 1)
        caption = (
            f"The row's mean BLEU less the column's{where}. "
            "The test is two-sided and paired by sentence, counts the "
            "spread of seeds where there are several, and has Holm's correction over this table. "
            f"Track: {track}. "
            "A system is left out of a cell in which one of its jobs failed."
        )
        if pairs:
            yield Grid("Paired tests", caption, ["System"], [runs.title for runs in systems], rows)


def _sound(runs: SystemRuns, cells: Sequence[str]) -> list[str]:
    return [name for name in cells if (cell := runs.cells.get(name)) and cell.scored and not cell.failed]


def _over(evidence: Evidence, runs: SystemRuns, cells: Sequence[str]) -> Runs | None:
    """With the seeds that it has on every one of the cells."""
    each = [evidence.seeds[runs.cells[name]].bleu for name in cells]
    seeds = set.intersection(*(set(cell.seeds) for cell in each)) if each else set()
    if not seeds:
        return None
    return pooled([cell if len(cell) == len(seeds) else cell[np.isin(cell.seeds, [*seeds])] for cell in each])


def _difference(found: Difference, sign: int, cells: int | None) -> Entry:
    return Entry(
        signed(sign * found.size),
        sign * found.size,
        marks=SIGNIFICANT * found.significant,
        p_value=found.p_value,
        details=[counted(cells, "cell")] if cells else [],
        kind="plain" if found.significant else "muted",
    )
