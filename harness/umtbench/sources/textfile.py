"""Where one language's lines are: a file or an address, perhaps within an archive, a table or a TMX."""

import re
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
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
_STRAY_RETURNS = 2  # A carriage return is ordinary text, but one sentence does not hold this many.


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    located = Path(info.context or ".", path.expanduser()).absolute()
    if not located.is_file():
        raise ValueError(f"there is no file {located} (paths are relative to the suite file)")
    check_size(located)
    return located


class TextFile(Config):
    """A suite may write it as just a path or an address."""

    file: Annotated[Path, AfterValidator(_existing_file)] | None = None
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
    def _short_form(cls, data: object) -> object:
        if isinstance(data, str | Path | int):
            return {"url" if re.match("https?://", str(data)) else "file": str(data)}
        return data

    @field_validator("column")
    @classmethod
    def _counts_from_one(cls, column: int | str | None) -> int | str | None:
        if isinstance(column, int) and column < 1:
            raise ValueError("the first column is 1")
        return column

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.file) == bool(self.url):
            raise ValueError("give either `file` or `url`")
        if self.file and (self.sha256 or self.size or self.by_hand):
            raise ValueError("`sha256`, `size` and `by_hand` go with `url`")
        return self

    def __str__(self) -> str:
        return str(self.file or self.url[0]) + f" ({self.member})" * bool(self.member)

    @property
    def remote(self) -> Remote | None:
        if not self.url:
            return None
        return Remote(self.url, self.sha256, self.size, self.by_hand, shares_name=self._shares_name)

    def compare_addresses(self, others: Collection[str]) -> None:
        """Note whether one of these has its name, so that a copy under that name could be either file."""
        if remote := self.remote:
            own, names = set(map(full_name, self.url)), {remote.name, *map(last_name, self.url)}
            self._shares_name = any(last_name(url) in names and full_name(url) not in own for url in others)

    @property
    def in_archive(self) -> bool:
        return bool(self.member) or self._name.lower().endswith(members.ENDINGS)

    @property
    def is_packed(self) -> bool:
        return self.in_archive or bool(_COMPRESSED.search(self._name))

    @property
    def is_tmx(self) -> bool:
        return _kind(self.member or self._name) == ".tmx"

    @property
    def _name(self) -> str:
        return self.remote.name if self.remote else Path(self.file or "").name

    def path(self) -> Path:
        """It is fetched if need be."""
        return self.remote.fetch() if self.remote else Path(self.file or "")

    def fingerprint(self) -> str:
        """Changes whenever `lines` would give something else. It holds no path, so that folders can move."""
        reading = self.model_dump(
            include={"member", "column", "separator", "quoted", "language", "drop_bad_lines"}
        )
        return digest.of_values(digest.of_file(self.path()), reading, _kind(self._name))

    def lines(self, language: str | None) -> Generator[str]:
        """One language's sentences; or, for no language, the lines as they are."""
        with self._opened() as (name, stream):
            kind, lines = _kind(name), self._decoded(stream)
            if language and kind == ".tmx":
                from umtbench.sources.tmx import tmx_lines

                yield from tmx_lines(stream, str(self), self.language or language)
            elif self.column is not None:
                separator, quoted = (",", self.quoted is not False) if kind == ".csv" else ("\t", self.quoted)
                yield from column_lines(
                    lines,
                    str(self),
                    self.column,
                    language or "",
                    separator=self.separator or separator,
                    quoted=quoted,
                )
            elif language and kind in _TABLES:
                raise InputError(
                    f"{self} is a table; give its '{language}' column, as {{file: {self._name}, column: 1}}"
                )
            else:
                yield from lines

    def _decoded(self, stream: IO[bytes]) -> Iterator[str]:
        lines = decoded(stream, self, blank_bad_lines=self.drop_bad_lines)
        first = list(islice(lines, 2))
        if len(first) == 1 and first[0].count("\r") >= _STRAY_RETURNS:
            raise InputError(f"{self} reads as one line, as its lines end in \\r alone; end them with \\n")
        yield from chain(first, lines)

    @contextmanager
    def _opened(self) -> Iterator[tuple[str, IO[bytes]]]:
        with reading(self):
            if self.in_archive:
                with (
                    members.open_member(self.path(), self.member) as (name, raw),
                    decompressed(raw) as stream,
                ):
                    yield name, stream
            else:
                with (
                    self.remote.reading() if self.remote else self.path().open("rb") as raw,
                    decompressed(raw) as stream,
                ):
                    yield self._name, stream


def _kind(name: str) -> str:
    """The ending that says how to read it, or nothing for plain text."""
    ending = Path(_COMPRESSED.sub("", name.lower())).suffix
    return ending if ending in (*_TABLES, ".tmx") else ""
