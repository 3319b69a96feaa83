"""The stored description of a prepared cell."""

from collections.abc import Iterator, Mapping

from pydantic import BaseModel, Field

from umtbench.common.records import Record
from umtbench.common.store import Text, TextStore

# Text is prepared again when the code of one of these packages changes.
PREPARING_PACKAGES = ("prepare", "suite", "sources", "system", "scoring", "stats", "language", "common")

PREPARATION = 2
"""Raise this when the rules or a bundled suite give other text. Older submissions are then shown apart."""


class CorpusSummary(BaseModel, frozen=True):
    """A corpus as read for one language or pair."""

    name: str
    languages: tuple[str, ...]
    domain: str | None
    credit: str | None
    digest: str
    """A hash of the text and of its partition."""
    pinned: bool
    kept: int
    empty: int
    duplicates: int
    warnings: tuple[str, ...] = ()


class TestSet(BaseModel, frozen=True):
    name: str
    source: Text
    references: tuple[Text, ...]
    credit: str | None = None
    documents: Text | None = None
    """The id of each line's document. None if the test has no documents."""

    def read_documents(self, store: TextStore) -> list[str] | None:
        return store.read(self.documents) if self.documents else None


class WordList(BaseModel, frozen=True):
    """A dictionary as two aligned files: source words, and their translations separated by tabs."""

    words: Text
    translations: Text
    extracted: bool

    def read(self, store: TextStore) -> dict[str, list[str]]:
        accepted = (line.split("\t") for line in store.read(self.translations))
        return dict(zip(store.read(self.words), accepted, strict=True))


class PreparedCell(Record):
    training: dict[str, Text]
    """By its placeholder in a system's command: `src`, `trg`, and more in a supervised cell."""
    tests: dict[str, list[TestSet]]
    """By split, the main test first."""
    dictionaries: dict[str, WordList]
    """By split."""
    corpora: list[CorpusSummary]
    overlap: int
    """Lines or pairs left out of training because they, or near duplicates, are in a test or dev set."""
    removed_translations: int = 0
    """Target lines left out because they are near duplicates of a source line's translation."""
    translated: int | None = None
    """Source lines whose translation is on the target side, if the corpus is aligned."""
    teachable: dict[str, float] = Field(default_factory=dict)
    """By split: the percentage of the dictionary's entries that the training text could have taught."""
    words_per_token: dict[str, float] = Field(default_factory=dict)
    """For `src` or `trg` in a script without spaces: the words between two spaces, on average."""
    vocabulary: Text | None = None
    """The target side's frequent words."""
    warnings: list[str]
    preparation: int = 1
    """The version of the rules that made this text. Version 1 kept near duplicates, and no documents."""

    @property
    def all_tests(self) -> list[TestSet]:
        """The test sets, then the dev sets."""
        return [test for tests in self.tests.values() for test in tests]

    @property
    def credits(self) -> dict[str, str]:
        credits = {corpus.name: corpus.credit for corpus in self.corpora}
        credits |= {test.name: test.credit for test in self.all_tests if test.credit}
        return {name: credit for name, credit in credits.items() if credit}

    def count_words(self, side: str, texts: Mapping[str, Text] | None = None) -> int:
        """The size of `src` or `trg`, by default in the training text. It compares between scripts."""
        return round((texts or self.training)[side].tokens * self.words_per_token.get(side, 1))

    def read_references(self, store: TextStore) -> Iterator[list[str]]:
        """The references of the headline test. They are read only if they are used."""
        return map(store.read, self.tests["test"][0].references)

    def texts(self) -> set[Text]:
        texts = set(self.training.values())
        if self.vocabulary:
            texts.add(self.vocabulary)
        for test in self.all_tests:
            texts.update((test.source, *test.references))
            if test.documents:
                texts.add(test.documents)
        for dictionary in self.dictionaries.values():
            texts.update((dictionary.words, dictionary.translations))
        return texts
