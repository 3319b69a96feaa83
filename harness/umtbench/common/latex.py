"""Sets a table in LaTeX so that it fits the page of an `article`, with no package but booktabs.

Widths are in em. They are estimated from the characters, and err on the wide side.
"""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

Content = Sequence[str]
"""The paragraphs of one row in one column: its text, and then its notes. None holds a control character."""

# What fits the text of an article at 10, 11 or 12 points: in its normal size, and in \footnotesize.
_NORMAL_WIDTH, _NORMAL_LINES = 30.5, 32
_SMALL_WIDTH, _SMALL_LINES = 38.5, 38
_NORMAL_GAP, _SMALL_GAP = 1.2, 0.8
_LONGEST_WORD = 12.0
_SAFETY = 1.07  # The small sizes of a font are relatively wider.
_WIDTHS = {
    character: width
    for characters, width in {
        " .,:;!'`|[]il": 0.34,
        "-()fjrstI": 0.4,
        "0123456789/*∗†$–_aceogz": 0.51,
        "bdhknpquvxy": 0.56,
        "+−±=<>&w": 0.79,
        "%#m✓": 0.85,
    }.items()
    for character in characters
}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "'": r"\textquotesingle{}"}
    # After the \\ that ends a row, LaTeX would read these as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "≤": r"$\leq$", "≥": r"$\geq$"}
    | {"▼": r"$\downarrow$", "○": r"$\circ$", "†": r"$\dagger$", "∗": "$*$", "✓": r"$\surd$"}
    | {"★": r"$\star$"}
)


@dataclass(frozen=True)
class _Column:
    contents: Sequence[Content]
    """The heading comes first."""
    is_numeric: bool

    def widest(self, first_row: int = 0) -> float:
        return max((_width(text) for content in self.contents[first_row:] for text in content), default=0)

    def narrowest(self, limit: float) -> float:
        """The width below which a word would be broken, or an entry would take more than a few lines."""
        words = (word for content in self.contents for text in content for word in _words(text, limit))
        longest_entry = max(sum(map(_width, content)) for content in self.contents)
        readable = max(min(longest_entry / 3.5, limit), min(longest_entry / 20, 1.5 * limit))
        return max(1, *(_width(word.strip()) for word in words), min(readable, self.widest()))


def tabulars(rows: Sequence[Sequence[Content]], numeric: Sequence[bool], keys: int, legend: str) -> str:
    """Set `rows`, of which the first is the header. The first `keys` columns identify a row.

    A table that does not fit gets smaller type, and its text wraps. If that is not enough, it is split into
    parts, each of which repeats the header and the columns that identify a row.
    """
    columns = list(map(_Column, zip(*rows, strict=True), numeric))
    widths = [column.widest() for column in columns]
    fits = sum(widths) + _NORMAL_GAP * len(widths) <= _NORMAL_WIDTH
    if fits and sum(max(map(len, row)) for row in rows) <= _NORMAL_LINES:
        [table] = _parts(columns, widths, math.inf)
        return rf"{table}\par{{\footnotesize {_paragraph(legend, _SMALL_WIDTH)}}}" if legend else table
    parts = [part for group in _column_groups(columns, keys) for part in _parts(*group, _SMALL_LINES)]
    blocks = [*parts, _paragraph(legend, _SMALL_WIDTH)] if legend else parts
    start = rf"{{\footnotesize\setlength{{\tabcolsep}}{{{_SMALL_GAP / 2}em}}\noindent"
    return f"{start}\n" + "\\par\\medskip\\noindent\n".join(blocks) + r"\par}"


def escaped(text: str) -> str:
    """Escape the text, and keep LaTeX from joining two hyphens into a dash."""
    return "-{}".join(part.translate(_ESCAPES) for part in re.split("-(?=-)", text))


def _column_groups(columns: Sequence[_Column], keys: int) -> Iterator[tuple[list[_Column], list[float]]]:
    """Divide the columns into groups that fit the page, and give each column its width."""
    # The columns that every group repeats may take about half of the page.
    limit = _LONGEST_WORD
    while sum(column.narrowest(limit) + _SMALL_GAP for column in columns[:keys]) > 0.7 * _SMALL_WIDTH:
        limit *= 0.9
    least = [column.narrowest(limit if n < keys else _LONGEST_WORD) for n, column in enumerate(columns)]

    def room(numbers: Sequence[int]) -> float:
        return _SMALL_WIDTH - sum(least[number] + _SMALL_GAP for number in numbers)

    groups = [list(range(keys))]
    for number in range(keys, len(columns)):
        if room([*groups[-1], number]) < 0 and len(groups[-1]) > keys:
            groups.append(list(range(keys)))
        least[number] = min(least[number], room(range(keys)) - _SMALL_GAP)
        groups[-1].append(number)
    for group in groups:
        chosen, widths, spare = [columns[n] for n in group], [least[n] for n in group], room(group)
        # Share the spare room: first so that entries need not wrap, and then so that headings need not.
        for first_row in (1, 0):
            needs = [max(0, c.widest(first_row) - width) for c, width in zip(chosen, widths, strict=True)]
            for done, n in enumerate(sorted(range(len(group)), key=needs.__getitem__)):
                given = min(needs[n], spare / (len(group) - done))
                widths[n], spare = widths[n] + given, spare - given
        yield chosen, widths


def _parts(columns: Sequence[_Column], widths: Sequence[float], most_lines: float) -> Iterator[str]:
    """Yield a `tabular` for each page that the rows need."""
    contents = list(zip(*(column.contents for column in columns), strict=True))
    heights = [max(map(_lines, row, widths)) + 0.3 * any(len(c) > 1 for c in row) for row in contents]
    numeric = [column.is_numeric for column in columns]
    header, *rows = (" & ".join(map(_entry, row, widths, numeric)) + r" \\" for row in contents)
    starts, used = [0], heights[0]
    for number, height in enumerate(heights[1:]):
        if used + height > most_lines and number > starts[-1]:
            starts.append(number)
            used = heights[0]
        used += height
    alignment = "".join("r" if is_numeric else "l" for is_numeric in numeric)
    for start, end in pairwise([*starts, len(rows)]):
        body = [r"\toprule", header, r"\midrule", *rows[start:end], r"\bottomrule"]
        yield "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}"])


def _entry(content: Content, width: float, is_numeric: bool) -> str:
    if len(content) == 1 and _width(content[0]) <= width + 1e-6:
        return escaped(content[0])
    text, *notes = (_breakable(paragraph, width) for paragraph in content)
    paragraphs = r"\par ".join([rf"\strut {text}", *(rf"{{\scriptsize {note}}}" for note in notes)])
    alignment = r"\raggedleft" if is_numeric else r"\raggedright"
    return rf"\parbox[t]{{{width:.2f}em}}{{{alignment}{paragraphs}\strut}}"


def _paragraph(text: str, width: float) -> str:
    return rf"\noindent\parbox[t]{{\linewidth}}{{\raggedright {_breakable(text, width)}}}"


def _breakable(text: str, width: float) -> str:
    words = _words(text, width)
    ends = ["" if word.endswith(" ") else r"\allowbreak{}" for word in words[:-1]]
    return "".join(escaped(word) + end for word, end in zip(words, [*ends, ""], strict=True))


def _words(text: str, width: float) -> list[str]:
    """Split the text where a line may end: after a space or a separator, or in a word that cannot fit."""
    words = []
    for word in re.split(r"(?<= )(?=\S)|(?<=\w\w[/+|=])(?=\w)", text):
        if _width(word.strip()) <= width + 1e-6:
            words.append(word)
        else:
            words += re.findall(r".\W?", word)
    return words


def _lines(content: Content, width: float) -> int:
    lines = 0
    for text in content:
        lines, used = lines + 1, 0.0
        for word in _words(text, width):
            if used and used + _width(word.strip()) > width + 1e-6:
                lines, used = lines + 1, 0.0
            used += _width(word)
    return lines


@lru_cache(maxsize=2**14)
def _width(text: str) -> float:
    return _SAFETY * sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if character in "MW—…" or unicodedata.east_asian_width(character) in "WF":
        return 1.1
    return 0.8 if character.isupper() or not character.isalpha() else 0.65
