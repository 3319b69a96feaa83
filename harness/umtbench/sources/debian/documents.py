"""Extracted text, grouped into documents. Their order and their stored form depend only on the text."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from umtbench.sources.interface import TextRow

Documents = dict[str, list[TextRow]]
"""The rows of each document, by its name. A document is never divided between training and test."""

_SECTION_ROWS = 100


class Segment(NamedTuple):
    """A piece of English and its translation, as the reader of a format finds them."""

    document: str
    english: str
    translation: str


def section_name(file: str, position: int) -> str:
    """The document for a file's English segment at `position`. A long file makes several documents."""
    number = position // _SECTION_ROWS
    return f"{file}#{number + 1}" if number else file


def group_rows(rows: Iterable[tuple[str, TextRow]]) -> Documents:
    """Group (document name, row) items. Only the first copy of a repeated row is kept."""
    documents: Documents = {}
    seen = set()
    for name, row in rows:
        if row not in seen:
            seen.add(row)
            documents.setdefault(name, []).append(row)
    # The order of the paths would put all of Calc in one half of the corpus and all of Writer in the other.
    return dict(sorted(documents.items(), key=lambda item: sha256(item[0].encode()).digest()))


def serialise(documents: Documents) -> bytes:
    """JSON Lines, with `[name, rows]` on each line. A pin is the SHA-256 of these bytes."""
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in documents.items()).encode()


def deserialise(stored: bytes) -> Documents:
    return {name: list(map(tuple, rows)) for name, rows in map(json.loads, stored.splitlines())}
