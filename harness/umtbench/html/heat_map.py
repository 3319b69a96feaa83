"""Heat maps: shades the entries of a table by their values, and draws such a table as a chart."""

import textwrap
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
_DARKEST = 1.8
"""The heat that would get the darkest colour. It is over 1, so that black text can be read on every shade."""
_LINE_INCHES = 0.135
_NOTE_CHARACTERS = 15


def shaded(rows: Sequence[GridRow]) -> list[GridRow]:
    scale = max([_MIN_SCALE, *(abs(entry.value or 0) for _, entries in rows for entry in entries)])

    def shade(entry: Entry) -> Entry:
        return entry if entry.value is None else replace(entry, heat=entry.value / scale)

    return [(labels, list(map(shade, entries))) for labels, entries in rows]


def heat_chart(grid: Grid) -> Chart:
    """Draw the table with its title, caption, notes and legend, because the file may be used alone."""
    longest_name = max((len(_row_name(row)) for row in grid.rows), default=0)
    width = max(6, 2.2 + 0.07 * longest_name + 0.85 * len(grid.columns))
    paragraphs = [one_line(grid.caption), *grid.legend_sentences]
    footer = [line for text in paragraphs for line in textwrap.wrap(text, int(15 * width))]
    lines = sum(map(_row_height, grid.rows)) + 1.1 * len(footer)
    size = width, 2.2 + _LINE_INCHES * lines
    return Chart(grid.title, grid.caption, size, partial(_draw_heat, grid, "\n".join(footer)))


def _row_name(row: GridRow) -> str:
    return one_line(" ".join(map(str, row[0])))


def _row_height(row: GridRow) -> int:
    """The height in lines of text, with one line of padding."""
    return 1 + max((sum(map(len, _lines(entry))) for entry in row[1]), default=1)


def _lines(entry: Entry) -> tuple[list[str], list[str]]:
    """Return the lines of the entry's text, and those of its notes. A signature has a line for each part."""
    text = one_line(f"{entry.text} {entry.marks}").strip().split("|")
    notes = [one_line(note) for note in (entry.aside, *entry.details)]
    return text, [line for note in notes for line in textwrap.wrap(note, _NOTE_CHARACTERS)]


def _draw_heat(grid: Grid, footer: str, figure: "Figure") -> None:
    axes = figure.add_subplot()
    heat = np.array([[entry.heat for entry in entries] for _, entries in grid.rows], dtype=float)
    heat = heat.reshape(len(grid.rows), len(grid.columns))
    edges = np.cumsum([0, *map(_row_height, grid.rows)])
    middles = (edges[:-1] + edges[1:]) / 2
    mesh = axes.pcolormesh(range(heat.shape[1] + 1), edges, heat, cmap="RdBu", vmin=-_DARKEST, vmax=_DARKEST)
    for middle, (_, entries) in zip(middles, grid.rows, strict=True):
        for x, entry in enumerate(entries):
            text, notes = _lines(entry)
            sized = [*((line, 8) for line in text), *((line, 6.5) for line in notes)]
            for number, (line, size) in enumerate(sized):
                y = middle + number - (len(sized) - 1) / 2
                axes.text(x + 0.5, y, line, ha="center", va="center", size=size, in_layout=False)
    columns = [one_line(str(name)) for name in grid.columns]
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, list(map(_row_name, grid.rows)))
    axes.invert_yaxis()
    figure.suptitle(one_line(grid.title), weight="bold", size=11)
    figure.supxlabel(footer, x=0.01, ha="left", size=8)

    # The scale is labelled with the entries at its two ends, so it has whatever unit the table has.
    texts = {
        entry.heat: entry.text for _, entries in grid.rows for entry in entries if entry.heat is not None
    }
    if len(texts) > 1:
        ends = [min(texts), max(texts)]
        shades = np.linspace(ends[0], ends[1], 13)
        scale = figure.colorbar(mesh, boundaries=shades, values=(shades[:-1] + shades[1:]) / 2, pad=0.02)
        scale.set_ticks(ends, labels=[texts[end] for end in ends])
        scale.minorticks_off()
