"""The leaderboard's tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from umtbench.analysis.verdicts import gain
from umtbench.html.entries import COST_CAPTION, COST_COLUMNS, cost_entries, estimated, rate
from umtbench.html.grid import BELOW, NOT_APPLICABLE, NOT_RUN, Entry, Grid, GridRow, Link, figure, signed
from umtbench.html.heat import shaded
from umtbench.leaderboard.checking import CheckedCell, CheckedSubmission
from umtbench.leaderboard.ranking import Standing
from umtbench.scoring.statistics import METRICS

Ranking = Sequence[tuple[int | None, Standing]]


def assurance(entrant: CheckedSubmission) -> str:
    if not entrant.by_keeper:
        return "Self-reported"
    return f"Rerun by the keeper, {'in' if entrant.submission.system.image else 'without'} a container"


def standings(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    ranks = [rank for rank, _ in ranking]
    for rank, standing in ranking:
        entrant = standing.entrant
        means = [estimated(standing.mean(metric)) for metric in METRICS[:2]] if rank else [NOT_APPLICABLE] * 2
        if not rank:
            means[0] = Entry(
                "incomplete", details=[f"{standing.jobs} of {standing.jobs_wanted} jobs"], kind="muted"
            )
        bleu, cell = standing.worst
        word, _, where = assurance(entrant).partition(", ")
        details = list(filter(None, [where, entrant.submission.by and f"by {entrant.submission.by}"]))
        origin = Entry(word, details=details, kind="plain" if entrant.by_keeper else "muted")
        flagged = Entry("Close to the references", kind="failed", href=f"{pages[entrant.name]}#flags")
        entries = [
            *means,
            Entry(f"{bleu:.1f}", bleu, details=[cell]),
            rate(standing.collapses, standing.jobs),
            origin,
            flagged if entrant.flags else Entry("none", kind="muted"),
        ]
        place = f"{rank}{' (tied)' * (ranks.count(rank) > 1)}" if rank else "unranked"
        rows.append(([place, _link(entrant, ranking, pages)], entries))
    caption = (
        "Means over all cells and seeds 1 to 3. A failed job counts as 0, and as a collapse. "
        "The 95% intervals "
        "take the collapses as they fell, so read them beside the collapse rate."
    )
    columns = ["Mean BLEU", "Mean chrF", "Worst cell", "Collapse rate", "Origin", "Flag"]
    return Grid("Ranking", caption, ["Rank", "System"], [*columns], rows)


def gains(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    def entry(cell: CheckedCell | None) -> Entry:
        if cell is None:
            return NOT_RUN
        above = gain(float(cell.seeds.bleu.bleu.mean()), cell.cell.floor)
        failed = [f"{len(cell.failures)} failed"] * bool(cell.failures)
        return Entry(signed(above), above, marks=BELOW * bool(cell.collapses), details=failed)

    names = ranking[0][1].entrant.wanted
    rows: list[GridRow] = [
        (
            [_link(standing.entrant, ranking, pages)],
            [entry(standing.entrant.cells.get(name)) for name in names],
        )
        for _, standing in ranking
    ]
    caption = "Mean BLEU less that of copying the source."
    return Grid("Gain over the floor", caption, ["System"], [*names], shaded(rows), "heat")


def title(entrant: CheckedSubmission, ranking: Ranking) -> str:
    """With its folder, if another in the track has the same name."""
    own = entrant.submission.system.title
    namesakes = sum(standing.entrant.submission.system.title == own for _, standing in ranking)
    return own if namesakes == 1 else f"{own} [{entrant.name}]"


def _link(entrant: CheckedSubmission, ranking: Ranking, pages: Mapping[str, str]) -> Link:
    return Link(title(entrant, ranking), pages[entrant.name])


def cells(entrant: CheckedSubmission) -> Grid:
    rows: list[GridRow] = []
    for name in entrant.wanted:
        if (cell := entrant.cells.get(name)) is None:
            rows.append(([name], [NOT_RUN, *[NOT_APPLICABLE] * 5]))
            continue
        bleu, *others = (estimated(cell.estimate(metric)) for metric in METRICS)
        each = [
            cell.failures.get(seed) or f"{output.scores[0]:.1f}"
            for seed, output in cell.seeds.outputs.items()
        ]
        if cell.collapses:
            bleu = replace(bleu, marks=BELOW, kind="collapsed")
        blis = (
            Entry(", ".join(f"{bli:.1f}" for bli in cell.blis), kind="muted") if cell.blis else NOT_APPLICABLE
        )
        rows.append(
            (
                [name],
                [bleu, *others, figure(cell.cell.floor, "muted"), Entry(", ".join(each), kind="muted"), blis],
            )
        )
    caption = (
        "As the board scored them, with 95% intervals that take collapses as they fell. "
        "A failed job counts as 0."
    )
    return Grid("Cells", caption, ["Cell"], [*METRICS, "Floor", "BLEU by seed", "BLI by seed"], rows)


def cost(entrant: CheckedSubmission) -> Grid:
    row: GridRow = ([entrant.submission.system.title], cost_entries(entrant.submission.cost))
    return Grid("Cost", f"As submitted. {COST_CAPTION}", ["System"], [*COST_COLUMNS], [row])
