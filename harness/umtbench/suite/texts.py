"""The keys of a suite file that say where its test sets and dictionaries are."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from umtbench.common.config import Config
from umtbench.sources import sacrebleu_sets
from umtbench.sources.document_ids import DocumentRows, id_file, read_with_documents
from umtbench.sources.formats.request import Side
from umtbench.sources.interface import Shifted
from umtbench.sources.language_files import FilesByLanguage, LanguageFiles
from umtbench.sources.remote import Remote
from umtbench.sources.textfile import TextFile


class TestFiles(Config):
    """A test or dev set. A list of files for a language gives several references."""

    files: FilesByLanguage = Field(default_factory=dict)
    sacrebleu: str | None = None
    documents: TextFile | None = None
    """A file with the id of each line's document. sacreBLEU's sets and WMT's formats have their own."""
    shifted: Shifted = "refuse"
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
        return self.credit, self.shifted, [side.fingerprint() for side in self._all_files(pair)]

    def read(self, pair: tuple[str, str]) -> DocumentRows:
        """Each row has the source, and then each reference."""
        return read_with_documents(self.sides(pair), self._ids(pair))

    def has_plain_source(self, pair: tuple[str, str]) -> bool:
        return not self.files or self.files[pair[0]][0].format_for(pair[0]) == "text"

    def shares_a_file(self, pair: tuple[str, str]) -> bool:
        """True if the source and a reference are given by the same keys."""
        return bool(self.files) and self.files[pair[0]][0] in self.files[pair[1]]

    def sides(self, pair: tuple[str, str]) -> list[LanguageFiles]:
        if self.sacrebleu:
            paths = sacrebleu_sets.test_set_files(self.sacrebleu, "-".join(pair))
            source, *references = (TextFile(file=path, format="text") for path in paths)
        else:
            source, references = self.files[pair[0]][0], list(self.files[pair[1]])
        languages = tuple(self.files) or pair
        return [
            LanguageFiles((source,), Side(pair[0], "source", languages)),
            *(LanguageFiles((file,), Side(pair[1], "reference", languages)) for file in references),
        ]

    def _ids(self, pair: tuple[str, str]) -> LanguageFiles | None:
        path = sacrebleu_sets.document_file(self.sacrebleu, "-".join(pair)) if self.sacrebleu else None
        file = self.documents or (TextFile(file=path, format="text") if path else None)
        return id_file(file, self.sides(pair)) if file else None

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
