"""Preparing cells into a results folder, and finding those that are prepared already."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

from umtbench.common import digest, locks
from umtbench.common.errors import InputError
from umtbench.common.store import Text, TextStore
from umtbench.common.units import counted
from umtbench.language.dictionary import DEV_ONE_IN, Dictionary, extract_dictionary, group_translations
from umtbench.language.normalization import normalized
from umtbench.prepare import sanity_checks
from umtbench.prepare.conditions import TrainingText, training_text
from umtbench.prepare.corpora import Corpora, CorpusView
from umtbench.prepare.database import open_database
from umtbench.prepare.leaks import Leaks, LinesByLanguage
from umtbench.prepare.line_forms import loose_forms
from umtbench.prepare.model import PREPARATION, PREPARING_PACKAGES, PreparedCell, TestSet, WordList
from umtbench.prepare.partition import HeldOutRows
from umtbench.prepare.sampling import Sampler, TextsByName
from umtbench.prepare.test_files import read_test
from umtbench.prepare.vocabulary import frequent_words, teachable_shares, words_per_token
from umtbench.sources.dictionary_file import read_word_pairs
from umtbench.suite.model import Cell, Suite
from umtbench.suite.texts import DictionaryCorpus, DictionaryFiles

log = logging.getLogger(__name__)

_MAX_PAIRS = 250_000  # A dictionary is extracted from this many sentence pairs, chosen by their hash.
_MINIMUM_SIZE = "at least 4 distinct pairs are needed, and a real system needs thousands"


class Preparer:
    """Prepares a suite's cells. Use it in a `with` block, whose end frees the corpora that were read."""

    def __init__(self, suite: Suite, store: TextStore, records: Path) -> None:
        self._suite = suite
        self._store = store
        self._records = records
        self._corpora = Corpora(suite)
        self._code = digest.of_own_code(*PREPARING_PACKAGES)
        self._stack = ExitStack()
        self._database = cache(lambda: self._stack.enter_context(open_database(records)))
        is_removing = suite.near_duplicates == "remove"
        self._leaks = cache(lambda: Leaks(self._database(), remove_near_duplicates=is_removing))
        self._extract_dictionaries = cache(self._extract_from_training_text)
        self._vocabulary = cache(self._store_vocabulary)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: Any) -> None:
        self._stack.__exit__(*ending)

    def prepare(self, cell: Cell) -> PreparedCell:
        """Store a cell's text for both splits, fetching its corpora if they are missing."""
        path = self._records / f"{self._cache_key(cell)}.json"
        with locks.acquire(path.with_suffix(".lock")):
            prepared = PreparedCell.find(path)
            if prepared is None or not all(map(self._store.intact, prepared.texts())):
                log.info("preparing %s", cell.id)
                prepared = self._build(cell)
                prepared.save(path)
        return prepared

    def prepare_and_warn(self, cell: Cell) -> PreparedCell:
        """Prepare a cell and log its warnings, for commands that have no jobs to report them."""
        prepared = self.prepare(cell)
        for warning in prepared.warnings:
            log.warning("%s: %s", cell.id, warning)
        return prepared

    def sampler(self, cell: Cell, data: PreparedCell) -> Sampler:
        def pairs() -> TextsByName:
            as_pairs = cell.model_copy(update={"condition": "supervised"})
            text = self._training_text(as_pairs, data.all_tests)
            return {name: self._store.add(lines) for name, lines in text.sides.items()}

        aligned_text = cache(pairs) if cell.condition == "parallel" else None
        return Sampler(self._store, self._records, data, cell.pair, self._database, aligned_text)

    def _lines_of(self, tests: list[TestSet]) -> Iterator[str]:
        for test in tests:
            for text in (test.source, *test.references):
                yield from self._store.lines(text)

    def _training_text(self, cell: Cell, tests: list[TestSet]) -> TrainingText:
        lines = self._lines_by_language(cell, tests)
        return training_text(cell, self._corpora, self._database(), self._leaks(), lines)

    def _lines_by_language(self, cell: Cell, tests: list[TestSet]) -> LinesByLanguage:
        """Every line of the cell's test and dev sets, with the other languages of a multiway corpus."""
        lines = defaultdict[str, set[str]](set)
        for test in tests:
            lines[cell.pair[0]].update(self._store.lines(test.source))
            lines[cell.pair[1]].update(*map(self._store.lines, test.references))
        for split, names in (("test", self._suite.test_names(cell)), ("dev", self._suite.dev_names(cell))):
            for name in self._suite.corpora.keys() & set(names):
                view, rows = self._held_out_rows(name, split, cell)
                for column, language in enumerate(view.languages):
                    lines[language].update(row[column] for _, row in rows)
        return lines

    def _store_vocabulary(self, text: Text, language: str) -> Text:
        return self._store.add(frequent_words(text, self._store, language, self._database()))

    def _cache_key(self, cell: Cell) -> str:
        """A hash of everything that decides a cell's text. It leaves out paths, so that folders can move."""
        names = [self._suite.test_names(cell), self._suite.dev_names(cell)]
        test_files = [self._suite.tests[name] for name in chain(*names) if name in self._suite.tests]
        tests = [test.fingerprint(cell.pair) for test in test_files]
        dictionary: object = cell.dictionary
        if isinstance(files := cell.dictionary, DictionaryFiles):
            dictionary = [file.fingerprint() for file in files.all()]
        corpora = [self._corpora.fingerprint(view) for view in self._corpora.views(cell)]
        keys = cell.model_dump(exclude={"dictionary"})
        rules = [self._code, self._suite.near_duplicates, self._suite.normalize]
        return digest.of_values(rules, keys, names, corpora, tests, dictionary)

    def _build(self, cell: Cell) -> PreparedCell:
        warnings: list[str] = []
        tests = [self._test_set(name, "test", cell, warnings) for name in self._suite.test_names(cell)]
        devs = [self._test_set(name, "dev", cell, warnings) for name in self._suite.dev_names(cell)]
        if cell.condition == "test-only":
            return self._without_training(cell, {"test": tests, "dev": devs}, warnings)
        text = self._training_text(cell, tests + devs)
        corpora = [self._corpora.read(view, self._database())[1] for view in self._corpora.views(cell)]
        training = {name: self._store.add(lines) for name, lines in text.sides.items()}
        for side, language in zip(("src", "trg"), cell.pair, strict=True):
            if not training[side].lines:
                raise InputError(
                    f"{cell.id}: no '{language}' text is left to train on. '{cell.corpus}' has "
                    f"{corpora[0].kept} usable lines. {text.overlap} were left out for being in a test "
                    f"or dev set or nearly so, and {text.removed_translations} for nearly translating a "
                    "source line; check the cell's budgets and tests, or set `near_duplicates: keep` "
                    f"({_MINIMUM_SIZE})"
                )
        warnings += [warning for corpus in corpora for warning in corpus.warnings]
        warnings += [
            f"corpus '{corpus.name}' ({'-'.join(corpus.languages)}) is not the pinned text, "
            "so its results do not compare with published ones"
            for corpus in corpora
            if not corpus.pinned
        ]
        if cell.condition == "supervised":
            dev = devs[0]
            tuning = self._tuning_pairs(cell, dev, tests)
            sides = zip(*self._without_near_duplicates(tuning, tests), strict=True)
            for name, lines in zip(("dev_src", "dev_trg"), sides, strict=True):
                training[name] = self._store.add(lines)
            if dropped := dev.source.lines - len(tuning):
                pairs = counted(dropped, "pair")
                warnings.append(f"tuning leaves out {pairs} of '{dev.name}' for being blank or in a test")
        dictionaries = self._dictionaries(cell)
        if cell.dictionary and "test" not in dictionaries:
            warnings.append(
                f"'{cell.dictionary_corpus}' is too small to extract a dictionary from, so there is no BLI"
            )
        prepared = PreparedCell(
            training=training,
            tests={"test": tests, "dev": devs},
            dictionaries=dictionaries,
            corpora=corpora,
            overlap=text.overlap,
            removed_translations=text.removed_translations,
            translated=text.translated,
            teachable=teachable_shares(dictionaries, training, self._store, cell.pair),
            words_per_token=words_per_token(training, self._store),
            vocabulary=self._vocabulary(training["trg"], cell.pair[1]),
            warnings=warnings,
            preparation=PREPARATION,
        )
        prepared.warnings += sanity_checks.warnings(cell, prepared, self._store)
        return prepared

    def _without_training(
        self, cell: Cell, tests: dict[str, list[TestSet]], warnings: list[str]
    ) -> PreparedCell:
        prepared = PreparedCell(
            training=dict.fromkeys(("src", "trg"), self._store.add([])),
            tests=tests,
            dictionaries={},
            corpora=[],
            overlap=0,
            warnings=warnings,
            preparation=PREPARATION,
        )
        prepared.warnings += sanity_checks.warnings(cell, prepared, self._store)
        return prepared

    def _test_set(self, name: str, split: str, cell: Cell, warnings: list[str]) -> TestSet:
        """Store a test or dev set, and add what is to be said about its files to `warnings`."""
        credit = None
        if name in self._suite.tests:
            files = self._suite.tests[name]
            sides, documents, found, _ = read_test(name, files, cell.pair, normalize=self._suite.normalize)
            credit = files.credit
            warnings += found
        else:
            view, rows = self._held_out_rows(name, split, cell)
            sides = [tuple(row[view.languages.index(language)] for _, row in rows) for language in cell.pair]
            ids = tuple(str(number) for number, _ in rows)
            has_documents = self._corpora.read(view, self._database())[0].has_documents
            documents = ids if has_documents and len(set(ids)) > 1 else None
            name = name if split == "test" else f"{name}-dev"
        source, *references = map(self._store.add, sides)
        stored_ids = self._store.add(documents) if documents else None
        return TestSet(
            name=name, source=source, references=tuple(references), credit=credit, documents=stored_ids
        )

    def _held_out_rows(self, name: str, split: str, cell: Cell) -> tuple[CorpusView, HeldOutRows]:
        view = self._corpora.view(name, cell, cell.pair[0])
        parts, summary = self._corpora.read(view, self._database())
        rows = parts.test if split == "test" else parts.dev
        if not rows:
            raise InputError(
                f"{cell.id}: no {split} set can be held out of '{name}', which has {summary.kept} usable "
                f"pairs; check its `held_out`, or set the cell's `{split}` ({_MINIMUM_SIZE})"
            )
        return view, rows

    def _tuning_pairs(self, cell: Cell, dev: TestSet, tests: list[TestSet]) -> list[tuple[str, str]]:
        """The dev pairs that a supervised system may see: those that are not blank and not in a test."""
        banned = {"", *loose_forms(self._lines_of(tests))}
        pairs = zip(self._store.read(dev.source), self._store.read(dev.references[0]), strict=True)
        kept = [pair for pair in pairs if banned.isdisjoint(loose_forms(pair))]
        if not kept:
            raise InputError(
                f"{cell.id}: every pair of the dev set '{dev.name}' is also in a test; give another"
            )
        return kept

    def _without_near_duplicates(
        self, pairs: list[tuple[str, str]], tests: list[TestSet]
    ) -> list[tuple[str, str]]:
        references = [line for test in tests for text in test.references for line in self._store.lines(text)]
        is_near = self._leaks().are_near_duplicates([target for _, target in pairs], references)
        if all(is_near):
            raise InputError("every dev pair is a near duplicate of a test line; give another dev set")
        return [pair for pair, near in zip(pairs, is_near, strict=True) if not near]

    def _dictionaries(self, cell: Cell) -> dict[str, WordList]:
        if isinstance(keys := cell.dictionary, DictionaryFiles):
            form = normalized if self._suite.normalize else str
            dictionaries = [
                group_translations(
                    (form(word), form(other)) for word, other in read_word_pairs(file, cell.pair)
                )
                for file in keys.all()
            ]
        elif cell.dictionary_corpus:
            view = self._corpora.view(cell.dictionary_corpus, cell, cell.pair[0])
            size = keys.pairs if isinstance(keys, DictionaryCorpus) else None
            dictionaries = self._extract_dictionaries(view, cell.pair, size)
        else:
            return {}
        return {
            split: WordList(
                words=self._store.add(entries),
                translations=self._store.add(map("\t".join, entries.values())),
                extracted=cell.dictionary_corpus is not None,
            )
            for split, entries in zip(("test", "dev"), dictionaries, strict=False)
            if entries
        }

    def _extract_from_training_text(
        self, view: CorpusView, pair: tuple[str, str], size: int | None
    ) -> list[Dictionary]:
        """The test and dev dictionaries. `size` limits the number of pairs in the test dictionary."""
        rows = self._corpora.read(view, self._database())[0].training
        source, target = (rows.column("line", language) for language in pair)
        distinct = f"SELECT DISTINCT {source}, {target} FROM {rows.from_clause}"
        order = rows.hash_order_of(sorted(pair))
        pairs = rows.database.stream(f"FROM ({distinct}) ORDER BY {order} LIMIT {_MAX_PAIRS}")
        if size is None:
            return list(extract_dictionary(pairs, pair))
        test, dev = extract_dictionary(pairs, pair, limit=2 * size)
        return [dict(islice(test.items(), size)), dict(islice(dev.items(), size // (DEV_ONE_IN - 1)))]
