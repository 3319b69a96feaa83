"""A table as CSV, Markdown and LaTeX."""

from collections.abc import Callable

from umtbench.common.tables import Table, as_csv
from umtbench.html.grid import Entry, Grid

_PARTS: dict[str, Callable[[Entry], object]] = {
    " margin": lambda entry: entry.margin,
    " low": lambda entry: entry.interval and entry.interval[0],
    " high": lambda entry: entry.interval and entry.interval[1],
    " as shown": lambda entry: entry.interval and entry.text,
    " p": lambda entry: entry.p_value,
    " loss": lambda entry: entry.loss,
    " note": lambda entry: "; ".join(entry.details) or None,
}


def exports(grid: Grid) -> dict[str, str]:
    """By file suffix."""
    table = _table(grid)
    return {"csv": _csv(grid), "md": table.as_markdown(), "tex": table.as_latex()}


def _table(grid: Grid) -> Table:
    rows = [
        [*map(str, labels), *(" ".join(filter(None, [e.text, e.aside, e.marks])) for e in entries)]
        for labels, entries in grid.rows
    ]
    columns = list(map(str, grid.columns))
    footer = " ".join([grid.caption, *(f"{mark} {meaning}." for mark, meaning in grid.legend.items())])
    header = [*grid.labels, *columns]
    if grid.style == "heat" and len(grid.labels) == 1 and len(columns) > len(rows) + 1:
        # On paper, many cells fit only down the page.
        header, *rows = map(list, zip(header, *rows, strict=True))
        header[0] = "Cell"
    return Table(header, rows, header[len(grid.labels) :] * (grid.style != "words"), grid.title, footer)


def _csv(grid: Grid) -> str:
    """Figures are not rounded. What stands beside or under them has columns of its own."""
    header = [*grid.labels]
    rows: list[list[object]] = [[*map(str, labels)] for labels, _ in grid.rows]
    for number, name in enumerate(grid.columns):
        entries = [entries[number] for _, entries in grid.rows]
        columns: dict[str, list[object]] = {"": [e.text if e.value is None else e.value for e in entries]}
        columns |= {suffix: list(map(part, entries)) for suffix, part in _PARTS.items()}
        for suffix, values in columns.items():
            if any(value is not None for value in values):
                header.append(f"{name}{suffix}")
                for row, value in zip(rows, values, strict=True):
                    row.append(value)
    return as_csv(header, rows)
