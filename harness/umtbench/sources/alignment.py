"""Reading several files as rows of aligned lines: by position, or by id if their format has ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import cast

from umtbench.common.errors import InputError
from umtbench.language.codes import base_language
from umtbench.sources.formats.headings import heading_language
from umtbench.sources.formats.request import Segment, SegmentId, Side
from umtbench.sources.id_alignment import align_by_id
from umtbench.sources.interface import TextRow
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.line_counts import different_counts, filled_length


@dataclass(frozen=True)
class AlignedText:
    rows: Iterator[TextRow]
    """A line of each side, or several of a side with several references. They can be read only once."""
    ids: Sequence[SegmentId] | None = None
    """The id of each row, if any side has ids."""


def read_aligned(sides: Sequence[LanguageFiles]) -> AlignedText:
    streams = [side.read() for side in sides]
    firsts = []
    for side, stream in zip(sides, streams, strict=True):
        if (first := next(stream, None)) is None:
            raise InputError(f"{side} is empty, so it holds no text")
        firsts.append(first)
    streams = [chain([first], stream) for first, stream in zip(firsts, streams, strict=True)]
    _skip_headings(sides, firsts, streams)
    if any(isinstance(first, Segment) for first in firsts):
        return AlignedText(*align_by_id(sides, [list(stream) for stream in streams]))
    return AlignedText(_by_position(sides, cast(list[Iterator[str]], streams)))


def _skip_headings(
    sides: Sequence[LanguageFiles], firsts: Sequence[str | Segment], streams: list[Iterator[str | Segment]]
) -> None:
    """Skip a first line that names its language, if every side has one or if it is a line too many."""
    named = [
        index
        for index, (files, first) in enumerate(zip(sides, firsts, strict=True))
        if isinstance(first, str) and files.files[0].format != "text" and _names_language(first, files.side)
    ]
    others = [index for index in range(len(sides)) if index not in named]

    def count(index: int) -> int:
        if sides[index].side.role == "corpus":  # It may be too large to hold, and it is not a pipe.
            return filled_length(sides[index].read())
        streams[index] = iter(items := list(streams[index]))
        return filled_length(items)

    counts = set(map(count, others)) if named else set()
    for index in named:
        without_first = count(index) - 1
        if without_first and (without_first in counts or not others):
            next(streams[index])


def _names_language(line: str, side: Side) -> bool:
    named = heading_language(line, side.languages)
    # If the side's language is not known, a code is no evidence: many short words are codes.
    return named == base_language(side.language) if side.language else named is not None and len(line) > 3


def _by_position(sides: Sequence[LanguageFiles], streams: Sequence[Iterator[str]]) -> Iterator[TextRow]:
    """The sides must have the same number of lines, apart from blank lines at their ends."""
    without_text = {index for index, files in enumerate(sides) if files.side.role != "output"}
    for count, row in enumerate(zip_longest(*streams)):
        if None in row:
            _check_rest_is_blank(sides, count, row, streams)
            break
        if without_text:
            without_text = {index for index in without_text if not row[index].strip()}
        yield row
    if without_text:
        raise InputError(f"{sides[min(without_text)]} has only blank lines, so it holds no text")


def _check_rest_is_blank(
    sides: Sequence[LanguageFiles], count: int, row: Sequence[str | None], streams: Sequence[Iterator[str]]
) -> None:
    for files, first, stream in zip(sides, row, streams, strict=True):
        total, last = count, ""
        for number, line in enumerate(() if first is None else chain([first], stream), count + 1):
            total, last = (number, line) if line.strip() else (total, last)
        if total > count:
            raise different_counts(files, total, sides[row.index(None)], count, last)
