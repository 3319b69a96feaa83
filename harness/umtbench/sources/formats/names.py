"""The format that a file's name gives it."""

from pathlib import PurePosixPath
from typing import Literal

from umtbench.language.codes import subtags

Format = Literal["text", "tsv", "csv", "jsonl", "parquet", "tmx", "xliff", "po", "sgml", "xml"]

_FORMATS: dict[Format, tuple[str, ...]] = {
    "tsv": (".tsv",),
    "csv": (".csv",),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "parquet": (".parquet",),
    "tmx": (".tmx",),
    "xliff": (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
    "po": (".po", ".pot"),
    "sgml": (".sgm", ".sgml"),
    "xml": (".xml",),
}
_COMPRESSIONS = (".gz", ".xz", ".bz2", ".zst")
_ARCHIVES = (".zip", ".tar", ".tgz", ".txz", ".tbz2")


def is_compressed(name: str) -> bool:
    return name.lower().endswith(_COMPRESSIONS)


def is_archive(name: str, language: str | None) -> bool:
    return _suffix(name, language) in _ARCHIVES


def format_of(name: str, language: str | None) -> Format:
    suffix = _suffix(name, language)
    return next((found for found, suffixes in _FORMATS.items() if suffix in suffixes), "text")


def _suffix(name: str, language: str | None) -> str:
    """The suffix before any compression, unless it is the language's code: tar is the code of Rarámuri."""
    path = PurePosixPath(name.lower())
    suffix = PurePosixPath(path.stem).suffix if is_compressed(name) else path.suffix
    return "" if language and suffix == f".{subtags(language)[0]}" else suffix
