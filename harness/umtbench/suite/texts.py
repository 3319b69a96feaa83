"""The part of a suite file that says where text is: corpora, tests and dictionaries."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.units import Memory
from umtbench.sources import DebianSource, sacrebleu_sets
from umtbench.sources.remote import Remote
from umtbench.sources.sides import Side
from umtbench.sources.textfile import TextFile

Language = Annotated[str, Field(pattern=r"^\w[\w@.-]*$")]
Files = dict[Language, Annotated[OneOrMore[TextFile], Field(min_length=1)]]
Tokens = PositiveInt | dict[Language, PositiveInt]
"""For every language, or for those that are named."""


def tokens_for(tokens: Tokens | None, language: str) -> int | None:
    return tokens.get(language) if isinstance(tokens, dict) else tokens


class HeldOut(Config):
    """How many pairs a parallel corpus sets aside, if a cell needs them."""

    test: NonNegativeInt = 1000
    dev: NonNegativeInt = 500


class About(Config):
    """Rough sizes, for a dry run."""

    tokens: Tokens | None = None
    download: Memory | None = None


class Corpus(Config):
    domain: str | None = None
    parallel: bool = False
    credit: str | None = None
    files: OneOrMore[Files] = ()
    """Several, if each language pair has its own."""
    debian: DebianSource | None = None
    deduplicate: bool = True
    held_out: HeldOut = HeldOut()
    skip_lines: NonNegativeInt = 0
    max_tokens: Tokens | None = None
    about: About = About()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if any(self.files) == bool(self.debian):
            raise ValueError("give the text as `files: {LANGUAGE: FILE}`, or else name a bundled corpus")
        for files in self.files:
            # An archive with no `member` has its contents listed when it is read.
            plain = [file for side in files.values() for file in side if file.member or not file.in_archive]
            named = [file for file in plain if not file.is_tmx]
            if len(set(named)) < len(named):
                raise ValueError(
                    "it names the same text twice; in a table, give each language its own `column`, "
                    "and end a TMX's name in .tmx"
                )
        if self.max_tokens and (self.parallel or self.debian):
            raise ValueError("`max_tokens` is for files that are not parallel; give the cells a budget")
        if isinstance(self.max_tokens, dict) and (odd := self.max_tokens.keys() - set(self.languages)):
            raise ValueError(f"max_tokens: the corpus has no '{min(odd)}' text")
        return self

    @property
    def languages(self) -> tuple[str, ...]:
        return (
            self.debian.languages
            if self.debian
            else tuple({code: 0 for files in self.files for code in files})
        )

    def aligns(self, pair: Sequence[str]) -> bool:
        together = [self.debian.languages] if self.debian else self.files
        return self.parallel and any(set(pair) <= set(languages) for languages in together)

    def sides(self, languages: Sequence[str]) -> list[Side]:
        """From the first of its `files` that has them all. A Debian corpus has none."""
        files = next((files for files in self.files if set(languages) <= files.keys()), None)
        return (
            [Side(files[code], code, tokens_for(self.max_tokens, code)) for code in languages]
            if files
            else []
        )


class TestFiles(Config):
    """A test or dev set. A list of files for a language gives several references."""

    files: Files = Field(default_factory=dict)
    sacrebleu: str | None = None
    credit: str | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.files) == bool(self.sacrebleu):
            raise ValueError("give `files: {LANGUAGE: FILE}`, or else a test set's name as `sacrebleu`")
        return self

    def check(self, name: str, pair: tuple[str, str]) -> None:
        if self.sacrebleu:
            sacrebleu_sets.check_test_set(self.sacrebleu, "-".join(pair))
        elif lacking := [language for language in pair if language not in self.files]:
            raise ValueError(f"test '{name}' has no '{lacking[0]}' file")

    def missing(self, pair: tuple[str, str]) -> list[Remote]:
        if self.sacrebleu:
            return sacrebleu_sets.missing(self.sacrebleu, "-".join(pair))
        return [remote for side in self.sides(pair) for remote in side.missing()]

    def sides(self, pair: tuple[str, str]) -> list[Side]:
        """The source, then each reference."""
        source, target = pair
        if self.sacrebleu:
            files = [
                TextFile(file=path) for path in sacrebleu_sets.test_set_files(self.sacrebleu, "-".join(pair))
            ]
        else:
            files = [self.files[source][0], *self.files[target]]
        return [Side((file,), target if place else source) for place, file in enumerate(files)]


class DictionaryFiles(Config):
    test: TextFile
    dev: TextFile | None = None

    def all(self) -> Iterator[TextFile]:
        return filter(None, [self.test, self.dev])


class DictionaryCorpus(Config):
    """A dictionary that is extracted from another corpus than the cell's."""

    extracted_from: str
    pairs: PositiveInt = 2000
