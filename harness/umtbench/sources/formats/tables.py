"""The rows of a table of text, and one column of it."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import IO, NamedTuple

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.language.codes import base_language, language_named
from umtbench.sources.formats import headings
from umtbench.sources.formats.languages import nearest
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request

# A field that holds a quotation mark, as a spreadsheet writes it.
_ESCAPED = re.compile(r'"(?=.*"")(?:[^"]|"")*+"')
_SIDE_HEADINGS = {"source", "target", "src", "trg", "tgt"}
_FIRST_ROWS = 20


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def filled(self) -> int:
        """The number of fields, without the empty ones at the end."""
        return max((number for number, field in enumerate(self.fields, 1) if field.strip()), default=0)


def read_tsv(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _column(table_rows(plain_lines(stream, request), request, is_csv=False), request, others=";|,")


def read_csv(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _column(table_rows(plain_lines(stream, request), request, is_csv=True), request, others=";|\t")


def table_rows(lines: Iterable[str], request: Request, *, is_csv: bool) -> Iterator[Row]:
    separator = request.separator or ("," if is_csv else "\t")
    if request.quoted or (is_csv and request.quoted is None):
        if len(separator) > 1:
            raise InputError(f"{request.name}: a table with quoted fields needs a separator of one character")
        return _quoted_rows(lines, request, separator)
    return _plain_rows(lines, request, separator)


def split_headings(rows: Iterator[Row], request: Request) -> tuple[Row | None, Iterator[Row]]:
    """The row of headings, if there is one, and the rows below it. A title above the headings is left out."""
    first = _first_rows(rows)
    filled = [row for row in first if row.filled]
    named = request.column.lower() if isinstance(request.column, str) else None
    below_title = list(dropwhile(lambda row: sum(map(bool, map(str.strip, row.fields))) < 2, filled))
    for row, *below in filter(None, (below_title, filled)):
        # A table may name the languages in every row, as Tatoeba's do.
        is_repeated = bool(below) and headings.are_headings(below[0].fields, request.languages)
        if named in _lowercase(row) or (
            headings.are_headings(row.fields, request.languages) and not is_repeated
        ):
            return row, chain(first[first.index(row) + 1 :], rows)
    return None, chain(first, rows)


def _column(rows: Iterator[Row], request: Request, others: str) -> Iterator[str]:
    """A blank row gives a blank line. `others` are the separators that the file may have by mistake."""
    heading_row, rows = split_headings(rows, request)
    first = _first_rows(rows)
    filled = [row for row in (heading_row, *first) if row and row.filled]
    if not filled:
        yield from ("" for _ in first)
        return
    if not request.separator:
        _check_separator(filled, request, others)
    index = _column_index(filled[0], request, has_headings=bool(heading_row))
    fewest, most = max(filled[0].filled, index + 1), len(filled[0].fields)
    if request.column is None and not heading_row:
        most = 1
    for row in chain(first, rows):
        if fewest <= len(row.fields) <= most or (len(row.fields) > most >= row.filled):
            yield row.fields[index]
        elif not row.filled:
            yield ""
        else:
            found = counted(len(row.fields), "column")
            advice = "" if request.quoted else " (set `quoted: true` if its fields are quoted)"
            yield request.bad_line(f"line {row.line}", f"{found}, where the first row has {most}{advice}")


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    """Take rows until enough of them are not blank."""
    first, filled = list[Row](), 0
    while filled < _FIRST_ROWS and (row := next(rows, None)):
        first.append(row)
        filled += bool(row.filled)
    return first


def _check_separator(rows: Sequence[Row], request: Request, others: str) -> None:
    """Refuse rows that the usual separator does not divide alike, if another is in all of them."""
    if rows[0].filled > 1 and len({len(row.fields) for row in rows}) == 1:
        return
    for separator in others:
        if all(separator in "".join(row.fields) for row in rows):
            shown = '"\\t"' if separator == "\t" else f'"{separator}"'
            # Sentences have commas too, so only a table that seems to have one column is in doubt.
            if separator != "," or all(row.filled == 1 for row in rows):
                raise InputError(
                    f"{request.name} has {shown} in every row; set `separator: {shown}` if that divides "
                    "its columns, or else set `separator` to the one that does"
                )


def _column_index(first: Row, request: Request, *, has_headings: bool) -> int:
    where, column = f"{request.name}, line {first.line}", request.column
    advice = "; set `separator`" if len(first.fields) == 1 else ""
    if isinstance(column, str):
        if _lowercase(first).count(column.lower()) != 1:
            found = [field[:80] for field in first.fields[:10]]
            raise InputError(f"{where}: expected one column headed '{column}', but found {found}{advice}")
        return _lowercase(first).index(column.lower())
    if column is None:
        return _column_of_language(first, request, has_headings=has_headings)
    if column > len(first.fields):
        raise InputError(f"{where}: there is no column {column}, only {len(first.fields)}{advice}")
    _check_first_field(first, column - 1, request, has_headings=has_headings)
    return column - 1


def _column_of_language(first: Row, request: Request, *, has_headings: bool) -> int:
    """The column for a side that names none: the only one, or the one that its language heads."""
    names = [headings.heading_names(field) if has_headings else [] for field in first.fields]
    if request.language:
        matches = nearest(request.language, list(chain.from_iterable(names)))
        columns = [index for index, found in enumerate(names) if set(found) & set(matches)]
        named = [headings.heading_language(field, request.languages) for field in first.fields]
        if has_headings and not columns and not request.language.count("-") + request.language.count("_"):
            columns = [index for index, code in enumerate(named) if code == base_language(request.language)]
        if len(columns) == 1:
            return columns[0]
    if first.filled == 1:
        _check_first_field(first, 0, request, has_headings=has_headings)
        return 0
    which = f"its '{request.language}' column" if request.language else "the column to read"
    raise InputError(f"{request.name} is a table; give {which}, as {request.example('column', 'N')}")


def _check_first_field(first: Row, index: int, request: Request, *, has_headings: bool) -> None:
    field, where = first.fields[index].strip(), f"{request.name}, line {first.line}"
    own = request.language and base_language(request.language)
    language = headings.heading_language(field, request.languages)
    if has_headings:
        if own and language != own and language in set(map(base_language, request.languages)):
            raise InputError(
                f"{where}: column {index + 1} is headed {field}, but is read as '{request.language}'; "
                "correct `column`"
            )
        return
    others = (other for number, other in enumerate(first.fields) if number != index)
    is_translation = any(language_named(other, request.languages) == own for other in others)
    if field.lower() in _SIDE_HEADINGS or (own and language == own and not is_translation):
        raise InputError(f"{where} looks like a row of headings; write `column: {field}`")


def _lowercase(row: Row) -> list[str]:
    return [field.strip().lower() for field in row.fields]


def _plain_rows(lines: Iterable[str], request: Request, separator: str) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        fields = line.split(separator)
        if request.quoted is None and '"' in line:
            all_quoted = number == 1 and all(len(f) > 1 and f[0] == f[-1] == '"' for f in fields if f)
            if all_quoted or any(map(_ESCAPED.fullmatch, fields)):
                raise InputError(
                    f"{request.name}, line {number}: its quotation marks may be a spreadsheet's; "
                    "set `quoted: true` if they are, or `quoted: false` if they belong to the text"
                )
        yield Row(number, fields)


def _quoted_rows(lines: Iterable[str], request: Request, separator: str) -> Iterator[Row]:
    if separator in '"\r\n':
        raise InputError(f"{request.name}: {separator!r} cannot separate quoted fields")
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=separator in ",;"
    )
    while True:
        start = reader.line_num + 1
        try:
            fields = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cause = f"{error}, so its quotation marks are wrong"
            # Dropping a quotation that was never closed would also drop the good rows that it took in.
            if reader.line_num > start:
                raise InputError(f"{request.name}, lines {start} to {reader.line_num}: {cause}") from None
            fields = [request.bad_line(f"line {start}", cause)]
        yield Row(start, [field.replace("\n", " ") for field in fields])
