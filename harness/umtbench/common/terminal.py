"""The terminal's width, and text that is wrapped to it. A wide character counts as two cells."""

import re
import shutil
import sys
from collections.abc import Iterator

from rich.cells import cell_len

_WORDS = re.compile(r" *[^ ]+")
_PARTS_OF_A_PATH = re.compile(r"[^/|]*[/|]+|[^/|]+")
_NUMBERS_AND_CHARACTERS = re.compile(r" *(?:[-+−<>]?\.?\d+(?:[.,:]\d+)*(?:e[-+]?\d+)?%?|.)")


def terminal_width() -> int | None:
    """Return None for a pipe or a file, even with COLUMNS set: a script may inherit that variable."""
    return shutil.get_terminal_size().columns if sys.stdout and sys.stdout.isatty() else None


def wrap(text: str, width: int | None) -> list[str]:
    """Break a line at spaces. Only a word that is wider than `width` is broken, and never inside a number."""
    if width is None or cell_len(text) <= width:
        return [text]
    lines = [""]
    for piece in _pieces(text, width, _WORDS, _PARTS_OF_A_PATH, _NUMBERS_AND_CHARACTERS):
        if lines[-1] and cell_len(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip(" "))
    return lines[1:] or lines


def wrap_after(label: str, text: str, width: int | None) -> list[str]:
    """Wrap `text` to the right of `label`, or below it if the label takes over half of the width."""
    indent = cell_len(label)
    if width is None or indent + cell_len(text) <= width:
        return [label + text]
    if indent > width // 2:
        return [*wrap(label.rstrip(), width), *(f"    {line}" for line in wrap(text, width - 4))]
    first, *others = wrap(text, width - indent)
    return [label + first, *(" " * indent + line for line in others)]


def _pieces(text: str, width: int, pattern: re.Pattern[str], *finer: re.Pattern[str]) -> Iterator[str]:
    for piece in pattern.findall(text):
        if finer and cell_len(piece.lstrip(" ")) > width:
            yield from _pieces(piece, width, *finer)
        else:
            yield piece
