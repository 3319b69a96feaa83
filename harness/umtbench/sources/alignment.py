"""Reading several files as rows of aligned lines: by position, or by id if their format has ids."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress, zip_longest

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.language.codes import base_language
from umtbench.sources.formats.headings import heading_language
from umtbench.sources.formats.recognition import FAIRSEQ_COLUMNS
from umtbench.sources.formats.request import Segment, SegmentId, Side
from umtbench.sources.interface import TextRow
from umtbench.sources.language_files import LanguageFiles

_SHORT_LINE = 12  # characters. A language's name may translate such a line, but no longer one.

_Segments = dict[SegmentId, Segment]


@dataclass(frozen=True)
class AlignedText:
    rows: Iterator[TextRow]
    """A line of each side, or several of a side with several references. They can be read only once."""
    ids: Sequence[SegmentId] | None = None
    """The id of each row, if any side has ids."""


def read_aligned(sides: Sequence[LanguageFiles]) -> AlignedText:
    streams = [side.read() for side in sides]
    firsts = [next(stream, None) for stream in streams]
    for side, first in zip(sides, firsts, strict=True):
        if first is None:
            raise InputError(f"{side} is empty, so it holds no text")
    items = [
        stream if is_heading else chain([first], stream)
        for first, stream, is_heading in zip(firsts, streams, _headings(sides, firsts), strict=True)
        if first is not None
    ]
    if not any(isinstance(first, Segment) for first in firsts):
        return AlignedText(_by_position(sides, items))  # type: ignore[arg-type]
    return _by_id(sides, [list(stream) for stream in items])


def _headings(sides: Sequence[LanguageFiles], firsts: Sequence[str | Segment | None]) -> list[bool]:
    """For each side, whether its first line only names its language, as a copied heading does."""
    are_names = [
        isinstance(first, str) and _names_language(first, files.side)
        for files, first in zip(sides, firsts, strict=True)
    ]
    for files, first, is_name in zip(sides, firsts, are_names, strict=True):
        line = first.texts[0] if isinstance(first, Segment) else first or ""
        if not is_name and files.side.role != "documents" and len(line) <= _SHORT_LINE:
            return [False] * len(sides)
    return are_names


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
            raise _different_counts(files, total, sides[row.index(None)], count, last)


def _different_counts(first: object, count: int, second: object, other: int, line: str = "") -> InputError:
    hint = "; of fairseq's output, keep the text of the D- lines" if FAIRSEQ_COLUMNS.match(line) else ""
    return InputError(
        f"{first} has {counted(count, 'line')} but {second} has {counted(other, 'line')}; "
        f"aligned files need the same number, in the same order{hint}"
    )


def _by_id(sides: Sequence[LanguageFiles], contents: Sequence[list[str | Segment]]) -> AlignedText:
    """A side without ids must have a line for every segment, or for every segment that has a reference."""
    keyed = {
        index: _by_own_id(items) for index, items in enumerate(contents) if isinstance(items[0], Segment)
    }
    leading = [index for index in keyed if sides[index].side.role != "output"] or list(keyed)
    ids = list(dict.fromkeys(chain.from_iterable(keyed[index] for index in leading)))
    references = [keyed[index] for index in leading if sides[index].side.role == "reference"]
    deciding = references or [keyed[index] for index in leading]
    is_scored = [any(key in side and side[key].is_scored for side in deciding) for key in ids]
    scored, first = list(compress(ids, is_scored)), sides[leading[0]]
    if references and not scored:
        raise InputError(f"{sides[leading[-1]]} has only blank references, so it holds no text")

    columns: list[list[str]] = []
    for index, files in enumerate(sides):
        if index in keyed:
            _check_ids(files, keyed[index], first, keyed[leading[0]], scored)
            blank = ("",) * len(next(iter(keyed[index].values())).texts)
            texts = (keyed[index][key].texts if key in keyed[index] else blank for key in ids)
            added = list(map(list, zip(*texts, strict=True)))
        else:
            lines = _with_ids(files, [str(line) for line in contents[index]], first, ids, scored)
            added = [[lines.get(key, "") for key in ids]]
        if files.side.role != "output" and not any(map(str.strip, chain(*added))):
            raise InputError(f"{files} has only blank lines, so it holds no text")
        columns += [column for column in added if len(added) == 1 or any(column)]
    return AlignedText(zip(*columns, strict=True), ids)


def _by_own_id(items: Sequence[str | Segment]) -> _Segments:
    """Several files of one side may use the same ids."""
    segments, repeats = {}, Counter[SegmentId]()
    for item in items:
        if not isinstance(item, Segment):
            raise InputError(
                "a list of files mixes a format that has ids with one that has none; use one kind"
            )
        key = item.id._replace(repeat=0)
        segments[key._replace(repeat=repeats[key])] = item
        repeats[key] += 1
    return segments


def _check_ids(
    files: LanguageFiles,
    segments: _Segments,
    first: LanguageFiles,
    theirs: _Segments,
    scored: list[SegmentId],
) -> None:
    if segments.keys().isdisjoint(theirs):
        raise InputError(
            f"{files} and {first} have no segment in common, so they are not the same text: "
            f"one begins with {_describe(next(iter(segments)))}, "
            f"and the other with {_describe(next(iter(theirs)))}"
        )
    if files.side.role == "output" and (missing := [key for key in scored if key not in segments]):
        raise InputError(
            f"{files} lacks {counted(len(missing), 'segment')} of {first} (first: {_describe(missing[0])}); "
            "an output needs them all"
        )


def _with_ids(
    files: LanguageFiles,
    lines: list[str],
    first: LanguageFiles,
    ids: list[SegmentId],
    scored: list[SegmentId],
) -> dict[SegmentId, str]:
    filled = max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)
    for keys in (ids, scored):
        if filled <= len(keys) <= len(lines):
            return dict(zip(keys, lines, strict=False))
    name = first if len(ids) == len(scored) else f"{first} ({len(scored):,} of them with a reference)"
    raise _different_counts(files, len(lines), name, len(ids), lines[-1])


def _describe(key: SegmentId) -> str:
    return f"{key.key[:40]!r}" + (f" of the document {key.document[:40]!r}" if key.document else "")
