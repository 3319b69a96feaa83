"""A point of a sweep: random subsets of a prepared cell's training text."""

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
from umtbench.prepare.engine import Engine, batches
from umtbench.prepare.model import PREPARING_PACKAGES, PreparedCell, TestSet
from umtbench.prepare.vocabulary import word_counts
from umtbench.suite.sweep import SIZES, Sweep, Values, lines_in

TRAINING_TEST = "training-text"

Sides = dict[str, Text]


class SampledCell(PreparedCell):
    unknown: dict[str, float]
    """By test: the percentage of its source's words that the source side lacks."""


@dataclass(frozen=True)
class Draw:
    """All that decides a sample, but for the cell."""

    sizes: dict[str, JsonValue]
    seed: int
    test_on_training: int | None
    added: tuple[TestSet, ...]
    """Tests that are put into the training text."""

    @classmethod
    def of(cls, sweep: Sweep, values: Values, seed: int, tests: Sequence[TestSet]) -> "Draw":
        sizes = {axis: size for axis, size in values.items() if axis in SIZES}
        seed *= bool(sizes or sweep.test_on_training)
        return cls(sizes, seed, sweep.test_on_training, tuple(tests) if sweep.train_on_test else ())

    def subset(self, store: TextStore, text: Text, axis: str, stream: int = 0) -> Iterator[str]:
        """Without replacement, in their order. Texts of one length stay aligned."""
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
        engine: Callable[[], Engine],
        pairs: Callable[[], Sides] | None,
    ) -> None:
        """`pairs` gives a parallel cell's text as it was before each side was put in its own order."""
        self._store, self._records, self._data, self._engine = store, records, data, engine
        self._code = digest.of_own_code(*PREPARING_PACKAGES)
        self._pairs = pairs and cache(pairs)
        self._intact, self._unknown = cache(store.intact), cache(self._count_unknown)

    def sample(self, draw: Draw) -> SampledCell:
        path = self._records / f"{digest.of_values(self._code, self._data, draw)}.json"
        sample = SampledCell.find(path)
        if sample is None or not all(map(self._intact, sample.texts())):
            sample = self._build(draw)
            sample.save(path)
            self._intact.cache_clear()
        return sample

    def _build(self, draw: Draw) -> SampledCell:
        store, tests = self._store, self._data.tests
        drawn = self._supervised(draw) if "mono_trg" in self._data.training else self._unsupervised(draw)
        sides = {name: store.add(lines) for name, lines in drawn.items()}
        if draw.test_on_training:
            count = min(draw.test_on_training, sides["src"].lines)
            source, target = (
                store.add(_choose(store, sides[name], count, draw.seed, 2)) for name in ("src", "trg")
            )
            seen = TestSet(name=TRAINING_TEST, source=source, references=(target,))
            tests = {split: [*own, seen] for split, own in tests.items()}
        for test in draw.added:
            for name, text in {
                "src": test.source,
                "trg": test.references[0],
                "mono_trg": test.references[0],
            }.items():
                sides[name] = store.add(chain(store.lines(sides[name]), store.lines(text)))
        unknown = self._unknown(sides["src"], tuple(test for own in tests.values() for test in own))
        changed = {"training": sides, "tests": tests, "vocabulary": None, "translated": None}
        return SampledCell(**dict(self._data) | changed, unknown=unknown)

    def _count_unknown(self, source: Text, tests: tuple[TestSet, ...]) -> dict[str, float]:
        tokens = {
            test.name: [w for line in self._store.read(test.source) for w in words(line)] for test in tests
        }
        unseen = set(chain.from_iterable(tokens.values()))
        for counts in word_counts(self._store.lines(source)):
            unseen -= counts.keys()
        return {
            name: 100 * sum(word in unseen for word in own) / max(1, len(own)) for name, own in tokens.items()
        }

    def _supervised(self, draw: Draw) -> dict[str, Iterator[str]]:
        store, whole = self._store, self._data.training
        sides = {name: draw.subset(store, whole[name], "lines") for name in ("src", "trg")}
        if "lm_lines" in draw.sizes:
            sides["mono_trg"] = draw.subset(store, whole["mono_trg"], "lm_lines")
        else:
            sides["mono_trg"] = self._with_extra(whole, draw, "lines")
        return sides | {name: draw.subset(store, whole[name], "dev_lines") for name in ("dev_src", "dev_trg")}

    def _unsupervised(self, draw: Draw) -> dict[str, Iterator[str]]:
        store, whole = self._store, self._data.training
        axis = "lm_lines" if "lm_lines" in draw.sizes else "lines"
        if self._pairs is None:
            return {
                "src": draw.subset(store, whole["src"], "lines"),
                "trg": draw.subset(store, whole["trg"], axis, stream=1),
            }
        pairs = self._pairs()
        return {
            "src": self._hash_ordered(draw.subset(store, pairs["src"], "lines")),
            "trg": self._hash_ordered(self._with_extra(pairs, draw, axis)),
        }

    def _with_extra(self, pairs: Sides, draw: Draw, axis: str) -> Iterator[str]:
        """A subset of the pairs' target side, then all of the extra target text."""
        extra = islice(self._store.lines(pairs["mono_trg"]), pairs["trg"].lines, None)
        return chain(draw.subset(self._store, pairs["trg"], axis), extra)

    def _hash_ordered(self, lines: Iterable[str]) -> Iterator[str]:
        engine = self._engine()
        table = engine.table("line VARCHAR")
        for batch in batches(lines):
            engine.append(table, {"line": batch})
        yield from engine.hash_ordered(f"FROM {table}")
        engine.run(f"DROP TABLE {table}")
