"""Markdown for the generated blocks. Entries are Markdown too, so nothing is escaped."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_NUMBER = re.compile(r"[-+−]?\d[\d.,]*(?:e-\d+)?(?:%|M| (?:s|min|MB|GB|times|of \d+|± ?[\d.]+|\([\d.]+\)))?|")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A column of numbers is aligned to the right, unless it is the first."""
    entries = [list(map(str, row)) for row in rows]
    if not entries:
        raise ValueError(f"the table of {', '.join(header)} has no rows")
    columns = list(zip(header, *entries, strict=True))
    rules = ["---", *("--:" if all(map(_NUMBER.fullmatch, column[1:])) else "---" for column in columns[1:])]
    first, *rest = (f"| {' | '.join(row)} |" for row in (header, *entries))
    return "\n".join([first, f"|{'|'.join(rules)}|", *rest])


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def listed(values: Iterable[float | None], decimals: int = 1) -> str:
    return ", ".join(f"{value:.{decimals}f}" for value in values if value is not None)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.2f} GB"


def read_table(path: Path) -> list[dict[str, str]]:
    """The rows of a table that a report or a leaderboard exported as Markdown."""
    lines = [line for line in path.read_text("utf-8").splitlines() if line.startswith("|")]
    header, _, *rows = (line[2:-2].split(" | ") for line in lines)
    return [dict(zip(header, row, strict=True)) for row in rows]
