"""Exports a table as CSV, Markdown and LaTeX. Each of them keeps the notes of every entry."""

from collections.abc import Callable

from umtbench.common.tables import Table, as_csv
from umtbench.html.grid import Entry, Grid

_EXTRA_CSV_COLUMNS: dict[str, Callable[[Entry], object]] = {
    " margin": lambda entry: entry.margin,
    " low": lambda entry: entry.interval[0] if entry.interval else None,
    " high": lambda entry: entry.interval[1] if entry.interval else None,
    " as shown": lambda entry: entry.text if entry.interval else None,
    " p": lambda entry: entry.p_value,
    " loss": lambda entry: entry.loss,
    " note": lambda entry: "; ".join(entry.details) or None,
}


def export_table(grid: Grid) -> dict[str, str]:
    """Return the text of each exported file, by its suffix."""
    table = text_table(grid)
    return {"csv": _csv(grid), "md": table.as_markdown(), "tex": table.as_latex()}


def text_table(grid: Grid) -> Table:
    keys = len(grid.labels)
    rows = [[*map(str, labels), *(entry.full_text for entry in entries)] for labels, entries in grid.rows]
    notes = {(y, x): entry.details for y, row in enumerate(grid.rows) for x, entry in enumerate(row[1], keys)}
    header = [*grid.labels, *map(str, grid.columns)]
    if grid.style == "heat" and keys == 1 and len(grid.columns) > len(rows) + 1:
        # Transpose the table, because a printed page has room for many rows but few columns.
        header, *rows = map(list, zip(header, *rows, strict=True))
        header[0] = "Cell"
        notes = {(x - 1, y + 1): details for (y, x), details in notes.items()}
    numeric = [] if grid.style == "words" else header[keys:]
    return Table(
        header, rows, numeric, grid.title, grid.caption, keys, notes, " ".join(grid.legend_sentences)
    )


def _csv(grid: Grid) -> str:
    """Numbers are not rounded. Margins, intervals, p-values and notes get their own columns."""
    header = [*grid.labels]
    rows: list[list[object]] = [[*map(str, labels)] for labels, _ in grid.rows]
    for number, name in enumerate(grid.columns):
        entries = [entries[number] for _, entries in grid.rows]
        columns: dict[str, list[object]] = {"": [e.text if e.value is None else e.value for e in entries]}
        columns |= {suffix: list(map(part, entries)) for suffix, part in _EXTRA_CSV_COLUMNS.items()}
        for suffix, values in columns.items():
            if any(value is not None for value in values):
                header.append(f"{name}{suffix}")
                for row, value in zip(rows, values, strict=True):
                    row.append(value)
    return as_csv(header, rows)
