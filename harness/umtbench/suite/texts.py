"""The keys of a suite file that say where its test sets and dictionaries are."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from umtbench.common.config import Config
from umtbench.sources import sacrebleu_sets
from umtbench.sources.document_ids import id_file, read_with_ids
from umtbench.sources.language_files import FilesByLanguage, LanguageFiles, read_aligned
from umtbench.sources.remote import Remote
from umtbench.sources.textfile import TextFile


class TestFiles(Config):
    """A test or dev set. A list of files for a language gives several references."""

    files: FilesByLanguage = Field(default_factory=dict)
    sacrebleu: str | None = None
    documents: TextFile | None = None
    """A file with the id of each line's document. sacreBLEU's sets have their own."""
    credit: str | None = None

    @model_validator(mode="after")
    def _check_origin(self) -> Self:
        if bool(self.files) == bool(self.sacrebleu):
            raise ValueError("give `files: {LANGUAGE: FILE}`, or else a test set's name as `sacrebleu`")
        return self

    def check(self, name: str, pair: tuple[str, str]) -> None:
        if self.sacrebleu:
            sacrebleu_sets.check_test_set(self.sacrebleu, "-".join(pair))
        elif absent := [language for language in pair if language not in self.files]:
            raise ValueError(f"test '{name}' has no '{absent[0]}' file")

    def missing(self, pair: tuple[str, str]) -> list[Remote]:
        if self.sacrebleu:
            return sacrebleu_sets.missing_files(self.sacrebleu, "-".join(pair))
        return [remote for side in self._all_files(pair) for remote in side.missing()]

    def fingerprint(self, pair: tuple[str, str]) -> object:
        return self.credit, [side.fingerprint() for side in self._all_files(pair)]

    def read(self, pair: tuple[str, str]) -> tuple[list[tuple[str, ...]], tuple[str, ...] | None]:
        """The source and each reference, and the id of each line's document if the test has documents."""
        if ids := self._ids(pair):
            documents, rows = zip(*read_with_ids(self.sides(pair), ids), strict=True)
            return list(zip(*rows, strict=True)), documents
        return list(zip(*read_aligned(self.sides(pair)), strict=True)), None

    def sides(self, pair: tuple[str, str]) -> list[LanguageFiles]:
        """The source file, then each reference file."""
        source, target = pair
        if self.sacrebleu:
            paths = sacrebleu_sets.test_set_files(self.sacrebleu, "-".join(pair))
            files = [TextFile(file=path) for path in paths]
        else:
            files = [self.files[source][0], *self.files[target]]
        return [LanguageFiles((file,), target if index else source) for index, file in enumerate(files)]

    def _ids(self, pair: tuple[str, str]) -> LanguageFiles | None:
        if self.documents:
            return id_file(self.documents)
        path = sacrebleu_sets.document_file(self.sacrebleu, "-".join(pair)) if self.sacrebleu else None
        return id_file(TextFile(file=path)) if path else None

    def _all_files(self, pair: tuple[str, str]) -> list[LanguageFiles]:
        return list(filter(None, [*self.sides(pair), self._ids(pair)]))


class DictionaryFiles(Config):
    test: TextFile
    dev: TextFile | None = None

    def all(self) -> list[TextFile]:
        return [self.test, self.dev] if self.dev else [self.test]


class DictionaryCorpus(Config):
    """A dictionary that is extracted from a corpus other than the cell's."""

    extracted_from: str
    pairs: PositiveInt = 2000
