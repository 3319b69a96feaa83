"""What a command asks of a file, and what a reader gives back."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from umtbench.common.errors import InputError
from umtbench.common.text import MAX_LINE_BYTES

Role = Literal["corpus", "source", "reference", "output", "documents", "dictionary"]

_LINE_BREAK = re.compile(r"[\r\n]")


class Side(NamedTuple):
    """The purpose for which a file is read. It chooses among the texts of a file that holds several."""

    language: str | None = None
    role: Role = "corpus"
    languages: tuple[str, ...] = ()
    """The languages of all the sides that are read together. A table's headings may be in any of them."""
    limit: int | None = None
    """The most bytes to accept, for a text that is held in memory."""


class SegmentId(NamedTuple):
    document: str | None
    key: str
    repeat: int = 0
    """The number of earlier segments with the same document and key."""


class Segment(NamedTuple):
    """A line of a format that names its lines. Such files are aligned by id, and not by position."""

    id: SegmentId
    texts: tuple[str, ...]
    """One text for each reference. Every other role has only one."""
    is_scored: bool = True
    """False if the file itself shows that the segment has no reference."""


@dataclass(frozen=True)
class Request:
    """A side, with the keys that the user wrote for its file."""

    name: str
    """The whole path or address, for messages."""
    location: str
    """The keys that say where the file is, as the user would write them."""
    file_name: str
    language: str | None
    role: Role
    languages: tuple[str, ...]
    column: int | str | None
    separator: str | None
    quoted: bool | None
    drop_bad_lines: bool

    def example(self, key: str, value: object) -> str:
        """How to write a key, in a suite or on the command line."""
        return f"{{{self.location}, {key}: {value}}}"

    def bad_line(self, where: str, cause: str) -> str:
        """Give the blank line that stands for a bad one, or else refuse the file."""
        if not self.drop_bad_lines:
            raise InputError(f"{self.name}, {where}: {cause}; correct it, or set `drop_bad_lines: true`")
        return ""

    def one_line(self, text: str, where: str) -> str:
        """Join the lines of a field with spaces, and apply the limits of a line of plain text."""
        if "\0" in text:
            return self.bad_line(where, "the text holds a NUL character")
        if len(text) > MAX_LINE_BYTES // 4 and len(text.encode()) > MAX_LINE_BYTES:
            return self.bad_line(where, f"over the limit of {MAX_LINE_BYTES // 2**20} MiB a line")
        parts = _LINE_BREAK.split(text)
        return " ".join(filter(None, map(str.strip, parts))) if parts[1:] else text
