"""The text of one language: files that are read one after another, up to a budget of tokens."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from pydantic import Field

from umtbench.common import digest, locks
from umtbench.common.config import OneOrMore
from umtbench.common.errors import InputError
from umtbench.common.text import write_lines
from umtbench.sources.interface import LanguageCode, TextRow
from umtbench.sources.remote import Remote, check_unchanged, published_cache
from umtbench.sources.textfile import TextFile

FilesByLanguage = dict[LanguageCode, Annotated[OneOrMore[TextFile], Field(min_length=1)]]


@dataclass(frozen=True)
class LanguageFiles:
    files: tuple[TextFile, ...]
    language: str
    max_tokens: int | None = None

    def __str__(self) -> str:
        return f"{self.files[0]} and {len(self.files) - 1} more" if self.files[1:] else str(self.files[0])

    def missing(self) -> list[Remote]:
        """The files that `lines` may have to download."""
        if self._head and self._head.exists():
            return []
        return [file.remote for file in self.files if file.remote and not file.remote.is_here]

    def fingerprint(self) -> object:
        if self._head:
            return digest.of_file(self._fetch_head(self._head))
        return [[file.fingerprint() for file in self.files], self.max_tokens]

    def lines(self) -> Iterator[str]:
        return TextFile(file=self._fetch_head(self._head)).lines(None) if self._head else self._read()

    @property
    def _head(self) -> Path | None:
        """The cache file for the first `max_tokens` of published text. All of it may be tens of gigabytes."""
        if self.max_tokens is None or not all(file.url for file in self.files):
            return None
        file_keys = [file.model_dump(exclude={"size", "by_hand"}) for file in self.files]
        # Text that was read from copies must not be reused once their names are ambiguous.
        shared = [file.remote.shares_name for file in self.files if file.remote]
        name = digest.of_values(file_keys, self.language, self.max_tokens, shared)
        return published_cache() / "heads" / f"{name}.txt"

    def _fetch_head(self, head: Path) -> Path:
        with locks.acquire(head.with_suffix(".lock")):
            if not head.exists():
                write_lines(head, self._read())
        check_unchanged(head, f"the start of {self} ({self.max_tokens:,} tokens, {head.stem})")
        return head

    def _read(self) -> Iterator[str]:
        tokens = 0
        for file in self.files:
            with closing(file.lines(self.language)) as lines:
                for line in lines:
                    if self.max_tokens and (tokens := tokens + len(line.split())) > self.max_tokens:
                        return
                    yield line


def read_aligned(sides: Sequence[LanguageFiles]) -> Iterator[TextRow]:
    """Read a line of each side at a time. The sides must have the same number of lines."""
    streams = [side.lines() for side in sides]
    count, has_text = 0, False
    for row in zip_longest(*streams):
        if None in row:
            counts = [
                count if line is None else count + 1 + sum(1 for _ in rest)
                for line, rest in zip(row, streams, strict=True)
            ]
            other = next(index for index, lines in enumerate(counts) if lines != counts[0])
            raise InputError(
                f"{sides[0]} has {counts[0]} lines but {sides[other]} has {counts[other]}; "
                "aligned files need the same number"
            )
        count, has_text = count + 1, has_text or bool(row[0].strip())
        yield row
    if not has_text:
        raise InputError(f"{sides[0]} holds no text")
