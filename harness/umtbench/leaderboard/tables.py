"""The leaderboard's tables."""

from collections.abc import Mapping
from dataclasses import replace

from umtbench.analysis.verdicts import gain
from umtbench.html.entries import COST_CAPTION, COST_COLUMNS, cost_entries, estimated, rate
from umtbench.html.grid import (
    BELOW,
    NOT_APPLICABLE,
    NOT_RUN,
    Entry,
    Grid,
    GridRow,
    Link,
    figure,
    signed,
)
from umtbench.html.heat import shaded
from umtbench.leaderboard.ranking import CheckedCell, CheckedSubmission, Ranking
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import METRICS
from umtbench.stats.significance import estimate_mean


def assurance(entry: CheckedSubmission) -> str:
    if not entry.by_keeper:
        return "Self-reported"
    return f"Rerun by the keeper, {'in' if entry.submission.system.image else 'without'} a container"


def standings(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    ranks = [rank for rank, _ in ranking]
    for rank, entry in ranking:
        if rank:
            means = [estimated(estimate_mean(entry.overall(metric))) for metric in (BLEU, CHRF)]
        else:
            jobs = f"{entry.jobs} of {entry.jobs_wanted} jobs"
            means = [Entry("incomplete", details=[jobs], kind="muted"), NOT_APPLICABLE]
        bleu, cell = min((cell.bleu.mean, name) for name, cell in entry.cells.items())
        word, _, where = assurance(entry).partition(", ")
        details = list(filter(None, [where, entry.submission.by and f"by {entry.submission.by}"]))
        origin = Entry(word, details=details, kind="plain" if entry.by_keeper else "muted")
        flagged = Entry("Close to the references", kind="failed", href=f"{pages[entry.name]}#flags")
        entries = [
            *means,
            Entry(f"{bleu:.1f}", bleu, details=[cell]),
            rate(sum(int(cell.collapsed.sum()) for cell in entry.cells.values()), entry.jobs),
            origin,
            flagged if entry.flags else Entry("none", kind="muted"),
        ]
        place = f"{rank}{' (tied)' * (ranks.count(rank) > 1)}" if rank else "unranked"
        rows.append(([place, _link(entry, ranking, pages)], entries))
    caption = (
        "Means over all cells and seeds 1 to 3. A failed job counts as 0, and as a collapse. "
        ""
        "The 95% intervals take the collapses as they fell, so read them beside the collapse rate."
    )
    columns = ["Mean BLEU", "Mean chrF", "Worst cell", "Collapse rate", "Origin", "Flag"]
    return Grid("Ranking", caption, ["Rank", "System"], columns, rows)


def gains(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    def gain_entry(cell: CheckedCell | None) -> Entry:
        if cell is None:
            return NOT_RUN
        above = gain(cell.bleu.mean, cell.floor.bleu)
        failed = [f"{len(cell.failures)} failed"] * bool(cell.failures)
        return Entry(signed(above), above, marks=BELOW if cell.collapsed.any() else "", details=failed)

    names = ranking[0][1].wanted
    rows: list[GridRow] = [
        ([_link(entry, ranking, pages)], [gain_entry(entry.cells.get(name)) for name in names])
        for _, entry in ranking
    ]
    caption = "Mean BLEU less that of copying the source."
    return Grid("Gain over the floor", caption, ["System"], names, shaded(rows), "heat")


def title(entry: CheckedSubmission, ranking: Ranking) -> str:
    """With its folder, if another in the track has the same name."""
    own = entry.submission.system.title
    namesakes = sum(other.submission.system.title == own for _, other in ranking)
    return own if namesakes == 1 else f"{own} [{entry.name}]"


def _link(entry: CheckedSubmission, ranking: Ranking, pages: Mapping[str, str]) -> Link:
    return Link(title(entry, ranking), pages[entry.name])


def cells(entry: CheckedSubmission) -> Grid:
    rows: list[GridRow] = []
    columns = [*(metric.title for metric in METRICS), "Floor", "BLEU by seed", "BLI by seed"]
    for name in entry.wanted:
        if (cell := entry.cells.get(name)) is None:
            rows.append(([name], [NOT_RUN, *[NOT_APPLICABLE] * (len(columns) - 1)]))
            continue
        scores = {metric: estimated(cell.estimate(metric)) for metric in METRICS}
        if cell.collapsed.any():
            scores[BLEU] = replace(scores[BLEU], marks=BELOW, kind="collapsed")
        seeds = zip(cell.bleu.seeds.tolist(), cell.bleu.scores, strict=True)
        bleus = ", ".join(cell.failures.get(seed) or f"{bleu:.1f}" for seed, bleu in seeds)
        blis = ", ".join(f"{bli:.1f}" for bli in cell.blis)
        by_seed = [Entry(text, kind="muted") if text else NOT_APPLICABLE for text in (bleus, blis)]
        rows.append(([name], [*scores.values(), figure(cell.floor.bleu, "muted"), *by_seed]))
    caption = (
        "As the board scored them, with 95% intervals that take collapses as they fell. "
        "A failed job counts as 0."
    )
    return Grid("Cells", caption, ["Cell"], columns, rows)


def cost(entry: CheckedSubmission) -> Grid:
    row: GridRow = ([entry.submission.system.title], cost_entries(entry.submission.cost))
    return Grid("Cost", f"As submitted. {COST_CAPTION}", ["System"], COST_COLUMNS, [row])
