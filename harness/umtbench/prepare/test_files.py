"""Turning the files of a test or dev set into the lines that are translated and scored."""

from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.language.normalization import normalized
from umtbench.prepare.alignment_check import AlignmentCheck
from umtbench.sources.interface import TextRow
from umtbench.sources.line_counts import filled_length
from umtbench.suite.texts import TestFiles


class TestLines(NamedTuple):
    sides: list[TextRow]
    """The source, then each reference."""
    documents: TextRow | None
    warnings: list[str]
    kept: list[int]
    """The position of each line in the files."""


def read_test(name: str, files: TestFiles, pair: tuple[str, str], *, normalize: bool) -> TestLines:
    """A line with no reference is dropped, since no output for it could be right.

    So is a unit or row that lacks the source language. A blank line of plain text is a source like any other.
    """
    title = f"test '{name}'"
    documents, raw_rows = zip(*files.read(pair).rows, strict=True)
    rows = [tuple(map(normalized, row)) for row in raw_rows] if normalize else list(raw_rows)
    references = [f"reference {n}" for n in range(1, len(rows[0]))] if rows[0][2:] else [f"'{pair[1]}'"]
    check = AlignmentCheck(title, [f"'{pair[0]}'", *references])
    check.add(rows)
    warnings = check.warnings(max_share=1 if files.shifted == "keep" else 0)

    keeps_blank = files.has_plain_source(pair)
    kept = [n for n, row in enumerate(rows) if (keeps_blank or row[0].strip()) and "".join(row[1:]).strip()]
    if not kept:
        raise InputError(f"{title} has no line with both a source and a reference; check its files")
    # Blank lines at the end of the files are not part of the test.
    total = filled_length(map("".join, rows))
    if dropped := sorted(set(range(total)) - set(kept)):
        warnings.append(
            f"{title} leaves out {len(dropped):,} of its {counted(total, 'line')} for having no reference "
            f"or no source (first: line {dropped[0] + 1:,})"
        )
    if blank := [n for n in kept if not rows[n][0].strip()]:
        warnings.append(
            f"{title} has {counted(len(blank), 'blank source line')} with a reference (first: line "
            f"{blank[0] + 1:,}), which no system can translate"
        )
    if changed := sum(rows[n] != raw_rows[n] for n in kept):
        warnings.append(
            f"Unicode normalisation changed {changed:,} of the {counted(len(kept), 'line')} of {title}, so "
            "sacreBLEU may give other scores on the raw files; the suite's `normalize: false` gives those"
        )
    sides = list(zip(*(rows[n] for n in kept), strict=True))
    if sides[0] in sides[1:] and files.shares_a_file(pair):
        raise InputError(
            f"{title} reads the same text for {' and '.join(pair)}; "
            "give each language its own file or `column`"
        )
    ids = tuple(documents[n] for n in kept)
    return TestLines(sides, ids if len(set(ids)) > 1 else None, warnings, kept)
