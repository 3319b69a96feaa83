"""The reader of each format. To add a format, write a reader and list it here and in `names`."""

from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import IO

from umtbench.sources.formats.names import Format
from umtbench.sources.formats.request import Request, Segment

Reader = Callable[[IO[bytes], Request], Iterator[str] | Iterator[Segment]]

# A reader is imported when it is first used, so that plain text loads no XML library.
_READERS: dict[Format, str] = {
    "text": "plain:plain_lines",
    "tsv": "tables:read_tsv",
    "csv": "tables:read_csv",
    "jsonl": "records:read_json_lines",
    "parquet": "records:read_parquet",
    "tmx": "tmx:read_tmx",
    "xliff": "xliff:read_xliff",
    "po": "po:read_po",
    "sgml": "wmt_sgml:read_wmt_sgml",
    "xml": "wmt_xml:read_wmt_xml",
}

READ_WHOLE: tuple[Format, ...] = ("po", "sgml", "xml")
"""The formats whose readers hold the whole file in memory."""


def reader_of(file_format: Format) -> Reader:
    reader: Reader = resolve_name(f"umtbench.sources.formats.{_READERS[file_format]}")
    return reader
