"""Refusing a file that is plainly not in the format that its name gives it. Nothing is read on a guess."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from umtbench.common.errors import InputError
from umtbench.language.segmentation import UNSPACED
from umtbench.sources.formats.headings import are_headings
from umtbench.sources.formats.names import Format
from umtbench.sources.formats.request import Request

HEAD_BYTES = 2**16

_MOST = 0.9  # of the lines that are not blank
_MIN_LINES = 3
_MIN_ROWS = 5
_SAMPLE_LINES = 200
_TABLE_ROLES = ("dictionary", "documents")  # WMT's lists of documents have a domain and an id on each line.

_POINTERS = {
    b"version https://git-lfs.github.com/spec/": ("a Git LFS pointer", "git lfs pull"),
    b"/annex/objects/": ("a git-annex pointer", "git annex get"),
}
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or an Office file; give its `member`, or save it as text",
    b"\xd0\xcf\x11\xe0": "an Office file; save it as text",
    b"{\\rtf": "an RTF document; save it as plain text",
    b"%PDF-": "a PDF document; save it as plain text",
    b"ARROW1": "an Arrow table; save it as Parquet",
    b"\xde\x12\x04\x95": "a compiled gettext catalogue; turn it into a PO file with msgunfmt",
}
_ROOT = re.compile(r"\s*+(?:(?:<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>]*+>)\s*+)*+<([\w:-]+)[\s>]", re.I | re.S)
_ROOTS: dict[str, tuple[str, Format]] = {
    "tmx": ("TMX", "tmx"),
    "xliff": ("XLIFF", "xliff"),
    "dataset": ("WMT's XML", "xml"),
    **dict.fromkeys(("srcset", "refset", "tstset", "mteval"), ("WMT's SGML", "sgml")),
}
_DOCUMENT_START = re.compile(
    r"\s*<(?:\?xml|!doctype|html[\s>]|(?:doc|chapter)\s+\w+=|url>[^\n]*</url>\s*\n)", re.I
)
# The special tokens of a model are not markup. They are a fault of an output, which gets a warning.
_NAME = r"(?!(?:s|pad|unk|bos|eos)>)[a-z][\w:-]*+"
_TAG = rf"</?{_NAME}(?:\s[^<>]*+)?/?>"
_MARKUP_LINE = re.compile(rf"(?={_TAG}).*(?:</{_NAME}>|/>)|{_TAG}", re.I)
_SEGMENT = re.compile(r"<seg[\s>].*</seg>", re.I)
_JSON_LINE = re.compile(r'\{\s*"[^"]*"\s*:.*')
_JSON_START = re.compile(r'\s*(?:\[\s*\{\s*"|\[\s*"[^\n]*"\s*,\s*["\n]|\{\s*\n\s*"[^"\n]*"\s*:)')
_PYTHON_LINE = re.compile(r"""\[?\{\s*'[^']*'\s*:.*|\[(["']).*\1\]|b(["']).*\2""")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_JSON_ESCAPE = re.compile(r'\\(?:"|u[0-9a-f]{4})')
_MESSAGE = re.compile(r'^msgid\s+".*\n(?:".*\n)*+msg(?:str|id_plural)', re.M)
_SUBTITLE_TIMES = re.compile(r"^[\d:]+[,.]\d{3} --> [\d:]+[,.]\d{3}", re.M)
_QUOTED_FIELD = re.compile(r'"(?:[^"]|"")*+"')
_QUOTED_ROW = re.compile(rf"(?:{_QUOTED_FIELD.pattern}|\d+)(?:[,;]{_QUOTED_FIELD.pattern})+")
FAIRSEQ_COLUMNS = re.compile(r"[HDSTP]-\d+\t")


class _Kind(NamedTuple):
    description: str
    format: Format | None = None
    """The format that reads it, if there is one."""


def refuse_pointer(head: bytes, name: str) -> None:
    for start, (description, command) in _POINTERS.items():
        if head.removeprefix(b"\xef\xbb\xbf").startswith(start):
            raise InputError(
                f"{name} is {description}, and not the data; fetch the data with `{command}` "
                "(`format: text` reads the file as it is)"
            )


def root_format(head: bytes) -> Format | None:
    """The format that the root element of an XML or SGML file declares."""
    root = _ROOT.match(head.decode("utf-8-sig", "replace"))
    return _ROOTS[root[1].lower()][1] if root and root[1].lower() in _ROOTS else None


def refuse_other_format(head: bytes, request: Request, read_as: Format) -> None:
    """Look at the first bytes of a file that is to be read as plain text or as a table."""
    for start, description in _OTHER_FILES.items():
        if head.startswith(start):
            raise InputError(f"{request.name} is {description}")
    text = head.decode("utf-8-sig", "replace")
    lines = text.split("\n")[: -1 if len(head) >= HEAD_BYTES and "\n" in text else None]
    lines = [line for line in map(str.strip, lines) if line][:_SAMPLE_LINES]
    if kind := _structured_kind(head, text, lines):
        remedy = (
            f"write {request.example('format', kind.format)}" if kind.format else "give only its sentences"
        )
    elif read_as == "text" and request.role not in _TABLE_ROLES and (keys := _table_keys(lines, request)):
        kind, remedy = _Kind("a table"), f"give the column to read, as {request.example(keys, 'N')}"
    else:
        return
    raise InputError(
        f"{request.name} looks like {kind.description}, not like sentences; {remedy}, "
        f"or set `format: {read_as}` to read it as it is"
    )


def _structured_kind(head: bytes, text: str, lines: Sequence[str]) -> _Kind | None:
    if head.startswith(b"PAR1") and b"\0" in head:
        return _Kind("Parquet", "parquet")
    if (root := _ROOT.match(text)) and root[1].lower() in _ROOTS:
        return _Kind(*_ROOTS[root[1].lower()])
    if 2 * sum(1 for line in lines if _SEGMENT.fullmatch(line)) > len(lines):
        return _Kind("WMT's SGML", "sgml")
    if _DOCUMENT_START.match(text) or _are_most(_MARKUP_LINE, lines, _MIN_LINES):
        return _Kind("markup (XML or HTML)")
    if _are_most(_JSON_LINE, lines, 1) or (_JSON_ESCAPE.search(text) and _are_most(_JSON_STRING, lines, 1)):
        return _Kind("JSON Lines", "jsonl")
    if _JSON_START.match(text):
        return _Kind("JSON")
    if _are_most(_PYTHON_LINE, lines, _MIN_LINES):
        return _Kind("printed lists, dictionaries or bytes")
    if _MESSAGE.search(text):
        return _Kind("a PO file", "po")
    if len(_SUBTITLE_TIMES.findall(text)) > 1:
        return _Kind("subtitles with their times")
    return None


def _table_keys(lines: Sequence[str], request: Request) -> str | None:
    """The keys that would read these lines, up to `column`, if they are the rows of a table."""
    if len(lines) < 2 or (request.role == "output" and FAIRSEQ_COLUMNS.match(lines[0])):
        return None
    if sum("\t" in line for line in lines) >= _MOST * len(lines):
        return "column"
    bars = {(line.count(" ||| "), line.count("|")) for line in lines}
    if (
        len(lines) >= _MIN_LINES
        and len(bars) == 1
        and all(0 < 3 * columns == count for columns, count in bars)
    ):
        return 'separator: " ||| ", column'
    for separator, keys in ((",", "format: csv, column"), (";", 'format: csv, separator: ";", column')):
        if sum(separator in line for line in lines) >= _MOST * len(lines):
            fields = [field.strip('"') for field in lines[0].split(separator)]
            has_headings = len(fields) > 1 and are_headings(fields, request.languages)
            if has_headings or _are_most(_QUOTED_ROW, lines, _MIN_LINES) or _are_rows(lines, separator):
                return keys
    return None


def _are_rows(lines: Sequence[str], separator: str) -> bool:
    """True if the separator divides all lines alike, and is never followed by a space, as it is in prose."""
    rows = [_QUOTED_FIELD.sub("x", line).split(separator) for line in lines]
    starts = (field[:1] for row in rows for field in row[1:])
    is_even = len(rows) >= _MIN_ROWS and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    return is_even and not any(
        start.isspace() or start.isdigit() or UNSPACED.match(start) for start in starts
    )


def _are_most(pattern: re.Pattern[str], lines: Sequence[str], fewest: int) -> bool:
    return sum(1 for line in lines if pattern.fullmatch(line)) >= max(fewest, _MOST * len(lines))
