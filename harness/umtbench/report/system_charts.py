"""A system's charts: Figures 2 and 3 of Marchisio et al. (2020), and the BLI of every run."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any

import pandas as pd

from umtbench.analysis.runs import SystemRuns
from umtbench.common.tables import one_line
from umtbench.html.charts import COLOURS, TEXT_COLOUR, Chart, series_style
from umtbench.results.rows import COLLAPSED_BLI, is_collapsed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_ACROSS = 4


def stage_chart(runs: SystemRuns) -> Iterator[Chart]:
    points = pd.DataFrame(
        (cell.job.cell.pair, one_line(name.partition("/")[2]), cell.floor, position, mean)
        for name, cell in runs.cells.items()
        for position, stage in enumerate(runs.stages)
        if (mean := cell.mean_bleu_on(cell.test, stage)) is not None
    )
    if len(runs.stages) > 1:
        points.columns = pd.Index(["pair", "cell", "floor", "stage", "bleu"])
        pairs = points["pair"].nunique()
        down, across = ceil(pairs / _PANELS_ACROSS), min(pairs, _PANELS_ACROSS)
        yield Chart(
            "BLEU by stage",
            "Mean BLEU over seeds after each stage, on each cell's first test, as in the paper's Figure 2.",
            (3.2 + 2.0 * max(across, 1.6), 0.6 + 2.8 * down),
            partial(_draw_stages, points, list(map(one_line, runs.stages)), down, across),
        )


def _draw_stages(points: pd.DataFrame, stages: list[str], down: int, across: int, figure: "Figure") -> None:
    cells, lines, first = list(points["cell"].unique()), {}, None
    for number, (pair, panel) in enumerate(points.groupby("pair", sort=False)):
        axes = figure.add_subplot(down, across, number + 1, sharey=first)
        first = first or axes
        for cell, line in panel.groupby("cell", sort=False):
            [lines[cell]] = axes.plot(
                line["stage"], line["bleu"], markersize=4, **series_style(cells.index(cell))
            )
        for floor in panel["floor"].unique():
            floor_line = axes.axhline(floor, color=TEXT_COLOUR, linestyle=":", linewidth=1)
        axes.set_xticks(range(len(stages)), stages, rotation=40, ha="right", rotation_mode="anchor")
        axes.set(title=pair, ylabel="" if number % across else "BLEU")
        axes.set_ylim(0, 1.08 * max(1, points["bleu"].max(), points["floor"].max()))
        axes.tick_params(labelleft=number % across == 0)
        axes.grid(axis="y")
    figure.legend([*lines.values(), floor_line], [*map(str, lines), "floor"], loc="outside right upper")


def _lexicon_points(runs: SystemRuns) -> pd.DataFrame:
    points = [
        (one_line(name), cell.job.cell.pair, r.lexicon.score.bli, r.headline.bleu if r.headline else None)
        for name, cell in runs.cells.items()
        for r in cell.results
        if r.lexicon
    ]
    return pd.DataFrame(points, columns=["cell", "pair", "bli", "bleu"])


def bli_chart(runs: SystemRuns) -> Iterator[Chart]:
    points = _lexicon_points(runs)
    if not points.empty:
        yield Chart(
            "BLI of every run",
            f"Each point is one run, and the bar is the mean. A cross is a collapsed lexicon: its BLI is "
            f"under {COLLAPSED_BLI:g}%, the dotted line.",
            (5.6, max(1.4, 0.8 + 0.27 * points["cell"].nunique())),
            partial(_draw_blis, points),
        )


def bli_bleu_chart(runs: SystemRuns) -> Iterator[Chart]:
    if len(points := _lexicon_points(runs).dropna()) > 1:
        caption = "Each point is one full run, as in the paper's Figure 3."
        yield Chart("BLI against final BLEU", caption, (5.6, 4.04), partial(_draw_bli_bleu, points))


def _draw_blis(points: pd.DataFrame, figure: "Figure") -> None:
    axes, cells = figure.add_subplot(), points.groupby("cell", sort=False)["bli"]
    # Each seed has its own height, so that runs with equal BLI do not hide each other.
    heights = cells.ngroup() + 0.6 * ((cells.cumcount() + 0.5) / cells.transform("size") - 0.5)
    collapsed = points["bli"].map(is_collapsed).astype(bool)
    for chosen, marker, colour in ((~collapsed, "o", COLOURS[0]), (collapsed, "x", COLOURS[1])):
        axes.plot(points["bli"][chosen], heights[chosen], marker, color=colour, markersize=4)
    means = cells.mean()
    axes.plot(means, range(len(means)), "|", color=TEXT_COLOUR, markersize=13)
    axes.axvline(COLLAPSED_BLI, color=TEXT_COLOUR, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(means)), list(means.index))
    widest = max(2 * COLLAPSED_BLI, points["bli"].max())
    axes.set(xlabel="BLI, %", xlim=(-0.03 * widest, 1.05 * widest), ylim=(len(means) - 0.5, -0.5))
    axes.grid(axis="y")


def _draw_bli_bleu(points: pd.DataFrame, figure: "Figure") -> None:
    axes, marks = figure.add_subplot(), {}
    for number, (pair, runs) in enumerate(points.groupby("pair", sort=False)):
        style: dict[str, Any] = series_style(number) | {"linestyle": "none"}
        [marks[str(pair)]] = axes.plot(runs["bli"], runs["bleu"], markersize=5, alpha=0.75, **style)
    axes.axvline(COLLAPSED_BLI, color=TEXT_COLOUR, linestyle=":", linewidth=1)
    axes.set(xlabel="BLI just after mapping, %", ylabel="BLEU at the last stage")
    axes.grid()
    figure.legend(marks.values(), marks.keys(), loc="outside right upper")
