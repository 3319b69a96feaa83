"""Preparing cells into a results folder, and finding those that are prepared already."""

import logging
from functools import cache
from pathlib import Path

from umtbench import digest, locks
from umtbench.dictionary import Dictionary, extract_dictionary, read_dictionary
from umtbench.errors import InputError
from umtbench.prepare import slips
from umtbench.prepare.conditions import training_text
from umtbench.prepare.corpora import Corpora, View, read_aligned
from umtbench.prepare.model import PreparedCell, TestSet, WordList
from umtbench.prepare.partition import comparable, lines_of
from umtbench.store import TextStore
from umtbench.suite.model import Cell, DictionaryFiles, Suite

log = logging.getLogger(__name__)

_SMALLEST = "at least 4 distinct pairs are needed, and a real system needs thousands"


class Preparer:
    def __init__(self, suite: Suite, store: TextStore, records: Path) -> None:
        self._suite = suite
        self._store = store
        self._records = records
        self._corpora = Corpora(suite)
        self._code = digest.of_own_code(
            "prepare/*.py", "suite/model.py", "dictionary.py", "text.py", "digest.py"
        )
        self._extract_dictionaries = cache(self._extract_dictionaries_now)

    def prepare(self, cell: Cell) -> PreparedCell:
        """Store a cell's text for both splits, fetching its corpora if need be."""
        path = self._records / f"{self._recipe(cell)}.json"
        with locks.acquire(path.with_suffix(".lock")):
            prepared = PreparedCell.find(path)
            if prepared is None or not all(map(self._store.intact, prepared.texts())):
                log.info("preparing %s", cell.id)
                prepared = self._build(cell)
                prepared.save(path)
        return prepared

    def _recipe(self, cell: Cell) -> str:
        """A hash of all that goes into a cell. It holds no path, so that folders can move."""
        names = [self._suite.test_names(cell), self._suite.dev_names(cell)]
        tests = [
            [self._suite.tests[name].credit, *map(digest.of_file, self._test_files(name, cell))]
            for name in (*names[0], *names[1])
            if name in self._suite.tests
        ]
        dictionary: object = cell.dictionary
        if isinstance(files := cell.dictionary, DictionaryFiles):
            dictionary = [path and digest.of_file(path) for path in (files.test, files.dev)]
        corpora = [self._corpora.fingerprint(view) for view in self._corpora.views(cell)]
        return digest.of_values(
            self._code, cell.model_dump(exclude={"dictionary"}), names, corpora, tests, dictionary
        )

    def _build(self, cell: Cell) -> PreparedCell:
        tests = [self._test_set(name, "test", cell) for name in self._suite.test_names(cell)]
        devs = [self._test_set(name, "dev", cell) for name in self._suite.dev_names(cell)]
        held_out = [text for test in tests + devs for text in (test.source, *test.references)]
        text = training_text(cell, self._corpora, lines_of(map(self._store.read, held_out)))
        corpora = [self._corpora.read(view)[1] for view in self._corpora.views(cell)]
        for side, language in zip(("src", "trg"), cell.pair, strict=True):
            if not text.sides[side]:
                raise InputError(
                    f"{cell.id}: no '{language}' text is left to train on. '{cell.corpus}' has "
                    f"{corpora[0].kept} usable lines, and {text.overlap} were left out for being in a test "
                    f"or dev set; check the cell's budgets and tests ({_SMALLEST})"
                )
        training = {name: self._store.add(lines) for name, lines in text.sides.items()}
        warnings = [
            f"corpus '{corpus.name}' ({'-'.join(corpus.languages)}) is not the pinned text, "
            "so its results do not compare with published ones"
            for corpus in corpora
            if not corpus.pinned
        ]
        if cell.condition == "supervised":
            tuning, dropped = self._tuning_pairs(cell, devs[0], tests)
            for name, lines in zip(("dev_src", "dev_trg"), zip(*tuning, strict=True), strict=True):
                training[name] = self._store.add(lines)
            if dropped:
                warnings.append(
                    f"{dropped} pairs of '{devs[0].name}' are blank or in a test, so not tuned on"
                )
        dictionaries = self._dictionaries(cell)
        if cell.dictionary and "test" not in dictionaries:
            warnings.append(f"'{cell.corpus}' is too small to extract a dictionary from, so there is no BLI")
        prepared = PreparedCell(
            training=training,
            tests={"test": tests, "dev": devs},
            dictionaries=dictionaries,
            corpora=corpora,
            overlap=text.overlap,
            translated=text.translated,
            warnings=warnings,
        )
        prepared.warnings += slips.warnings(cell, prepared, self._store)
        return prepared

    def _test_files(self, name: str, cell: Cell) -> list[Path]:
        files = self._suite.tests[name].files
        source, target = cell.pair
        return [files[source][0], *files[target]]

    def _test_set(self, name: str, split: str, cell: Cell) -> TestSet:
        credit = None
        if name in self._suite.tests:
            sides = read_aligned(self._test_files(name, cell))
            credit = self._suite.tests[name].credit
        else:
            view = self._corpora.view(name, cell, cell.pair[0])
            parts, summary = self._corpora.read(view)
            rows = parts.test if split == "test" else parts.dev
            if not rows:
                raise InputError(
                    f"{cell.id}: no {split} set can be held out of '{name}', which has {summary.kept} usable "
                    f"pairs; check its `held_out`, or set the cell's `{split}` ({_SMALLEST})"
                )
            sides = [view.side(rows, language) for language in cell.pair]
            name = name if split == "test" else f"{name}-dev"
        source, *references = map(self._store.add, sides)
        return TestSet(name=name, source=source, references=tuple(references), credit=credit)

    def _tuning_pairs(
        self, cell: Cell, dev: TestSet, tests: list[TestSet]
    ) -> tuple[list[tuple[str, str]], int]:
        """The dev pairs that a supervised system may see, and how many it may not."""
        banned = lines_of(
            self._store.read(text) for test in tests for text in (test.source, *test.references)
        )
        banned.add("")
        pairs = zip(self._store.read(dev.source), self._store.read(dev.references[0]), strict=True)
        kept = [pair for pair in pairs if banned.isdisjoint(map(comparable, pair))]
        if not kept:
            raise InputError(
                f"{cell.id}: every pair of the dev set '{dev.name}' is also in a test; give another"
            )
        return kept, dev.source.lines - len(kept)

    def _dictionaries(self, cell: Cell) -> dict[str, WordList]:
        if cell.dictionary is None:
            return {}
        if isinstance(files := cell.dictionary, DictionaryFiles):
            test, dev = read_dictionary(files.test), read_dictionary(files.dev) if files.dev else {}
        else:
            test, dev = self._extract_dictionaries(
                self._corpora.view(cell.corpus, cell, cell.pair[0]), cell.pair
            )
        return {
            split: WordList(
                words=self._store.add(list(entries)),
                translations=self._store.add(["\t".join(accepted) for accepted in entries.values()]),
                extracted=cell.dictionary == "extracted",
            )
            for split, entries in (("test", test), ("dev", dev))
            if entries
        }

    def _extract_dictionaries_now(self, view: View, pair: tuple[str, str]) -> tuple[Dictionary, Dictionary]:
        rows = self._corpora.read(view)[0].training
        return extract_dictionary(list(zip(view.side(rows, pair[0]), view.side(rows, pair[1]), strict=True)))
