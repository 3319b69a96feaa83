"""The interface that every kind of corpus source implements."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from umtbench.common.config import Config
from umtbench.common.units import Memory
from umtbench.sources.named_files import local_paths_in
from umtbench.sources.sizes import Download, estimate_bytes

LanguageCode = Annotated[str, Field(pattern=r"^\w[\w@.-]*$")]
TokenCounts = PositiveInt | dict[LanguageCode, PositiveInt]
"""One number for every language, or a number for each language that is named."""
TextRow = tuple[str, ...]
"""A line in one language, or aligned lines in several."""
Shifted = Literal["refuse", "keep"]
"""What to do with parallel text whose sides are shifted against each other."""


def tokens_for(tokens: TokenCounts | None, language: str) -> int | None:
    return tokens.get(language) if isinstance(tokens, dict) else tokens


class HeldOut(Config):
    """Which pairs a parallel corpus sets aside, if a cell needs them."""

    test: NonNegativeInt = 1000
    dev: NonNegativeInt = 500
    prose: bool = False
    """Take only sentences, and no headings, formulas or lists of names."""
    per_document: PositiveInt | None = None
    """Take at most this many pairs from a document. Its other pairs are not used at all."""


class RoughSizes(Config):
    """Sizes that only a dry run uses."""

    tokens: TokenCounts | None = None
    download: Memory | None = None


@dataclass(frozen=True)
class CorpusText:
    rows: Iterable[tuple[int, TextRow]]
    """Each row with the number of its document, in order. The rows are read once, so they may be a stream."""
    document_names: Sequence[str] | None = None
    """By number. None if the source has no documents; each row must then have a number of its own."""
    is_pinned: bool = True
    """False if the text should have a known hash, and does not."""


class CorpusSource(Config):
    """An entry under a suite's `corpora`. Every kind takes the keys below, and a subclass adds its own.

    Give the type `textfile.LocalFile` to a key that names a file.
    The argument `languages` is always one language, or several that the source aligns.
    Only `fingerprint` and `read` may download anything.
    """

    domain: str | None = None
    parallel: bool = False
    multiway: tuple[LanguageCode, ...] = ()
    """Cells in these languages use only the rows that exist in all of them, and divide those rows alike."""
    credit: str | None = None
    deduplicate: bool = True
    shifted: Shifted = "refuse"
    held_out: HeldOut = HeldOut()
    skip_lines: NonNegativeInt = 0
    max_tokens: TokenCounts | None = None
    about: RoughSizes = RoughSizes()

    takes_max_tokens: ClassVar[bool] = False
    """True in a subclass whose `read` stops at `max_tokens`."""

    @model_validator(mode="after")
    def _check_max_tokens(self) -> Self:
        if self.max_tokens and (self.parallel or not self.takes_max_tokens):
            raise ValueError("`max_tokens` is for files that are not parallel; give the cells a budget")
        if isinstance(self.max_tokens, dict) and (extra := self.max_tokens.keys() - set(self.languages)):
            raise ValueError(f"max_tokens: the corpus has no '{min(extra)}' text")
        return self

    @model_validator(mode="after")
    def _check_multiway(self) -> Self:
        if self.multiway and len(set(self.multiway)) < 3:
            raise ValueError("multiway: list three or more languages, the target language among them")
        if self.multiway and not self.aligns(self.multiway):
            raise ValueError(
                f"multiway: the corpus needs `parallel: true`, and lines that are aligned in all of "
                f"{', '.join(self.multiway)}"
            )
        return self

    @property
    @abstractmethod
    def languages(self) -> tuple[str, ...]:
        """Every language that the corpus has text in."""

    @abstractmethod
    def read(self, languages: tuple[str, ...]) -> CorpusText:
        """Read the text. The lines of a row are in the order of `languages`."""

    @abstractmethod
    def fingerprint(self, languages: tuple[str, ...]) -> object:
        """A JSON value that changes whenever `read` would give other text. It must hold no path."""

    @abstractmethod
    def describe(self, languages: tuple[str, ...]) -> str:
        """Say where the text is, in a few words for `bench data`."""

    def aligns(self, pair: Sequence[str]) -> bool:
        """True if the corpus can be read as aligned lines in these languages."""
        return self.parallel and set(pair) <= set(self.languages)

    def local_files(self) -> set[Path]:
        """The user's files that the corpus reads, which no system may get. By default, all `Path` fields."""
        return local_paths_in(self)

    def is_remote(self, languages: tuple[str, ...]) -> bool:
        """True if the text comes from a download, even one that is in the cache by now."""
        return False

    def missing_downloads(self, name: str, languages: tuple[str, ...]) -> list[Download]:
        """The downloads that `read` would still make. `name` is the suite's name for the corpus."""
        return []

    def estimate_sizes(self, languages: tuple[str, ...]) -> dict[str, int]:
        """The rough bytes of text in each language. A language is left out if its size is not known."""
        sizes = {}
        for language in languages:
            counts = [tokens_for(tokens, language) for tokens in (self.max_tokens, self.about.tokens)]
            if any(counts):
                sizes[language] = estimate_bytes(min(count for count in counts if count), language)
        return sizes
