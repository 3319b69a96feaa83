"""One column of a table of sentences."""

import csv
import re
from collections.abc import Iterable, Iterator

from umtbench.common.errors import InputError
from umtbench.common.units import counted

# A field that holds a quotation mark, as a spreadsheet writes it.
_ESCAPED = re.compile(r'"(?=.*"".*"$)(?:[^"]|"")*"')
_HEADINGS = {"source", "target", "src", "trg", "tgt", "english"}


def column_lines(
    lines: Iterable[str], name: str, column: int | str, language: str, separator: str, quoted: bool | None
) -> Iterator[str]:
    """Read a column, given by its heading or by its number from 1. A blank row gives a blank line."""
    rows = (
        _quoted_rows(lines, name, separator)
        if quoted
        else _plain_rows(lines, name, separator, quoted is None)
    )
    width = index = 0
    for number, fields in rows:
        is_blank = not any(map(str.strip, fields))
        if not (width or is_blank):
            width, index = len(fields), _column_index(fields, f"{name}, line {number}", column, language)
            if isinstance(column, str):
                continue
        if is_blank:
            yield ""
        elif len(fields) == width:
            yield fields[index]
        else:
            advice = "" if quoted else ", or set `quoted: true` if its fields are quoted"
            raise InputError(
                f"{name}, line {number}: {counted(len(fields), 'column')}, where the first row has {width}; "
                f"correct the line{advice}"
            )


def _column_index(fields: list[str], where: str, column: int | str, language: str) -> int:
    headings = [field.strip().lower() for field in fields]
    advice = "; set `separator`" if len(fields) == 1 else ""
    if isinstance(column, str):
        if headings.count(column.lower()) != 1:
            raise InputError(
                f"{where}: expected one column headed '{column}', but found {fields[:10]}{advice}"
            )
        return headings.index(column.lower())
    if column > len(fields):
        raise InputError(f"{where}: there is no column {column}, only {len(fields)}{advice}")
    if headings[column - 1] in {language.lower(), *_HEADINGS}:
        raise InputError(
            f"{where} looks like a row of headings; write `column: {fields[column - 1].strip()}`"
        )
    return column - 1


def _plain_rows(
    lines: Iterable[str], name: str, separator: str, check_quotes: bool
) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        fields = line.split(separator)
        if check_quotes and '"' in line:
            all_quoted = number == 1 and all(len(f) > 1 and f[0] == f[-1] == '"' for f in fields)
            if all_quoted or any(map(_ESCAPED.fullmatch, fields)):
                raise InputError(
                    f"{name}, line {number}: its quotation marks may be a spreadsheet's; "
                    "set `quoted: true` if they are, or `quoted: false` if they belong to the text"
                )
        yield number, fields


def _quoted_rows(lines: Iterable[str], name: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=separator in ",;"
    )
    try:
        for fields in reader:
            yield reader.line_num, [field.replace("\n", " ") for field in fields]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}; check its quotation marks") from None
