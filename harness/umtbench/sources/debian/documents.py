"""Extracted text: documents of rows, in an order and a stored form that depend on nothing but the text."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

Row = tuple[str, ...]

_SECTION_ROWS = 100


@dataclass(frozen=True)
class Document:
    """Rows that belong together, and so must stay on one side of any split."""

    name: str
    rows: list[Row]


@dataclass(frozen=True)
class Extraction:
    """Documents in the order of their names' hashes, the hash of them all, and whether it is pinned text."""

    documents: list[Document]
    sha256: str
    pinned: bool


class Segment(NamedTuple):
    """A piece of English and its translation, as a format's reader finds them."""

    document: str
    english: str
    translation: str


def section(name: str, position: int) -> str:
    """The document of a long file's English segment at `position`, the same in every language."""
    number = position // _SECTION_ROWS
    return f"{name}#{number + 1}" if number else name


def assemble(rows: Iterable[tuple[str, Row]]) -> list[Document]:
    """Group (document name, row) items. A repeated row stays only where it first came."""
    homes: dict[Row, str] = {}
    for name, row in rows:
        homes.setdefault(row, name)
    grouped: dict[str, list[Row]] = {}
    for row, name in homes.items():
        grouped.setdefault(name, []).append(row)
    # Path order would put all of Calc in one half of the corpus and all of Writer in the other.
    return [Document(name, grouped[name]) for name in sorted(grouped, key=lambda name: digest(name.encode()))]


def serialise(documents: Sequence[Document]) -> bytes:
    """JSON Lines, a `[name, rows]` a line. Pins are hashes of these bytes."""
    return "".join(json.dumps([d.name, d.rows], ensure_ascii=False) + "\n" for d in documents).encode()


def deserialise(stored: bytes) -> list[Document]:
    return [Document(name, list(map(tuple, rows))) for name, rows in map(json.loads, stored.splitlines())]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
