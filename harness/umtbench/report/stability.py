"""How results vary with the seed: Table 5 of Marchisio et al. (2020), and every rerun."""

import pandas as pd

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.html.entries import collapse_rate_entry
from umtbench.html.grid import COLLAPSED, NOT_APPLICABLE, Entry, Grid, GridRow, number_entry
from umtbench.prepare.vocabulary import MIN_TEACHING_COUNT
from umtbench.report.published_tables import BLI_COLUMNS, PAPER_LABEL, bli_entries
from umtbench.report.section import ReportSection
from umtbench.results.rows import COLLAPSED_BLI, JobResult, is_collapsed

_BLI = (
    "BLI is the lexicon's accuracy just after mapping, in percent. An unknown word counts as wrong. "
    f"Teachable is the share of entries whose word and translation each occur {MIN_TEACHING_COUNT} times or "
    "more in the training text. BLI does not compare across cells that differ in it."
)


def by_cell(section: ReportSection) -> Grid:
    rows: list[GridRow] = []
    for outline in section.analysis.cells:
        name, rows_before = outline.id, len(rows)
        for runs in section.analysis.systems:
            if (cell := runs.cells.get(name)) and (cell.blis or len(cell.full_runs) > 1):
                rows.append(([section.cell_link(name), section.system_link(runs)], _cell_entries(cell)))
        if len(rows) > rows_before and (quoted := section.published.get(name)) and quoted.bli:
            rows.append(
                ([section.cell_link(name), PAPER_LABEL], [*bli_entries(quoted.bli), *[NOT_APPLICABLE] * 2])
            )
    caption = (
        f"BLI over seeds, as in the paper's Table 5. {_BLI} Deviation is the standard deviation. Collapsed "
        f"counts the lexicons with a BLI under {COLLAPSED_BLI:g}%. At the floor counts the full runs with "
        "a BLEU no higher than the floor. The brackets give the exact 95% interval of each rate."
    )
    columns = [*BLI_COLUMNS, "Collapsed", "At the floor", "Teachable, %"]
    return Grid("Stability", caption, ["Cell", "System"], columns, rows)


def _cell_entries(cell: CellRuns) -> list[Entry]:
    blis = pd.Series(cell.blis, dtype=float)
    spread = [
        number_entry(None if pd.isna(value) else value) for value in blis.agg(["min", "max", "mean", "std"])
    ]
    failed = sum(result.failed for result in cell.results) if cell.blis else 0
    return [
        *spread,
        collapse_rate_entry(cell.collapsed_lexicons, len(blis), failed),
        collapse_rate_entry(
            cell.runs_at_floor, len(cell.scored), sum(result.failed for result in cell.full_runs)
        ),
        number_entry(cell.job.teachable if cell.blis else None, digits=0),
    ]


def by_seed(section: ReportSection, runs: SystemRuns) -> Grid:
    has_lexicons = any(cell.blis for cell in runs.cells.values())
    cells = {name: cell for name, cell in runs.cells.items() if has_lexicons and cell.job.dictionary}
    seeds = sorted({result.job.seed for cell in cells.values() for result in cell.results})
    rows: list[GridRow] = []
    for name, cell in cells.items():
        bli_by_seed = {result.job.seed: _bli_entry(result) for result in cell.results}
        coverage = pd.Series([r.lexicon.score.coverage for r in cell.results if r.lexicon], dtype=float)
        entries = [bli_by_seed.get(seed, NOT_APPLICABLE) for seed in seeds]
        entries.append(number_entry(coverage.mean() if cell.blis else None))
        entries.append(number_entry(cell.job.teachable, digits=0))
        if words := cell.job.dictionary:
            origin = ", automatically extracted" if words.extracted else ""
            rows.append(([section.cell_link(name), f"{words.words.lines:,} words{origin}"], entries))
    columns = [*(f"Seed {seed}" for seed in seeds), "Coverage", "Teachable, %"]
    caption = f"{_BLI} Coverage is the mean percentage of the dictionary's words that the lexicon has."
    return Grid("BLI by seed", caption, ["Cell", "Dictionary"], columns, rows)


def _bli_entry(result: JobResult) -> Entry:
    if result.lexicon is None:
        if result.status == "ok":
            return NOT_APPLICABLE
        return Entry(result.status, kind="failed" if result.failed else "muted")
    bli = result.lexicon.score.bli
    return (
        Entry(f"{bli:.1f}", bli, marks=COLLAPSED, kind="collapsed")
        if is_collapsed(bli)
        else number_entry(bli)
    )
