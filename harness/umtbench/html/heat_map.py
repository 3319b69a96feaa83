"""Heat maps: shades the entries of a table by their values, and draws such a table as a chart."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from umtbench.common.tables import one_line
from umtbench.html.charts import Chart
from umtbench.html.grid import Entry, Grid, GridRow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MIN_SCALE = 5


def shaded(rows: Sequence[GridRow]) -> list[GridRow]:
    scale = max([_MIN_SCALE, *(abs(entry.value or 0) for _, entries in rows for entry in entries)])

    def shade(entry: Entry) -> Entry:
        return entry if entry.value is None else replace(entry, heat=entry.value / scale)

    return [(labels, list(map(shade, entries))) for labels, entries in rows]


def heat_chart(grid: Grid) -> Chart:
    size = 2.5 + 0.62 * len(grid.columns), 2.0 + 0.32 * len(grid.rows)
    return Chart(grid.title, grid.caption, size, partial(_draw_heat, grid))


def _draw_heat(grid: Grid, figure: "Figure") -> None:
    axes = figure.add_subplot()
    heat = np.array([[entry.heat for entry in entries] for _, entries in grid.rows], dtype=float)
    axes.pcolormesh(heat, cmap="RdBu", vmin=-1.8, vmax=1.8)
    for y, (_, entries) in enumerate(grid.rows):
        for x, entry in enumerate(entries):
            text = entry.text.replace("|", "\n") + entry.marks  # A signature has a line for each part.
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", size=8, in_layout=False)
    columns = [one_line(str(name)) for name in grid.columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(heat)) + 0.5, [one_line(str(labels[0])) for labels, _ in grid.rows])
    axes.invert_yaxis()
