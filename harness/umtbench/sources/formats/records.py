"""The records of JSON Lines and of Parquet."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from umtbench.common.errors import InputError
from umtbench.sources.formats.fields import field_texts
from umtbench.sources.formats.plain import plain_lines
from umtbench.sources.formats.request import Request

_BATCH_ROWS = 10_000


def read_json_lines(stream: IO[bytes], request: Request) -> Iterator[str]:
    return field_texts(_json_lines(stream, request), request)


def read_parquet(stream: IO[bytes], request: Request) -> Iterator[str]:
    return field_texts(_parquet_rows(stream, request), request)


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
        if number == 1 and isinstance(record, dict) and _is_by_column(record):
            raise InputError(
                f"{request.name} holds whole columns; in pandas, save it with orient='records', lines=True"
            )
        if not isinstance(record, dict | str):
            cause = (
                str(record).partition(" at line")[0] if isinstance(record, ValueError) else "not an object"
            )
            record = request.bad_line(f"line {number}", f"not valid JSON Lines ({cause})")
        yield f"line {number}", record


def _is_by_column(record: dict[str, Any]) -> bool:
    return bool(record) and all(isinstance(column, dict) and "0" in column for column in record.values())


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
            cause = str(error).partition("\n")[0].replace(str(path), request.name)
            raise InputError(f"{request.name} is not valid Parquet: {cause}") from None
