"""JSON Lines and Parquet, whose records have Hugging Face's field `translation`, or a field of text."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.language.codes import base_language
from umtbench.sources.formats.headings import heading_language, heading_names
from umtbench.sources.formats.languages import LanguageChooser, nearest, no_such_language
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request

_TRANSLATION = "translation"
_NOT_TEXT = re.compile(r"(?:.*_|doc|seg|u)?id|url|domain|date|timestamp", re.IGNORECASE)
_MAX_LISTED = 12
_BATCH_ROWS = 10_000
_MISSING = object()


def read_json_lines(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _texts(_json_lines(stream, request), request)


def read_parquet(stream: IO[bytes], request: Request) -> Iterator[str]:
    return _texts(_parquet_rows(stream, request), request)


def _json_lines(stream: IO[bytes], request: Request) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(plain_lines(stream, request), 1):
        # A blank line is no record. With drop_bad_lines it may be a bad one, which must keep its place.
        if not (line.strip() or request.drop_bad_lines):
            continue
        try:
            record = from_json(line)
        except ValueError as error:
            record = error
        if number == 1 and (isinstance(record, list) or line.strip().startswith("[") or line.strip() == "{"):
            raise InputError(f"{request.name} is not JSON Lines; put one object on each line, with no list")
        if not isinstance(record, dict | str):
            cause = (
                str(record).partition(" at line")[0] if isinstance(record, ValueError) else "not an object"
            )
            record = request.bad_line(f"line {number}", f"not valid JSON Lines ({cause})")
        yield f"line {number}", record


def _parquet_rows(stream: IO[bytes], request: Request) -> Iterator[tuple[str, Any]]:
    import duckdb

    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
    query = (
        "SELECT to_json(_row) FROM read_parquet(?, binary_as_string = true, hive_partitioning = false) _row"
    )
    # DuckDB needs a path, and would take a path's * or [ for a pattern.
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "table.parquet")).open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        try:
            with duckdb.connect(config=settings | {"temp_directory": folder}) as connection:
                connection.execute("SET enable_progress_bar = false")
                connection.execute(query, [str(path)])
                rows = (row for batch in iter(lambda: connection.fetchmany(_BATCH_ROWS), []) for row in batch)
                for number, (row,) in enumerate(rows, 1):
                    yield f"row {number}", from_json(row)
        except (duckdb.Error, ValueError) as error:
            cause = str(error).partition("\n")[0].replace(str(path), request.file_name)
            raise InputError(f"{request.name} is not valid Parquet: {cause}") from None


def _texts(records: Iterable[tuple[str, Any]], request: Request) -> Iterator[str]:
    """A record whose field is null or missing gives a blank line."""
    chooser, is_found, fields = LanguageChooser(request), False, dict[str, None]()
    field = request.column
    if isinstance(field, int):
        raise InputError(f"{request.name} has named fields; give a field's name as `column`, not a number")
    value: object
    for where, record in records:
        if isinstance(record, str):
            value = record
        elif field is None and isinstance(record.get(_TRANSLATION), dict):
            value = chooser.choose(record[_TRANSLATION])
        else:
            field = field or _only_field(record, request)
            value = _value(record, field) if field else _MISSING
            if not is_found:
                is_found = value is not _MISSING
                fields |= dict.fromkeys(_paths(record) if len(fields) < _MAX_LISTED else ())
        if isinstance(value, str):
            yield request.one_line(value, where)
        elif value is None or value is _MISSING:
            yield ""
        elif type(value) is int:
            yield str(value)
        else:
            yield request.bad_line(where, f"the field holds {str(value)[:60]}, which is not text")
    chooser.check()
    if fields and not field:
        raise no_such_language(request, list(fields))
    if fields and not is_found:
        found = listed(list(fields), _MAX_LISTED)
        raise InputError(f"{request.name} has no field '{field}'; it has {found}; choose one as `column`")


def _only_field(record: dict[str, Any], request: Request) -> str | None:
    """The field that the side's language names, or else the only field of text.

    None if the record has no text, or only text in other languages.
    """
    names = {name: heading_names(name) for name in record if not _NOT_TEXT.fullmatch(name)}
    if request.language:
        matches = set(nearest(request.language, [part for parts in names.values() for part in parts]))
        if len(named := [name for name, parts in names.items() if matches & set(parts)]) == 1:
            return named[0]
        if request.language in record:
            return request.language
    texts = [name for name in names if isinstance(record[name], str | None)]
    if all(record[name] is None for name in names):
        return None
    languages = [heading_language(name, request.languages) for name in texts]
    if len(texts) == 1 and (not request.language or languages[0] in (None, base_language(request.language))):
        return texts[0]
    if texts and all(languages):
        return None
    paths = _paths(record)
    raise InputError(
        f"{request.name} has the fields {listed(paths, _MAX_LISTED)}; give the one to read, as "
        f"{request.example('column', (texts or paths)[-1])}"
    )


def _value(record: dict[str, Any], field: str) -> Any:
    """A field by its name, or by a path such as `translation.en` or `references.0`."""
    if field in record:
        return record[field]
    value: Any = record
    for step in [_TRANSLATION, field] if "." not in field else field.split("."):
        if isinstance(value, list):
            value = {str(number): item for number, item in enumerate(value)}
        if not isinstance(value, dict) or step not in value:
            return _MISSING
        value = value[step]
    return value


def _paths(record: dict[str, Any]) -> list[str]:
    paths = []
    for name, value in record.items():
        inner = (
            range(min(len(value), 2)) if isinstance(value, list) else value if isinstance(value, dict) else ()
        )
        paths += [f"{name}.{step}" for step in inner] or [name]
    return paths
