"""Dividing the lines of a table into fields."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.sources.formats.request import Request

# A field that holds a quotation mark, as a spreadsheet writes it.
_ESCAPED = re.compile(r'"(?=.*"")(?:[^"]|"")*+"')


class Row(NamedTuple):
    line: int
    fields: list[str]

    @property
    def filled(self) -> int:
        """The number of fields, without the empty ones at the end."""
        return max((number for number, field in enumerate(self.fields, 1) if field.strip()), default=0)


def table_rows(lines: Iterable[str], request: Request, *, is_csv: bool) -> Iterator[Row]:
    separator = request.separator or ("," if is_csv else "\t")
    if request.quoted or (is_csv and request.quoted is None):
        if len(separator) > 1:
            raise InputError(f"{request.name}: a table with quoted fields needs a separator of one character")
        return _quoted_rows(lines, request, separator)
    return _plain_rows(lines, request, separator)


def _plain_rows(lines: Iterable[str], request: Request, separator: str) -> Iterator[Row]:
    is_open = False
    for number, line in enumerate(lines, 1):
        fields = line.split(separator)
        if request.quoted is None and '"' in line:
            all_quoted = number == 1 and all(len(f) > 1 and f[0] == f[-1] == '"' for f in fields if f)
            # A spreadsheet quotes a field that ends in a line break, so its closing mark stands alone.
            if all_quoted or has_escaped_quotes(fields) or (is_open and line == '"'):
                raise ambiguous_quotes(request, number)
        is_open = line.startswith('"') and line.count('"') == 1
        yield Row(number, fields)


def has_escaped_quotes(fields: Iterable[str]) -> bool:
    return any(map(_ESCAPED.fullmatch, fields))


def ambiguous_quotes(request: Request, line: int) -> InputError:
    return InputError(
        f"{request.name}, line {line}: its quotation marks may be a spreadsheet's; "
        "set `quoted: true` if they are, or `quoted: false` if they belong to the text"
    )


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
            cause = f"{error}, so its quotation marks are wrong, or its `separator` is not {separator!r}"
            # Dropping a quotation that was never closed would also drop the good rows that it took in.
            if reader.line_num > start:
                raise InputError(f"{request.name}, lines {start} to {reader.line_num}: {cause}") from None
            fields = [request.bad_line(f"line {start}", cause)]
        yield Row(start, [field.replace("\n", " ") for field in fields])
