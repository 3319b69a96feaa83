"""Plain tables for the terminal, CSV, Markdown and LaTeX. Each format escapes users' text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from umtbench.common import latex
from umtbench.common.table_layout import Column, lay_out
from umtbench.common.terminal import terminal_width, wrap

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[str] = ()
    """The columns that are aligned to the right."""
    title: str = ""
    footer: str = ""
    keys: int = 1
    """The number of columns, from the left, that identify a row."""
    notes: Mapping[tuple[int, int], Sequence[str]] = field(default_factory=dict)
    """The notes on an entry, by the numbers of its row and its column."""
    legend: str = ""
    """The meaning of the marks in the entries."""

    def _rows_with_notes(self) -> list[list[str]]:
        def noted(text: str, notes: Sequence[str] | None) -> str:
            return f"{text} ({'; '.join(notes)})" if notes else text

        return [
            [noted(text, self.notes.get((y, x))) for x, text in enumerate(row)]
            for y, row in enumerate(self.rows)
        ]

    def as_text(self) -> str:
        """Return aligned columns that fit the terminal, if standard output is one. Nothing is cut off."""
        width = terminal_width()
        rows = [list(map(one_line, row)) for row in (self.header, *self._rows_with_notes())]
        columns = [
            Column(shown, entries, name in self.numeric)
            for name, (shown, *entries) in zip(self.header, zip(*rows, strict=True), strict=True)
        ]
        below = [one_line(self.footer), *self.legend.split("\n")]

        def wrapped(*texts: str) -> list[str]:
            return [line for text in texts if text for line in wrap(text, width)]

        lines = lay_out(columns, self.keys, width)
        return "\n".join([*wrapped(one_line(self.title)), *lines, *wrapped(*below)]).removesuffix("\n")

    def as_markdown(self) -> str:
        def escaped(text: str) -> str:
            return _MARKDOWN.sub(r"\\\g<0>", one_line(text))

        rows = [list(map(escaped, row)) for row in (self.header, *self._rows_with_notes())]
        rows.insert(1, ["---:" if name in self.numeric else "---" for name in self.header])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return "\n\n".join(
            filter(None, [escaped(self.title), table, escaped(self.footer), escaped(self.legend)])
        )

    def as_latex(self) -> str:
        """Return LaTeX for the booktabs package that fits a page, with the title and footer as comments."""
        rows = [
            [[one_line(part) for part in (text, *self.notes.get((y, x), ()))] for x, text in enumerate(row)]
            for y, row in enumerate((self.header, *self.rows), -1)
        ]
        numeric = [name in self.numeric for name in self.header]
        comments = [f"% {latex.escaped(one_line(text))}" for text in (self.title, self.footer) if text]
        return "\n".join([*comments, latex.tabulars(rows, numeric, self.keys, one_line(self.legend))])


def as_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def safe(value: object) -> object:
        if isinstance(value, bool | dict | list):
            return json.dumps(value, ensure_ascii=False)
        # A spreadsheet would run text that starts like a formula.
        if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r")):
            return f"'{value}"
        return value

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(safe, row) for row in (header, *rows))
    return buffer.getvalue().removesuffix("\n")


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
