"""Random subsets of a prepared cell's training text, for the points of a sweep."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.store import Text, TextStore
from umtbench.language.dictionary import words
from umtbench.prepare.database import Database, batches
from umtbench.prepare.model import PREPARING_PACKAGES, PreparedCell, TestSet
from umtbench.prepare.vocabulary import teachable_shares, word_counts
from umtbench.suite.sweep import SIZES, Sweep, Values, lines_in

TRAINING_TEST = "training-text"

TextsByName = dict[str, Text]


class SampledCell(PreparedCell):
    unknown: dict[str, float]
    """By test: the percentage of its source words that are not in the training text."""


@dataclass(frozen=True)
class SampleSpec:
    """Everything that decides which sample is taken from a cell."""

    sizes: dict[str, JsonValue]
    seed: int
    test_on_training: int | None
    added_tests: tuple[TestSet, ...]
    """Tests that are put into the training text."""

    @classmethod
    def of(cls, sweep: Sweep, values: Values, seed: int, tests: Sequence[TestSet]) -> "SampleSpec":
        sizes = {axis: size for axis, size in values.items() if axis in SIZES}
        if not (sizes or sweep.test_on_training):
            seed = 0  # Nothing is random, so all seeds share one sample.
        return cls(sizes, seed, sweep.test_on_training, tuple(tests) if sweep.train_on_test else ())

    def subset(self, store: TextStore, text: Text, axis: str, stream: int = 0) -> Iterator[str]:
        """Sample lines without replacement, and keep their order. Texts of equal length stay aligned."""
        if axis not in self.sizes:
            return store.lines(text)
        count = lines_in(self.sizes[axis], text.lines)
        if count > text.lines:
            raise InputError(f"{axis}={count} is more than the {text.lines:,} lines that there are")
        return _choose(store, text, count, self.seed, stream)


def _choose(store: TextStore, text: Text, count: int, *seed: int) -> Iterator[str]:
    chosen = np.zeros(text.lines, np.bool_)
    # The size is part of the seed, so that subsets of different sizes are independent.
    chosen[np.random.default_rng([count, *seed]).choice(text.lines, count, replace=False)] = True
    return compress(store.lines(text), chosen.tobytes())


class Sampler:
    def __init__(
        self,
        store: TextStore,
        records: Path,
        data: PreparedCell,
        languages: tuple[str, str],
        database: Callable[[], Database],
        pairs: Callable[[], TextsByName] | None,
    ) -> None:
        """`pairs` gives a parallel cell's text as aligned pairs, before each side was reordered."""
        self._store, self._records, self._data, self._database = store, records, data, database
        self._code = digest.of_own_code(*PREPARING_PACKAGES)
        self._pairs, self._languages = pairs, languages
        self._intact, self._unknown = cache(store.intact), cache(self._count_unknown)

    def sample(self, spec: SampleSpec) -> SampledCell:
        path = self._records / f"{digest.of_values(self._code, self._data, self._languages, spec)}.json"
        sample = SampledCell.find(path)
        if sample is None or not all(map(self._intact, sample.texts())):
            sample = self._build(spec)
            sample.save(path)
            self._intact.cache_clear()
        return sample

    def _build(self, spec: SampleSpec) -> SampledCell:
        store, tests = self._store, self._data.tests
        subsets = self._supervised(spec) if "mono_trg" in self._data.training else self._unsupervised(spec)
        sides = {name: store.add(lines) for name, lines in subsets.items()}
        if spec.test_on_training:
            count = min(spec.test_on_training, sides["src"].lines)
            source, target = (
                store.add(_choose(store, sides[name], count, spec.seed, 2)) for name in ("src", "trg")
            )
            training_test = TestSet(name=TRAINING_TEST, source=source, references=(target,))
            tests = {split: [*sets, training_test] for split, sets in tests.items()}
        for test in spec.added_tests:
            for name in ("src", "trg", "mono_trg"):
                text = test.source if name == "src" else test.references[0]
                sides[name] = store.add(chain(store.lines(sides[name]), store.lines(text)))
        unknown = self._unknown(sides["src"], tuple(chain(*tests.values())))
        changed = {"training": sides, "tests": tests, "vocabulary": None, "translated": None}
        teachable = teachable_shares(self._data.dictionaries, sides, store, self._languages)
        return SampledCell(**dict(self._data) | changed | {"teachable": teachable}, unknown=unknown)

    def _count_unknown(self, source: Text, tests: tuple[TestSet, ...]) -> dict[str, float]:
        language = self._languages[0]
        tokens = {test.name: words(" ".join(self._store.read(test.source)), language) for test in tests}
        unseen = set(chain.from_iterable(tokens.values()))
        for counts in word_counts(self._store.lines(source), language):
            unseen -= counts.keys()
        return {
            name: 100 * sum(word in unseen for word in test_words) / max(1, len(test_words))
            for name, test_words in tokens.items()
        }

    def _supervised(self, spec: SampleSpec) -> dict[str, Iterator[str]]:
        store, training = self._store, self._data.training
        sides = {name: spec.subset(store, training[name], "lines") for name in ("src", "trg")}
        if "lm_lines" in spec.sizes:
            sides["mono_trg"] = spec.subset(store, training["mono_trg"], "lm_lines")
        else:
            sides["mono_trg"] = self._with_extra(training, spec, "lines")
        for name in ("dev_src", "dev_trg"):
            sides[name] = spec.subset(store, training[name], "dev_lines")
        return sides

    def _unsupervised(self, spec: SampleSpec) -> dict[str, Iterator[str]]:
        store, training = self._store, self._data.training
        axis = "lm_lines" if "lm_lines" in spec.sizes else "lines"
        if self._pairs is None:
            return {
                "src": spec.subset(store, training["src"], "lines"),
                "trg": spec.subset(store, training["trg"], axis, stream=1),
            }
        pairs = self._pairs()
        return {
            "src": self._hash_ordered(spec.subset(store, pairs["src"], "lines")),
            "trg": self._hash_ordered(self._with_extra(pairs, spec, axis)),
        }

    def _with_extra(self, pairs: TextsByName, spec: SampleSpec, axis: str) -> Iterator[str]:
        """A subset of the pairs' target side, then all of the extra target text."""
        extra = islice(self._store.lines(pairs["mono_trg"]), pairs["trg"].lines, None)
        return chain(spec.subset(self._store, pairs["trg"], axis), extra)

    def _hash_ordered(self, lines: Iterable[str]) -> Iterator[str]:
        database = self._database()
        table = database.create_table("line VARCHAR")
        for batch in batches(lines):
            database.append(table, {"line": batch})
        yield from database.hash_ordered(f"FROM {table}")
        database.run(f"DROP TABLE {table}")
