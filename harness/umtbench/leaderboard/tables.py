"""The leaderboard's tables."""

from collections.abc import Mapping
from dataclasses import replace

from umtbench.analysis.verdicts import gain
from umtbench.html.entries import (
    COST_CAPTION,
    COST_COLUMNS,
    collapse_rate_entry,
    cost_entries,
    estimate_entry,
)
from umtbench.html.grid import (
    BELOW,
    NOT_APPLICABLE,
    NOT_RUN,
    Entry,
    Grid,
    GridRow,
    Link,
    number_entry,
    signed,
)
from umtbench.html.heat_map import shaded
from umtbench.leaderboard.ranking import CheckedCell, CheckedSubmission, Ranking
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import METRICS
from umtbench.stats.significance import estimate_mean

_SCORING_RULES = (
    "A failed job counts as 0 BLEU and chrF, and as collapsed. ± is half the width of the 95% interval. "
    "Where only some seeds of a cell collapse, the interval leaves out the variance that they cause."
)


def ranking_table(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    ranks = [rank for rank, _ in ranking]
    for rank, checked in ranking:
        if rank:
            place = f"{rank} (tied)" if ranks.count(rank) > 1 else str(rank)
            means = [estimate_entry(estimate_mean(checked.overall(metric))) for metric in (BLEU, CHRF)]
        else:
            place, jobs = "unranked", f"{checked.jobs} of {checked.expected_jobs} jobs"
            means = [Entry("incomplete", details=[jobs], kind="muted"), NOT_APPLICABLE]
        worst_bleu, worst_cell = min((cell.bleu.mean, name) for name, cell in checked.cells.items())
        worst = Entry(f"{worst_bleu:.1f}", worst_bleu, details=[worst_cell])
        collapses = collapse_rate_entry(
            sum(int(cell.collapsed.sum()) for cell in checked.cells.values()), checked.jobs
        )
        who_ran_it, *details = checked.origin.split(", ")
        if checked.submission.by:
            details.append(f"by {checked.submission.by}")
        origin = Entry(who_ran_it, details=details, kind="plain" if checked.by_keeper else "muted")
        flag = Entry("none", kind="muted")
        if checked.flags:
            flag = Entry("Close to the references", kind="failed", href=f"{pages[checked.name]}#flags")
        link = Link(system_title(checked, ranking), pages[checked.name])
        rows.append(([place, link], [*means, worst, collapses, origin, flag]))
    caption = f"Means over all cells and seeds 1 to 3. {_SCORING_RULES} So check the collapse rate too."
    columns = ["Mean BLEU", "Mean chrF", "Worst cell", "Collapse rate", "Origin", "Flag"]
    return Grid("Ranking", caption, ["Rank", "System"], columns, rows)


def gain_table(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    def gain_entry(cell: CheckedCell | None) -> Entry:
        if cell is None:
            return NOT_RUN
        above = gain(cell.bleu.mean, cell.floor.bleu)
        details = [f"{len(cell.failures)} failed"] if cell.failures else []
        return Entry(signed(above), above, marks=BELOW if cell.collapsed.any() else "", details=details)

    cell_ids = ranking[0][1].expected_cells
    rows: list[GridRow] = []
    for _, checked in ranking:
        link = Link(system_title(checked, ranking), pages[checked.name])
        rows.append(([link], [gain_entry(checked.cells.get(name)) for name in cell_ids]))
    caption = "Mean BLEU minus the BLEU of copying the source. A failed job counts as 0 BLEU."
    return Grid("Gain over the floor", caption, ["System"], cell_ids, shaded(rows), "heat")


def system_title(checked: CheckedSubmission, ranking: Ranking) -> str:
    """Return the system's title. Add its folder if another system in the track has the same title."""
    title = checked.submission.system.title
    count = sum(other.submission.system.title == title for _, other in ranking)
    return title if count == 1 else f"{title} [{checked.name}]"


def cell_table(checked: CheckedSubmission) -> Grid:
    rows: list[GridRow] = []
    columns = [*(metric.title for metric in METRICS), "Floor", "BLEU by seed", "BLI by seed"]
    for name in checked.expected_cells:
        if (cell := checked.cells.get(name)) is None:
            rows.append(([name], [NOT_RUN, *[NOT_APPLICABLE] * (len(columns) - 1)]))
            continue
        scores = {metric: estimate_entry(cell.estimate(metric), metric.decimals) for metric in METRICS}
        if cell.collapsed.any():
            scores[BLEU] = replace(scores[BLEU], marks=BELOW, kind="collapsed")
        seeds = zip(cell.bleu.seeds.tolist(), cell.bleu.scores, strict=True)
        bleus = ", ".join(cell.failures.get(seed) or f"{bleu:.1f}" for seed, bleu in seeds)
        bli_scores = ", ".join(f"{bli:.1f}" for bli in cell.bli_scores)
        by_seed = [Entry(text, kind="muted") if text else NOT_APPLICABLE for text in (bleus, bli_scores)]
        rows.append(([name], [*scores.values(), number_entry(cell.floor.bleu, "muted"), *by_seed]))
    caption = f"Means over the seeds, as the board computed them. {_SCORING_RULES}"
    return Grid("Cells", caption, ["Cell"], columns, rows)


def cost_table(checked: CheckedSubmission) -> Grid:
    row: GridRow = ([checked.submission.system.title], cost_entries(checked.submission.cost))
    caption = f"The board cannot check these figures. {COST_CAPTION}"
    return Grid("Cost", caption, ["System"], COST_COLUMNS, [row])
