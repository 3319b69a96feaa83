"""Plain tables for the terminal, Markdown and LaTeX. In each of them, text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
    # After the \\ that ends a row, LaTeX would read these as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[str] = ()
    """The columns that are set to the right."""
    title: str = ""
    footer: str = ""

    def as_text(self) -> str:
        """Aligned columns. Nothing is cut or wrapped to fit a terminal: a shortened figure is a wrong one."""
        rows = [list(map(_one_line, row)) for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])

        def padded(text: str, name: str, width: int) -> str:
            gap = " " * (width - cell_len(text))
            return gap + text if name in self.numeric else text + gap

        lines = ["  ".join(map(padded, row, self.header, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [_one_line(self.title), *lines, _one_line(self.footer)]))

    def as_markdown(self) -> str:
        def escaped(text: str) -> str:
            return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))

        rows = [list(map(escaped, row)) for row in (self.header, *self.rows)]
        rows.insert(1, ["---:" if name in self.numeric else "---" for name in self.header])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return "\n\n".join(filter(None, [escaped(self.title), table, escaped(self.footer)]))

    def as_latex(self) -> str:
        """A `tabular` for the booktabs package, with the title and footer as comments."""
        header, *rows = (
            " & ".join(_one_line(text).translate(_LATEX) for text in row) + r" \\"
            for row in (self.header, *self.rows)
        )
        columns = "".join("r" if name in self.numeric else "l" for name in self.header)
        comments = [f"% {_one_line(text)}" for text in (self.title, self.footer) if text]
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*comments, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
