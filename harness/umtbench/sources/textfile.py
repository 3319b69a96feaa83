"""A file of text, local or at an address. The lines may be inside an archive, a table or a TMX."""

import re
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, field_validator, model_validator

from umtbench.common import digest
from umtbench.common.config import Config, OneOrMore
from umtbench.common.errors import InputError
from umtbench.common.text import check_size, decoded, decompressed, reading
from umtbench.sources import members
from umtbench.sources.columns import column_lines
from umtbench.sources.remote import Remote, full_name, last_name

_COMPRESSED = re.compile(r"\.(gz|xz|bz2)$")
_TABLES = (".tsv", ".csv")
_MAX_CARRIAGE_RETURNS = 1  # A sentence may hold one by accident. More mean that they are the line ends.


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    located = Path(info.context or ".", path.expanduser()).absolute()
    if not located.is_file():
        raise ValueError(f"there is no file {located} (paths are relative to the suite file)")
    check_size(located)
    return located


LocalFile = Annotated[Path, AfterValidator(_existing_file)]
"""The type of a suite's key that names a file. The path is relative to the suite file, and must exist."""


class TextFile(Config):
    """The keys that name a file in a suite. A path or an address alone is short for `file` or `url`."""

    file: LocalFile | None = None
    url: OneOrMore[Annotated[str, Field(pattern=r"^https?://.+/[^/]+$")]] = ()
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    size: PositiveInt | None = None
    by_hand: bool = False
    member: str | None = None
    column: int | str | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    quoted: bool | None = None
    language: str | None = None
    drop_bad_lines: bool = False
    _shares_name: bool = False

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, data: object) -> object:
        if isinstance(data, str | Path | int):
            return {"url" if re.match("https?://", str(data)) else "file": str(data)}
        return data

    @field_validator("column")
    @classmethod
    def _check_column(cls, column: int | str | None) -> int | str | None:
        if isinstance(column, int) and column < 1:
            raise ValueError("the first column is 1")
        return column

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if bool(self.file) == bool(self.url):
            raise ValueError("give either `file` or `url`")
        if self.file and (self.sha256 or self.size or self.by_hand):
            raise ValueError("`sha256`, `size` and `by_hand` go with `url`")
        return self

    def __str__(self) -> str:
        location = str(self.file or self.url[0])
        return f"{location} ({self.member})" if self.member else location

    @property
    def remote(self) -> Remote | None:
        if not self.url:
            return None
        return Remote(self.url, self.sha256, self.size, self.by_hand, shares_name=self._shares_name)

    def compare_addresses(self, others: Collection[str]) -> None:
        """Record whether another address has this file's name, so that a copy could be either file."""
        if remote := self.remote:
            urls, names = set(map(full_name, self.url)), {remote.name, *map(last_name, self.url)}
            self._shares_name = any(last_name(url) in names and full_name(url) not in urls for url in others)

    @property
    def in_archive(self) -> bool:
        return bool(self.member) or self._name.lower().endswith(members.ENDINGS)

    @property
    def is_packed(self) -> bool:
        return self.in_archive or bool(_COMPRESSED.search(self._name))

    @property
    def is_tmx(self) -> bool:
        return _format_of(self.member or self._name) == ".tmx"

    @property
    def _name(self) -> str:
        return self.remote.name if self.remote else Path(self.file or "").name

    def path(self) -> Path:
        """The path of the file on this machine. A remote file is downloaded if it is missing."""
        return self.remote.fetch() if self.remote else Path(self.file or "")

    def fingerprint(self) -> str:
        """A hash that changes whenever `lines` would. It leaves out the path, so that folders can move."""
        keys = {"member", "column", "separator", "quoted", "language", "drop_bad_lines"}
        content = digest.of_file(self.path())
        return digest.of_values(content, self.model_dump(include=keys), _format_of(self._name))

    def lines(self, language: str | None) -> Generator[str]:
        """The sentences in `language`. With None, a TMX or a table without `column` is read as plain text."""
        with self._opened() as (name, stream):
            file_format, lines = _format_of(name), self._decoded(stream)
            if language and file_format == ".tmx":
                from umtbench.sources.tmx import tmx_lines

                yield from tmx_lines(stream, str(self), self.language or language)
            elif self.column is not None:
                separator = self.separator or ("," if file_format == ".csv" else "\t")
                quoted = self.quoted is not False if file_format == ".csv" else self.quoted
                yield from column_lines(lines, str(self), self.column, language or "", separator, quoted)
            elif language and file_format in _TABLES:
                raise InputError(
                    f"{self} is a table; give its '{language}' column, as {{file: {self._name}, column: 1}}"
                )
            else:
                yield from lines

    def _decoded(self, stream: IO[bytes]) -> Iterator[str]:
        lines = decoded(stream, self, blank_bad_lines=self.drop_bad_lines)
        first = list(islice(lines, 2))
        if len(first) == 1 and first[0].count("\r") > _MAX_CARRIAGE_RETURNS:
            raise InputError(f"{self} reads as one line, as its lines end in \\r alone; end them with \\n")
        yield from chain(first, lines)

    @contextmanager
    def _opened(self) -> Iterator[tuple[str, IO[bytes]]]:
        with reading(self), ExitStack() as stack:
            if self.in_archive:
                name, raw = stack.enter_context(members.open_member(self.path(), self.member))
            else:
                name = self._name
                raw = stack.enter_context(self.remote.reading() if self.remote else self.path().open("rb"))
            yield name, stack.enter_context(decompressed(raw))


def _format_of(name: str) -> str:
    """The suffix that says how to read a file, or the empty string for plain text."""
    ending = Path(_COMPRESSED.sub("", name.lower())).suffix
    return ending if ending in (*_TABLES, ".tmx") else ""
