"""How results vary with the seed: Table 5 of Marchisio et al. (2020), and every rerun."""

import pandas as pd

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.html.entries import rate
from umtbench.html.grid import BELOW, NOT_APPLICABLE, Entry, Grid, GridRow, figure
from umtbench.report.layout import Layout
from umtbench.report.quoted import BLI_COLUMNS, QUOTED, bli_entries
from umtbench.results.rows import COLLAPSED_BLI, JobResult

_BLI = "BLI is the accuracy of the lexicon just after mapping, in percent; an unknown word counts as wrong."


def summary(layout: Layout) -> Grid:
    rows: list[GridRow] = []
    for outline in layout.evidence.cells:
        name, count = outline.id, len(rows)
        for runs in layout.evidence.systems:
            if (cell := runs.cells.get(name)) and (cell.blis or len(cell.full) > 1):
                rows.append(([layout.cell(name), layout.system(runs)], _summary(cell)))
        if len(rows) > count and (quoted := layout.quoted.get(name)) and quoted.bli:
            rows.append(([layout.cell(name), QUOTED], [*bli_entries(quoted.bli), NOT_APPLICABLE]))
    caption = (
        "BLI over reruns, as in the paper's Table 5. "
        f"{_BLI} A lexicon under {COLLAPSED_BLI:g}% has collapsed. "
        "The last column counts full runs. In brackets, each rate's exact 95% interval."
    )
    columns = [*BLI_COLUMNS, "Collapsed", "Below the floor"]
    return Grid("Stability", caption, ["Cell", "System"], columns, rows)


def _summary(cell: CellRuns) -> list[Entry]:
    blis = pd.Series(cell.blis, dtype=float)
    spread = [figure(None if pd.isna(value) else value) for value in blis.agg(["min", "max", "mean", "std"])]
    lost = sum(result.failed for result in cell.results) if cell.blis else 0
    below = sum(result.below_floor(final) for result, final in cell.scored)
    return [
        *spread,
        rate(int((blis < COLLAPSED_BLI).sum()), len(blis), lost),
        rate(below, len(cell.scored), sum(result.failed for result in cell.full)),
    ]


def by_seed(layout: Layout, runs: SystemRuns) -> Grid:
    has_lexicons = any(cell.blis for cell in runs.cells.values())
    cells = {name: cell for name, cell in runs.cells.items() if has_lexicons and cell.job.dictionary}
    seeds = sorted({result.job.seed for cell in cells.values() for result in cell.results})
    rows: list[GridRow] = []
    for name, cell in cells.items():
        found = {result.job.seed: _bli(result) for result in cell.results}
        coverage = pd.Series([r.lexicon.score.coverage for r in cell.results if r.lexicon], dtype=float)
        entries = [found.get(seed, NOT_APPLICABLE) for seed in seeds]
        entries.append(figure(coverage.mean() if cell.blis else None))
        if words := cell.job.dictionary:
            origin = ", automatically extracted" if words.extracted else ""
            rows.append(([layout.cell(name), f"{words.words.lines:,} words{origin}"], entries))
    columns = [*(f"Seed {seed}" for seed in seeds), "Coverage"]
    return Grid("BLI by seed", _BLI, ["Cell", "Dictionary"], columns, rows)


def _bli(result: JobResult) -> Entry:
    if result.lexicon is None:
        if result.status == "ok":
            return NOT_APPLICABLE
        return Entry(result.status, kind="failed" if result.failed else "muted")
    bli = result.lexicon.score.bli
    return Entry(f"{bli:.1f}", bli, marks=BELOW, kind="collapsed") if bli < COLLAPSED_BLI else figure(bli)
