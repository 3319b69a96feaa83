"""One column of a table of text."""

from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile
from typing import IO

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.language.codes import base_language, language_named
from umtbench.sources.formats import headings
from umtbench.sources.formats.languages import nearest
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request
from umtbench.sources.formats.table_rows import Row, table_rows

_SIDE_HEADINGS = {"source", "target", "src", "trg", "tgt"}
_FIRST_ROWS = 20


def read_tsv(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _column(table_rows(plain_lines(stream, request), request, is_csv=False), request, others=";|,")


def read_csv(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _column(table_rows(plain_lines(stream, request), request, is_csv=True), request, others=";|\t")


def _split_headings(rows: Iterator[Row], request: Request) -> tuple[Row | None, Iterator[Row]]:
    """The row of headings, if there is one, and the rows below it. A title above the headings is left out."""
    first = _first_rows(rows)
    filled = [row for row in first if row.filled]
    named = request.column.lower() if isinstance(request.column, str) else None
    below_title = list(dropwhile(lambda row: sum(map(bool, map(str.strip, row.fields))) < 2, filled))
    for row, *below in filter(None, (below_title, filled)):
        # A table may name the languages in every row, as Tatoeba's do.
        is_repeated = bool(below) and headings.are_headings(below[0].fields, request.languages)
        are_usual = headings.are_headings(row.fields, request.languages) and not is_repeated
        if named in _lowercase(row) or are_usual or (below and _number_columns(row, below[0])):
            return row, chain(first[first.index(row) + 1 :], rows)
    return None, chain(first, rows)


def _number_columns(row: Row, below: Row) -> bool:
    """True for the headings 0, 1 and so on, which pandas writes for columns that have no names."""
    fields = [field for field in row.fields if field]
    return fields == list(map(str, range(len(fields)))) and not below.fields[below.filled - 1].isdigit()


def _column(rows: Iterator[Row], request: Request, others: str) -> Iterator[str]:
    """A blank row gives a blank line. `others` are the separators that the file may have by mistake."""
    heading_row, rows = _split_headings(rows, request)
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
            advice = " (set `quoted: true` if its fields are quoted)" if '"' in "".join(row.fields) else ""
            if most == 1:
                advice = " (set `format: text` if the file is plain text)"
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
    if has_headings and (wanted := request.language):
        named = [headings.heading_language(field, request.languages) for field in first.fields]
        columns = [index for index, code in enumerate(named) if code == base_language(wanted)]
        if len(columns) != 1:
            names = list(map(headings.heading_names, first.fields))
            matches = nearest(wanted, list(chain.from_iterable(names)))
            columns = [index for index, found in enumerate(names) if set(found) & set(matches)]
        # An output is often saved beside the data set that it translates, whose text is the reference.
        others = [field.strip() for field, code in zip(first.fields, named, strict=True) if not code]
        may_be_reference = request.role == "output" and not all(
            map(headings.NOT_TEXT.fullmatch, filter(None, others))
        )
        if len(columns) == 1 and not may_be_reference:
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
        is_other = language in set(map(base_language, request.languages)) or (
            language and request.column is None
        )
        if own and language != own and is_other:
            raise InputError(
                f"{where}: column {index + 1} is headed {field}, but is read as '{request.language}'; "
                "correct the file, or its `column` or `language`"
            )
        return
    others = (other for number, other in enumerate(first.fields) if number != index)
    is_translation = any(language_named(other, request.languages) == own for other in others)
    if field.lower() in _SIDE_HEADINGS or (own and language == own and not is_translation):
        raise InputError(f"{where} looks like a row of headings; write `column: {field}`")


def _lowercase(row: Row) -> list[str]:
    return [field.strip().lower() for field in row.fields]
