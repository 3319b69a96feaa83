"""Plain tables for the terminal, CSV, Markdown and LaTeX. Each format escapes users' text."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

_HEADING_WIDTH = 11
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
    # After the \\ that ends a row, LaTeX would read these as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {
        "±": r"$\pm$",
        "−": "$-$",
        "–": "--",
        "▼": r"$\downarrow$",
        "†": r"$\dagger$",
        "∗": "$*$",
        "✓": r"$\surd$",
    }
    | {"`": r"\textasciigrave{}", "'": r"\textquotesingle{}"}
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[str] = ()
    """The columns that are aligned to the right."""
    title: str = ""
    footer: str = ""

    def as_text(self) -> str:
        """Return aligned columns. Nothing is cut to fit a terminal, because a cut number would be wrong."""
        rows = [list(map(one_line, row)) for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])

        def padded(text: str, name: str, width: int) -> str:
            gap = " " * (width - cell_len(text))
            return gap + text if name in self.numeric else text + gap

        lines = ["  ".join(map(padded, row, self.header, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [one_line(self.title), *lines, one_line(self.footer)]))

    def as_markdown(self) -> str:
        def escaped(text: str) -> str:
            return _MARKDOWN.sub(r"\\\g<0>", one_line(text))

        rows = [list(map(escaped, row)) for row in (self.header, *self.rows)]
        rows.insert(1, ["---:" if name in self.numeric else "---" for name in self.header])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return "\n\n".join(filter(None, [escaped(self.title), table, escaped(self.footer)]))

    def as_latex(self) -> str:
        """Return a `tabular` for the booktabs package, with the title and footer as comments."""
        headings = [_stacked(name) if name in self.numeric else _latex(name) for name in self.header]
        header, *rows = (" & ".join(row) + r" \\" for row in (headings, *(map(_latex, r) for r in self.rows)))
        columns = "".join("r" if name in self.numeric else "l" for name in self.header)
        comments = [f"% {_latex(text)}" for text in (self.title, self.footer) if text]
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*comments, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def as_csv(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def field(value: object) -> object:
        if isinstance(value, bool | dict | list):
            return json.dumps(value, ensure_ascii=False)
        # A spreadsheet would run text that starts like a formula.
        if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r")):
            return f"'{value}"
        return value

    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(field, row) for row in (header, *rows))
    return buffer.getvalue().removesuffix("\n")


def _stacked(heading: str) -> str:
    """Break a heading into several lines, if it is much wider than the numbers under it."""
    lines = textwrap.wrap(one_line(heading).replace("/", "/ "), _HEADING_WIDTH, break_long_words=False)
    return _latex(heading) if len(lines) < 2 else r"\shortstack[r]{" + r"\\".join(map(_latex, lines)) + "}"


def _latex(text: str) -> str:
    """Escape the text, and keep LaTeX from joining two hyphens into a dash."""
    return "-{}".join(part.translate(_LATEX) for part in re.split("-(?=-)", one_line(text)))


def one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
