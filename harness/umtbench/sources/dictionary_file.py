"""A user's bilingual dictionary: a word and one translation on each line, or in each record."""

from collections.abc import Iterator

from umtbench.common.errors import InputError
from umtbench.language.codes import base_language
from umtbench.sources.alignment import read_aligned
from umtbench.sources.formats import headings
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request, Side
from umtbench.sources.formats.table_rows import Row, ambiguous_quotes, has_escaped_quotes, table_rows
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.textfile import OpenFile, TextFile

_LAYOUT = "put one pair on each line, with a tab between the two"


def read_word_pairs(file: TextFile, pair: tuple[str, str]) -> list[tuple[str, str]]:
    if file.column is not None or file.language:
        raise InputError(
            f"{file}: a dictionary is read in both its languages, so it takes no `column` or `language`"
        )
    with file.open(Side(pair[0], "dictionary", pair)) as opened:
        pairs = _pairs(opened, pair) if opened.format in ("text", "tsv", "csv") else None
    if pairs is None:
        rows = read_aligned([LanguageFiles((file,), Side(code, "corpus", pair)) for code in pair]).rows
        pairs = [(word.strip(), other.strip()) for word, other in rows if word.strip() and other.strip()]
    if not pairs:
        raise InputError(f"{file} holds no word pairs; {_LAYOUT}")
    return pairs


def _pairs(opened: OpenFile, pair: tuple[str, str]) -> list[tuple[str, str]] | None:
    """None for a table with more columns, from which its headings choose two."""
    request, pairs = opened.request, list[tuple[str, str]]()
    for row in _rows(opened):
        if not pairs and row.filled > 2 and headings.are_headings(row.fields, pair):
            return None
        fields = [field.strip() for field in row.fields if field.strip()]
        if len(fields) == 2:
            pairs.append((fields[0], fields[1]))
        elif fields:
            found = " ".join(fields)[:80]
            advice = (
                "set `separator` or `format: csv`" if len(fields) == 1 and {*",;"} & {*found} else _LAYOUT
            )
            request.bad_line(
                f"line {row.line}", f"expected a word and one translation, found {found!r} ({advice})"
            )
    for mark in ",;:=":
        if 2 * sum(word.endswith(mark) for word, _ in pairs) > len(pairs):
            example = request.example("separator", f'"{mark}"')
            raise InputError(f"{request.name} has '{mark}' between its columns; write {example}")
    return _below_headings(pairs, pair)


def _rows(opened: OpenFile) -> Iterator[Row]:
    request = opened.request
    lines = plain_lines(opened.stream, request)
    if opened.format == "csv" or request.separator or request.quoted:
        return table_rows(lines, request, is_csv=opened.format == "csv")
    return (Row(number, _fields(line, number, request)) for number, line in enumerate(lines, 1))


def _fields(line: str, number: int, request: Request) -> list[str]:
    fields = [field.strip() for field in line.split("\t" if "\t" in line else None) if field.strip()]
    if request.quoted is None and has_escaped_quotes(fields):
        raise ambiguous_quotes(request, number)
    # Some spreadsheets quote every field.
    if request.quoted is None and all(len(field) > 2 and field[0] == field[-1] == '"' for field in fields):
        return [field[1:-1] for field in fields]
    return fields


def _below_headings(pairs: list[tuple[str, str]], pair: tuple[str, str]) -> list[tuple[str, str]]:
    """Leave out a row of headings. If it names the languages the other way round, exchange the columns."""
    if not pairs or not headings.are_headings(pairs[0], pair):
        return pairs
    named = [headings.heading_language(field, pair) for field in pairs[0]]
    source, target = map(base_language, pair)
    if not set(named) <= {source, target, None}:
        return pairs
    is_reversed = source != target and (named[0] == target or named[1] == source)
    is_reversed |= not any(named) and headings.meaning(pairs[0][1], pair) in ("source", "src")
    return [(second, first) if is_reversed else (first, second) for first, second in pairs[1:]]
