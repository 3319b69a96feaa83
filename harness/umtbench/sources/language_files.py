"""The text of one language: files that are read one after another, up to a budget of tokens."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from umtbench.common import digest, locks
from umtbench.common.config import OneOrMore
from umtbench.common.text import write_lines
from umtbench.language.normalization import normalized
from umtbench.sources.formats.request import Segment, Side
from umtbench.sources.interface import LanguageCode
from umtbench.sources.remote import Remote, check_unchanged, published_cache
from umtbench.sources.textfile import TextFile

FilesByLanguage = dict[LanguageCode, Annotated[OneOrMore[TextFile], Field(min_length=1)]]


@dataclass(frozen=True)
class LanguageFiles:
    files: tuple[TextFile, ...]
    side: Side
    max_tokens: int | None = None

    def __str__(self) -> str:
        return f"{self.files[0]} and {len(self.files) - 1} more" if self.files[1:] else str(self.files[0])

    def missing(self) -> list[Remote]:
        """The files that `read` may have to download."""
        if self._head and self._head.exists():
            return []
        return [file.remote for file in self.files if file.remote and not file.remote.is_here]

    def fingerprint(self) -> object:
        if self._head:
            return digest.of_file(self._fetch_head(self._head))
        return [[file.fingerprint() for file in self.files], self.max_tokens]

    def read(self) -> Iterator[str | Segment]:
        if self._head:
            return TextFile(file=self._fetch_head(self._head), format="text").read(self.side)
        if self.max_tokens:
            return self._first_lines(self.max_tokens)
        return (item for file in self.files for item in file.read(self.side))

    @property
    def _head(self) -> Path | None:
        """The cache file for the first `max_tokens` of published text. All of it may be tens of gigabytes."""
        if self.max_tokens is None or not all(file.url for file in self.files):
            return None
        file_keys = [file.model_dump(exclude={"size", "by_hand", "format"}) for file in self.files]
        # Text that was read from copies must not be reused once their names are ambiguous.
        shared = [file.remote.shares_name for file in self.files if file.remote]
        formats = [file.format for file in self.files if file.format]
        name = digest.of_values(file_keys, self.side.language, self.max_tokens, shared, *formats)
        return published_cache() / "heads" / f"{name}.txt"

    def _fetch_head(self, head: Path) -> Path:
        with locks.acquire(head.with_suffix(".lock")):
            if not head.exists():
                write_lines(head, self._first_lines(self.max_tokens or 0))
        check_unchanged(head, f"the start of {self} ({self.max_tokens:,} tokens, {head.stem})")
        return head

    def _first_lines(self, max_tokens: int) -> Iterator[str]:
        tokens = 0
        for file in self.files:
            with closing(file.lines(self.side)) as lines:
                for line in lines:
                    if (tokens := tokens + len(normalized(line).split())) > max_tokens:
                        return
                    yield line
