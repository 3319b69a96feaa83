"""A file of text, local or at an address, in any format. Every command reads users' text through this."""

import re
import tarfile
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, ValidationInfo, field_validator, model_validator

from umtbench.common import digest
from umtbench.common.config import Config, OneOrMore
from umtbench.common.text import MAX_FILE_BYTES, SizeLimit, check_size, decompressed, reading
from umtbench.sources import members
from umtbench.sources.formats import names, recognition
from umtbench.sources.formats.names import Format
from umtbench.sources.formats.readers import READ_WHOLE, reader_of
from umtbench.sources.formats.request import Request, Segment, Side
from umtbench.sources.remote import Remote, full_name, last_name
from umtbench.sources.streams import stream_of

MAX_WHOLE_BYTES = 256 * 2**20
"""The limit for a format whose reader holds the whole file in memory."""


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    if not info.context:  # A command names it. It may be a pipe, and reading it reports any fault.
        return path.expanduser()
    located = Path(info.context, path.expanduser()).absolute()
    if not located.is_file():
        raise ValueError(f"there is no file {located} (paths are relative to the suite file)")
    check_size(located)
    return located


LocalFile = Annotated[Path, AfterValidator(_existing_file)]
"""The type of a suite's key that names a file. The path is relative to the suite file, and must exist."""


@dataclass(frozen=True)
class OpenFile:
    stream: IO[bytes]
    """Decompressed, and taken out of any archive."""
    format: Format
    request: Request


class TextFile(Config):
    """The keys that name a file. A path or an address alone is short for `file` or `url`."""

    file: LocalFile | None = None
    url: OneOrMore[Annotated[str, Field(pattern=r"^https?://.+/[^/]+$")]] = ()
    sha256: str | None = Field(None, pattern="^[0-9a-f]{64}$")
    size: PositiveInt | None = None
    by_hand: bool = False
    member: str | None = None
    format: Format | None = None
    column: int | str | None = None
    separator: str | None = Field(None, min_length=1)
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
    def title(self) -> str:
        """A name that also tells apart the columns and languages of one file."""
        parts = ", ".join(str(part) for part in (self.column, self.language) if part)
        return f"{self} [{parts}]" if parts else str(self)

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
    def _name(self) -> str:
        return self.remote.name if self.remote else Path(self.file or "").name

    def in_archive(self, language: str | None) -> bool:
        return bool(self.member) or names.is_archive(self._name, language)

    def is_packed(self, language: str | None) -> bool:
        return self.in_archive(language) or names.is_compressed(self._name)

    def format_for(self, language: str | None, name: str | None = None) -> Format:
        """The format that the keys or the name give. `name` is that of the member that was opened."""
        file_format = self.format or names.format_of(name or self.member or self._name, language)
        return "tsv" if file_format == "text" and self.column is not None else file_format

    def path(self) -> Path:
        """The path of the file on this machine. A remote file is downloaded if it is missing."""
        return self.remote.fetch() if self.remote else Path(self.file or "")

    def fingerprint(self) -> str:
        """A hash that changes whenever `read` would. It leaves out the folder, so that folders can move."""
        keys = self.model_dump(exclude={"file", "url", "sha256", "size", "by_hand"})
        return digest.of_values(digest.of_file(self.path()), keys, self._name)

    def read(self, side: Side) -> Generator[str | Segment]:
        """The side's lines, or its segments if the format gives them ids."""
        with self.open(side) as opened:
            items = reader_of(opened.format)(opened.stream, opened.request)
            if side.limit is None:
                yield from items
                return
            size = SizeLimit(self, side.limit)
            for item in items:
                size.add(len(item) if isinstance(item, str) else 0, lines=1)
                yield item

    def lines(self, side: Side) -> Generator[str]:
        with closing(self.read(side)) as items:
            for item in items:
                yield item if isinstance(item, str) else item.texts[0]

    @contextmanager
    def open(self, side: Side) -> Iterator[OpenFile]:
        """Open the file, and refuse it if it is plainly not in its format."""
        with reading(self), ExitStack() as stack:
            name, stream = self._open_bytes(side.language, stack)
            request, head = self._request(side, name), stream.read(recognition.HEAD_BYTES)
            file_format = self.format_for(side.language, name)
            if self.format != "text":
                recognition.refuse_pointer(head, str(self))
            if file_format in ("xml", "sgml"):  # IWSLT's test sets are SGML, and are named .xml.
                file_format = recognition.root_format(head) or file_format
            elif file_format in ("text", "tsv", "csv") and not self.format:
                recognition.refuse_other_format(head, request, file_format)
            limit = side.limit or (MAX_WHOLE_BYTES if file_format in READ_WHOLE else None)
            size = SizeLimit(self, limit, self.file) if limit else SizeLimit(self, MAX_FILE_BYTES)
            chunks = chain([head], iter(partial(stream.read, recognition.HEAD_BYTES), b""))
            yield OpenFile(stream_of(_counted(chunks, size)), file_format, request)

    def _open_bytes(self, language: str | None, stack: ExitStack) -> tuple[str, IO[bytes]]:
        if self.file and self.file.is_file():
            check_size(self.file)
            if self.is_packed(language):
                with self.file.open("rb") as packed:
                    recognition.refuse_pointer(packed.read(recognition.HEAD_BYTES), str(self))
        if self.in_archive(language) and not self._may_be_named_for_its_language(language):
            name, raw = stack.enter_context(members.open_member(self.path(), self.member))
        else:
            name = self._name
            raw = stack.enter_context(self.remote.reading() if self.remote else self.path().open("rb"))
        return name, stack.enter_context(decompressed(raw))

    def _may_be_named_for_its_language(self, language: str | None) -> bool:
        """`bench score` need not be told the language, and then dev.tar may be text in Rarámuri."""
        is_tar = self._name.endswith(".tar") and not (language or self.member)
        return is_tar and not tarfile.is_tarfile(self.path())

    def _request(self, side: Side, name: str) -> Request:
        location = f"file: {self.file}" if self.file else f"url: {self.url[0]}"
        return Request(
            name=str(self),
            location=location + (f", member: {self.member}" if self.member else ""),
            file_name=name,
            language=self.language or side.language,
            role=side.role,
            languages=side.languages,
            column=self.column,
            separator=self.separator,
            quoted=self.quoted,
            drop_bad_lines=self.drop_bad_lines,
        )


def _counted(chunks: Iterator[bytes], size: SizeLimit) -> Iterator[bytes]:
    for chunk in chunks:
        size.add(len(chunk))
        yield chunk
