"""The suite file, as typed models."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, ValidationInfo, model_validator

from umtbench.common.config import Config, OneOrMore
from umtbench.common.names import unknown
from umtbench.common.path_arguments import split_commas
from umtbench.common.units import Duration
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.tokenizers import default_tokenizer
from umtbench.sources.interface import CorpusSource, LanguageCode, TokenCounts
from umtbench.sources.named_files import local_paths_in
from umtbench.sources.registry import parse_source
from umtbench.suite.sweep import Sweep
from umtbench.suite.texts import DictionaryCorpus, DictionaryFiles, TestFiles
from umtbench.system.params import Params

Condition = Literal["supervised", "parallel", "disjoint", "different-domain", "monolingual", "test-only"]


def _check_name(name: str) -> str:
    if not name.strip() or re.search(r"[/+,]", name):
        raise ValueError(f"the name '{name}' must not be blank or hold / + or a comma, as cell ids use them")
    return name


def _split_pair(pair: object) -> object:
    codes = pair.split("-") if isinstance(pair, str) else pair
    if not isinstance(codes, list | tuple) or len(codes) != 2 or codes[0] == codes[1]:
        raise ValueError("write two different languages as fr-en, or as [pt-BR, zh-Hans] if one has a hyphen")
    return codes


def _parse_dictionary(value: object, info: ValidationInfo) -> object:
    if value in (None, "extracted"):
        return value
    if isinstance(value, dict) and "extracted_from" in value:
        return DictionaryCorpus.model_validate(value)
    files = value if isinstance(value, dict) and value.keys() & {"test", "dev"} else {"test": value}
    return DictionaryFiles.model_validate(files, context=info.context)


_DictionaryKeys = DictionaryFiles | DictionaryCorpus | Literal["extracted"] | None
Name = Annotated[str, AfterValidator(_check_name)]


class Cell(Config):
    """A language pair under a data condition."""

    pair: Annotated[tuple[LanguageCode, LanguageCode], BeforeValidator(_split_pair)]
    condition: Condition
    corpus: str
    target_corpus: str | None = None
    extra_target: OneOrMore[str] = ()
    part: Literal["half", "all"] = "half"
    max_lines: PositiveInt | None = None
    max_tokens: TokenCounts | None = None
    test: OneOrMore[str] = ()
    dev: OneOrMore[str] = ()
    dictionary: Annotated[_DictionaryKeys, BeforeValidator(_parse_dictionary)] = None
    tokenize: str | None = None
    low_resource: bool = False

    @model_validator(mode="before")
    @classmethod
    def _complete_test_only(cls, keys: object) -> object:
        """A cell that names a test and no corpus has no training text."""
        if isinstance(keys, dict) and "test" in keys and "corpus" not in keys:
            is_test_only = keys.get("condition", "test-only") == "test-only"
            return keys | {"condition": "test-only", "corpus": ""} if is_test_only else keys
        return keys

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.condition == "test-only":
            for key in ("corpus", "extra_target", "max_lines", "max_tokens", "dictionary"):
                if getattr(self, key):
                    raise ValueError(f"a test-only cell has no training text, so it takes no `{key}`")
            if not self.test:
                raise ValueError("a test-only cell needs a `test`")
        if (self.condition == "different-domain") != (self.target_corpus is not None):
            raise ValueError("the different-domain condition needs `target_corpus`, and no other takes it")
        if self.condition == "disjoint" and self.part == "all":
            raise ValueError("a disjoint cell needs two halves, so it cannot have `part: all`")
        if len(set(self.corpora)) < len(self.corpora):
            raise ValueError("`corpus`, `target_corpus` and `extra_target` must name different corpora")
        if len(set(self.test)) < len(self.test) or len(set(self.dev)) < len(self.dev):
            raise ValueError("a test or dev set is listed twice")
        if isinstance(self.max_tokens, dict) and (extra := self.max_tokens.keys() - set(self.pair)):
            raise ValueError(f"max_tokens: '{min(extra)}' is not one of the pair's languages")
        return self

    @property
    def id(self) -> str:
        corpus = f"{self.corpus}+{self.target_corpus}" if self.target_corpus else self.corpus
        return f"{'-'.join(self.pair)}/{self.condition}/{corpus or self.test[0]}"

    @property
    def corpora(self) -> tuple[str, ...]:
        """Every corpus that the cell trains on."""
        names = (self.corpus, self.target_corpus, *self.extra_target)
        return tuple(name for name in names if name)

    @property
    def dictionary_corpus(self) -> str | None:
        """The corpus from which the cell's dictionary is extracted."""
        if isinstance(self.dictionary, DictionaryCorpus):
            return self.dictionary.extracted_from
        return self.corpus if self.dictionary == "extracted" else None


class Suite(Config):
    """One tier of a suite file."""

    name: str = Field(min_length=1)
    description: str = ""
    corpora: dict[Name, Annotated[CorpusSource, BeforeValidator(parse_source)]] = Field(default_factory=dict)
    tests: dict[Name, TestFiles] = Field(default_factory=dict)
    cells: tuple[Cell, ...] = Field(min_length=1)
    baselines: OneOrMore[str] = ()
    protocol: bool = False
    """True if the suite claims to follow the protocol of Marchisio et al."""
    metrics: Annotated[OneOrMore[str], BeforeValidator(split_commas)] = ()
    """Further metrics, by name or by a folder relative to the suite's file."""
    metric: str | None = None
    """The headline metric."""
    tokenize: str | None = None
    lowercase: bool = False
    normalize: bool = True
    """Whether all text is put in Unicode's NFC, without direction marks."""
    near_duplicates: Literal["remove", "keep"] = "remove"
    """Of test and dev lines in training text, and between the sides of a cell that is not parallel."""
    params: dict[str, Params] = Field(default_factory=dict)
    """By system: parameters that override the values of its preset."""
    sweep: OneOrMore[Sweep] = ()
    lexicon_reruns: int = Field(2, ge=0, lt=1000)
    timeout: Duration | None = None
    """The time limit of each step, unless the run sets another."""

    @property
    def is_test_only(self) -> bool:
        return self.cells[0].condition == "test-only"

    def test_names(self, cell: Cell) -> tuple[str, ...]:
        """The cell's tests, the main one first. The name of a corpus stands for its held-out test."""
        return cell.test or (cell.corpus,)

    def dev_names(self, cell: Cell) -> tuple[str, ...]:
        """The cell's dev sets. By default they come from the corpora of its tests, or from its own corpus."""
        if cell.dev or not cell.corpus:
            return cell.dev
        names = [name for name in self.test_names(cell) if name in self.corpora] or [cell.corpus]
        return tuple(n for n in names if self.corpora[n].aligns(cell.pair) and self.corpora[n].held_out.dev)

    def scoring(self, cell: Cell, references: Iterable[Sequence[str]] = ()) -> Scoring:
        """`references` choose BLEU's default tokeniser if the target language's code does not."""
        tokenizer = cell.tokenize or self.tokenize or default_tokenizer(cell.pair[1], references)
        return Scoring(tokenizer, self.lowercase, self.normalize, cell.pair[1])

    def files(self) -> set[Path]:
        """Every data file that the suite names."""
        corpus_files = {path for corpus in self.corpora.values() for path in corpus.local_files()}
        return corpus_files | local_paths_in([self.tests, self.cells])

    @model_validator(mode="before")
    @classmethod
    def _add_cells_for_tests(cls, keys: object) -> object:
        """In a suite of tests alone, a test of two languages is a cell, from the first into the second."""
        if not (isinstance(keys, dict) and isinstance(tests := keys.get("tests"), dict)):
            return keys
        if keys.keys() & {"cells", "corpora"}:
            return keys
        cells = []
        for name, test in tests.items():
            files = test.get("files") if isinstance(test, dict) else None
            if not (isinstance(files, dict) and len(files) == 2):
                raise ValueError(
                    f"the `files` of the test '{name}' do not give its language pair; "
                    f"add `cells`, as in [{{pair: fr-en, test: {name}}}]"
                )
            cells.append({"pair": list(files), "test": name})
        return keys | {"cells": cells}

    @model_validator(mode="after")
    def _check_cells(self) -> Self:
        if both := self.corpora.keys() & self.tests.keys():
            raise ValueError(f"'{min(both)}' names both a corpus and a test; rename one")
        if self.is_test_only and self.sweep:
            raise ValueError("a suite of tests alone has no sweep")
        for number, cell in enumerate(self.cells):
            try:
                if cell.condition != "test-only":
                    self._check_corpora(cell)
                elif self.corpora:
                    raise ValueError("give it a `condition` and a `corpus`, or remove the suite's `corpora`")
                self._check_tests(cell)
            except ValueError as error:
                raise ValueError(f"cells[{number}] ({cell.id}): {error}") from None
        name, count = Counter(cell.id for cell in self.cells).most_common(1)[0]
        if count > 1:
            raise ValueError(f"{count} cells have the id {name}; list the corpus again under another name")
        return self

    @model_validator(mode="after")
    def _check_sweeps(self) -> Self:
        if len({sweep.name for sweep in self.sweep}) < len(self.sweep):
            raise ValueError("sweep: give each sweep its own `name`")
        unsupervised = [cell.id for cell in self.cells if cell.condition != "supervised"]
        for sweep in self.sweep:
            if unsupervised and sweep.supervised_keys:
                raise ValueError(
                    f"sweep '{sweep.name}': {sweep.supervised_keys[0]} needs supervised cells, "
                    f"and {unsupervised[0]} is not"
                )
        return self

    def _check_corpora(self, cell: Cell) -> None:
        source, target = cell.pair
        for name in (*cell.corpora, cell.dictionary_corpus or cell.corpus):
            if name not in self.corpora:
                raise ValueError(unknown("corpus", name, self.corpora))
        required = [(cell.corpus, source), (cell.target_corpus or cell.corpus, target)]
        for name, language in required + [(name, target) for name in cell.extra_target]:
            if language not in (languages := self.corpora[name].languages):
                raise ValueError(f"corpus '{name}' has no '{language}' text, only {', '.join(languages)}")
        corpus = self.corpora[cell.corpus]
        needs_pairs = cell.condition in ("supervised", "parallel", "disjoint")
        if needs_pairs and not corpus.parallel:
            raise ValueError(
                f"this condition needs a parallel corpus; mark '{cell.corpus}' with `parallel: true` "
                "if its lines are aligned, or else use the monolingual condition"
            )
        if needs_pairs and not corpus.aligns(cell.pair):
            raise ValueError(f"none of the `files` of '{cell.corpus}' has both {source} and {target}")
        if cell.condition == "monolingual" and corpus.parallel:
            raise ValueError(f"'{cell.corpus}' is parallel; use the disjoint or the parallel condition")
        if cell.dictionary_corpus and not self.corpora[cell.dictionary_corpus].aligns(cell.pair):
            raise ValueError("a dictionary can be extracted only from a parallel corpus; give a file")

    def _check_tests(self, cell: Cell) -> None:
        for name in (*self.test_names(cell), *cell.dev):
            if name in self.tests:
                self.tests[name].check(name, cell.pair)
            elif name not in self.corpora:
                raise ValueError(unknown("test", name, [*self.tests, *self.corpora]))
            elif not self.corpora[name].aligns(cell.pair):
                raise ValueError(
                    f"'{name}' is not parallel in this pair, so it has no test to hold out; set `test`"
                )
        if both := set(cell.test) & set(cell.dev) & self.tests.keys():
            raise ValueError(
                f"'{min(both)}' is both a test and a dev set; tuning on a test inflates its score"
            )
        for name in self.corpora.keys() & set(cell.dev):
            if f"{name}-dev" in cell.dev:
                raise ValueError(f"'{name}-dev' is also the name of the dev set held out of '{name}'")
        if cell.condition == "supervised" and not self.dev_names(cell):
            raise ValueError("a supervised cell needs a dev set; set `dev`, or let its corpus hold one out")
