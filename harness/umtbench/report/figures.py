"""Figures 2 and 3 of Marchisio et al. (2020), and every rerun's BLI."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from umtbench.analysis.runs import SystemRuns
from umtbench.common.tables import one_line
from umtbench.html.charts import COLOURS, INK, Chart, series
from umtbench.results.rows import COLLAPSED_BLI

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_ACROSS = 4


def stage_chart(runs: SystemRuns) -> Iterator[Chart]:
    points = pd.DataFrame(
        (cell.job.cell.pair, one_line(name.partition("/")[2]), cell.floor, place, mean)
        for name, cell in runs.cells.items()
        for place, stage in enumerate(runs.stages)
        if (mean := cell.mean(cell.test, stage)) is not None
    )
    if len(runs.stages) > 1:
        points.columns = pd.Index(["pair", "text", "floor", "stage", "bleu"])
        pairs = points["pair"].nunique()
        down, across = -(-pairs // _PANELS_ACROSS), min(pairs, _PANELS_ACROSS)
        yield Chart(
            "BLEU by stage",
            "As in the paper's Figure 2: the mean over seeds, on each cell's headline test.",
            (3.2 + 2.0 * max(across, 1.6), 0.6 + 2.8 * down),
            partial(_draw_stages, points, list(map(one_line, runs.stages)), down, across),
        )


def _draw_stages(points: pd.DataFrame, stages: list[str], down: int, across: int, figure: "Figure") -> None:
    texts, lines, first = list(points["text"].unique()), {}, None
    for number, (pair, panel) in enumerate(points.groupby("pair", sort=False)):
        axes = figure.add_subplot(down, across, number + 1, sharey=first)
        first = first or axes
        for text, line in panel.groupby("text", sort=False):
            [lines[text]] = axes.plot(line["stage"], line["bleu"], markersize=4, **series(texts.index(text)))
        for floor in panel["floor"].unique():
            floor_line = axes.axhline(floor, color=INK, linestyle=":", linewidth=1)
        axes.set_xticks(range(len(stages)), stages, rotation=40, ha="right", rotation_mode="anchor")
        axes.set(title=pair, ylabel="" if number % across else "BLEU")
        axes.set_ylim(0, 1.08 * max(1, points["bleu"].max(), points["floor"].max()))
        axes.tick_params(labelleft=number % across == 0)
        axes.grid(axis="y")
    figure.legend([*lines.values(), floor_line], [*map(str, lines), "floor"], loc="outside right upper")


def _lexicons(runs: SystemRuns) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (one_line(name), cell.job.cell.pair, r.lexicon.score.bli, r.headline and r.headline.bleu)
            for name, cell in runs.cells.items()
            for r in cell.results
            if r.lexicon
        ],
        columns=["cell", "pair", "bli", "bleu"],
    )


def rerun_chart(runs: SystemRuns) -> Iterator[Chart]:
    points = _lexicons(runs)
    if not points.empty:
        yield Chart(
            "BLI of every run",
            f"A cross is a collapsed lexicon, left of the dotted {COLLAPSED_BLI:g}%. The bar is the mean.",
            (5.6, max(1.4, 0.8 + 0.27 * points["cell"].nunique())),
            partial(_draw_reruns, points),
        )


def relation_chart(runs: SystemRuns) -> Iterator[Chart]:
    if len(full := _lexicons(runs).dropna()) > 1:
        caption = "As in the paper's Figure 3, with a point for each full run."
        yield Chart("BLI against final BLEU", caption, (5.6, 4.04), partial(_draw_relation, full))


def _draw_reruns(points: pd.DataFrame, figure: "Figure") -> None:
    axes, cells = figure.add_subplot(), points.groupby("cell", sort=False)["bli"]
    # Each seed has its own height, so that equal runs can be counted.
    heights = cells.ngroup() + 0.6 * ((cells.cumcount() + 0.5) / cells.transform("size") - 0.5)
    collapsed = points["bli"] < COLLAPSED_BLI
    for chosen, marker, colour in ((~collapsed, "o", COLOURS[0]), (collapsed, "x", COLOURS[1])):
        axes.plot(points["bli"][chosen], heights[chosen], marker, color=colour, markersize=4)
    means = cells.mean()
    axes.plot(means, range(len(means)), "|", color=INK, markersize=13)
    axes.axvline(COLLAPSED_BLI, color=INK, linestyle=":", linewidth=1)
    axes.set_yticks(range(len(means)), list(means.index))
    reach = max(2 * COLLAPSED_BLI, points["bli"].max())
    axes.set(xlabel="BLI, %", xlim=(-0.03 * reach, 1.05 * reach), ylim=(len(means) - 0.5, -0.5))
    axes.grid(axis="y")


def _draw_relation(points: pd.DataFrame, figure: "Figure") -> None:
    axes, marks = figure.add_subplot(), {}
    for number, (pair, own) in enumerate(points.groupby("pair", sort=False)):
        look: dict[str, Any] = series(number) | {"linestyle": "none"}
        [marks[str(pair)]] = axes.plot(own["bli"], own["bleu"], markersize=5, alpha=0.75, **look)
    axes.axvline(COLLAPSED_BLI, color=INK, linestyle=":", linewidth=1)
    axes.set(xlabel="BLI just after mapping, %", ylabel="BLEU at the last stage")
    axes.grid()
    figure.legend(marks.values(), marks.keys(), loc="outside right upper")
