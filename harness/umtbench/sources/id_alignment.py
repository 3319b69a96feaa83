"""Aligning files by the ids of their segments, as WMT's formats and PO files need."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.sources.formats.request import Segment, SegmentId
from umtbench.sources.interface import TextRow
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.line_counts import different_counts, filled_length

_Segments = dict[SegmentId, Segment]


def align_by_id(
    sides: Sequence[LanguageFiles], contents: Sequence[list[str | Segment]]
) -> tuple[Iterator[TextRow], list[SegmentId]]:
    """A side without ids must have a line for every segment, or for every segment that has a reference."""
    keyed = {
        index: _by_own_id(sides[index], items)
        for index, items in enumerate(contents)
        if isinstance(items[0], Segment)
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
    return zip(*columns, strict=True), ids


def _by_own_id(files: LanguageFiles, items: Sequence[str | Segment]) -> _Segments:
    """Several files of one side may use the same ids."""
    segments, repeats = {}, Counter[SegmentId]()
    for item in items:
        if not isinstance(item, Segment):
            raise InputError(
                f"the list {files} mixes a format that has ids with one that has none; use one kind"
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
    filled = filled_length(lines)
    for keys in (ids, scored):
        if filled <= len(keys) <= len(lines):
            return dict(zip(keys, lines, strict=False))
    name = first if len(ids) == len(scored) else f"{first} ({len(scored):,} of them with a reference)"
    raise different_counts(files, len(lines), name, len(ids), lines[-1])


def _describe(key: SegmentId) -> str:
    return f"{key.key[:40]!r}" + (f" of the document {key.document[:40]!r}" if key.document else "")
