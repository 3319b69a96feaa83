"""The keys of a suite file that say where its test sets and dictionaries are."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from umtbench.common.config import Config
from umtbench.sources import sacrebleu_sets
from umtbench.sources.language_files import FilesByLanguage, LanguageFiles
from umtbench.sources.remote import Remote
from umtbench.sources.textfile import TextFile


class TestFiles(Config):
    """A test or dev set. A list of files for a language gives several references."""

    files: FilesByLanguage = Field(default_factory=dict)
    sacrebleu: str | None = None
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
        return [remote for side in self.sides(pair) for remote in side.missing()]

    def sides(self, pair: tuple[str, str]) -> list[LanguageFiles]:
        """The source file, then each reference file."""
        source, target = pair
        if self.sacrebleu:
            paths = sacrebleu_sets.test_set_files(self.sacrebleu, "-".join(pair))
            files = [TextFile(file=path) for path in paths]
        else:
            files = [self.files[source][0], *self.files[target]]
        return [LanguageFiles((file,), target if index else source) for index, file in enumerate(files)]


class DictionaryFiles(Config):
    test: TextFile
    dev: TextFile | None = None

    def all(self) -> list[TextFile]:
        return [self.test, self.dev] if self.dev else [self.test]


class DictionaryCorpus(Config):
    """A dictionary that is extracted from a corpus other than the cell's."""

    extracted_from: str
    pairs: PositiveInt = 2000
