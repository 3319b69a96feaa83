"""Arranges a table's columns as lines of text, within a width."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from rich.cells import cell_len

from umtbench.common.terminal import wrap, wrap_after

_GAP = "  "
_INDENT = "    "
_FIGURES = re.compile(r"[-+<\d.,%/() ]*")
# Wrapped text is hard to read in a column that is narrower than this, or than a quarter of a short sentence.
_MIN_TEXT_WIDTH = 12
_SENTENCE_WIDTH = 120

_Rows = list[list[str]]
"""The lines of the header, of the rule under it, and of each row."""


@dataclass(frozen=True)
class Column:
    name: str
    entries: Sequence[str]
    numeric: bool

    @cached_property
    def entry_width(self) -> int:
        return max(map(cell_len, self.entries), default=0)

    @property
    def full_width(self) -> int:
        return max(cell_len(self.name), self.entry_width)

    @cached_property
    def has_scores(self) -> bool:
        """Whether the entries are figures with decimals, even if they are aligned to the left."""
        return all(map(_FIGURES.fullmatch, self.entries)) and any("." in entry for entry in self.entries)

    @cached_property
    def min_width(self) -> int:
        """An entry that holds figures stays on one line, and so does every word."""
        words = (word for text in (self.name, *self.entries) for word in text.split(" "))
        readable = max(_MIN_TEXT_WIDTH, min(self.entry_width, _SENTENCE_WIDTH) // 4)
        is_text = not (self.numeric or self.has_scores)
        return max(min(self.entry_width, readable) if is_text else self.entry_width, *map(cell_len, words))

    def rows(self, width: int) -> _Rows:
        texts = (self.name, "-" * width, *self.entries)
        return [[_padded(line, width, self.numeric) for line in wrap(text, width)] for text in texts]


def lay_out(columns: Sequence[Column], keys: int, width: int | None) -> list[str]:
    """Use the first layout that fits: columns side by side, two lines for each row, or labelled entries."""
    if rows := _side_by_side(columns, width):
        return [line.rstrip() for line in chain.from_iterable(rows) if line.strip()]
    assert width is not None
    rows = _on_two_lines(columns, keys, width) or _labelled(columns, width)
    return [line.rstrip() for line in chain.from_iterable(rows)]


def _side_by_side(columns: Sequence[Column], width: int | None) -> _Rows | None:
    widths = [column.full_width for column in columns]
    while width is not None and sum(widths) + len(_GAP) * (len(widths) - 1) > width:
        reducible = [x for x, column in enumerate(columns) if widths[x] > column.min_width]
        if not reducible:
            return None
        widths[max(reducible, key=widths.__getitem__)] -= 1

    def joined(parts: Sequence[str | None]) -> str:
        return _GAP.join(part or " " * size for part, size in zip(parts, widths, strict=True))

    rows = zip(*map(Column.rows, columns, widths), strict=True)
    return [list(map(joined, zip_longest(*row))) for row in rows]


def _on_two_lines(columns: Sequence[Column], keys: int, width: int) -> _Rows | None:
    """Put the later columns on an indented second line. It starts at the numbers, unless that is longer."""
    numbers = next((x for x, column in enumerate(columns) if x >= keys and column.numeric), len(columns))
    # Scores that are compared with each other must share a line.
    last_split = next((x for x, column in enumerate(columns) if column.has_scores), len(columns) - 1)
    layouts = []
    for split in sorted(range(1, last_split + 1), key=lambda split: abs(split - numbers)):
        upper = _side_by_side(columns[:split], width)
        lower = upper and _side_by_side(columns[split:], width - len(_INDENT))
        if upper and lower:
            rows = [[*a, *(_INDENT + line for line in b)] for a, b in zip(upper, lower, strict=True)]
            rows[1] = ["-" * max(map(len, rows[1]))]
            layouts.append(rows)
    return min(layouts, key=lambda rows: sum(map(len, rows)), default=None)


def _labelled(columns: Sequence[Column], width: int) -> _Rows:
    """Write each row as a block of `name: entry`. A name is at the same place in every block."""
    if not columns[0].entries:
        return [wrap(_GAP.join(column.name for column in columns), width)]

    def size(column: Column) -> int:
        return cell_len(f"{column.name}: ") + column.entry_width

    groups = [[columns[0]]]
    for column in columns[1:]:
        if sum(size(other) + len(_GAP) for other in groups[-1]) + size(column) > width:
            groups.append([])
        groups[-1].append(column)
    rows = []
    for y in range(len(columns[0].entries)):
        lines = []
        for *others, last in groups:
            before = "".join(_padded(f"{c.name}: {c.entries[y]}", size(c)) + _GAP for c in others)
            lines += wrap_after(f"{before}{last.name}: ", last.entries[y], width)
        rows.append([*lines, ""])
    return rows


def _padded(text: str, width: int, to_the_right: bool = False) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if to_the_right else text + gap
