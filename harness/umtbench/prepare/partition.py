"""Cleaning a corpus, holding out its test and dev sets, and halving the rest."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from umtbench import digest

Row = tuple[str, ...]
"""A line in one language, or a pair of lines."""
Document = list[Row]

MAX_HELD_OUT_SHARE = 0.2
MIN_HELD_OUT_DOCUMENTS = 4


@dataclass(frozen=True)
class Cleaned:
    documents: list[Document]
    empty: int
    duplicates: int


@dataclass(frozen=True)
class Partition:
    test: list[Row]
    dev: list[Row]
    half_a: list[Row]
    half_b: list[Row]

    @property
    def training(self) -> list[Row]:
        return self.half_a + self.half_b


def comparable(line: str) -> str:
    """The form in which lines are compared: neither spacing nor Unicode form makes a test line new."""
    return unicodedata.normalize("NFC", " ".join(line.split()))


def clean(documents: Iterable[Sequence[Row]], *, deduplicate: bool) -> Cleaned:
    """Drop rows with an empty side and, if asked, every repeat of a row."""
    seen: set[Row] = set()
    kept: list[Document] = []
    empty = duplicates = 0
    for document in documents:
        rows = []
        for row in document:
            key = tuple(map(comparable, row))
            if not all(key):
                empty += 1
            elif key in seen:
                duplicates += 1
            else:
                rows.append(row)
                if deduplicate:
                    seen.add(key)
        if rows:
            kept.append(rows)
    return Cleaned(kept, empty, duplicates)


def partition(documents: Sequence[Document], sizes: tuple[int, int], needed: tuple[bool, bool]) -> Partition:
    """Hold out about `sizes` test and dev rows, then halve the rest in order. No document is divided.

    A set that is not `needed` stays in the training text, which does not change the other set.
    """
    total = sum(map(len, documents))
    shrink = min(1.0, MAX_HELD_OUT_SHARE * total / max(1, sum(sizes)))
    test_size, dev_size = (max(1, int(size * shrink)) if size else 0 for size in sizes)
    # Hash order samples the whole corpus; its first lines might all be on one subject.
    order = sorted(range(len(documents)), key=lambda i: digest.sort_key("\n".join(documents[i][0])))
    test = _take(documents, order, test_size)
    dev = _take(documents, [i for i in order if i not in test], dev_size)
    test, dev = (chosen if wanted else set() for chosen, wanted in zip((test, dev), needed, strict=True))

    test_rows, dev_rows = ([row for i in sorted(chosen) for row in documents[i]] for chosen in (test, dev))
    rest = [document for i, document in enumerate(documents) if i not in test and i not in dev]
    return Partition(test_rows, without(dev_rows, lines_of(test_rows)), *_halve(rest))


def lines_of(rows: Iterable[Sequence[str]]) -> set[str]:
    """Every line of the rows, in comparable form."""
    return {comparable(line) for row in rows for line in row}


def without(rows: Iterable[Row], banned: set[str]) -> list[Row]:
    """The rows with no banned line on any side."""
    return [row for row in rows if banned.isdisjoint(map(comparable, row))]


def _take(documents: Sequence[Document], order: Sequence[int], size: int) -> set[int]:
    """Fill `size` rows with whole documents, passing over any so long that it would dominate the set."""
    longest = max(1, size // MIN_HELD_OUT_DOCUMENTS)
    chosen = set()
    for index in order:
        if len(documents[index]) <= min(size, longest):
            chosen.add(index)
            size -= len(documents[index])
    return chosen


def _halve(documents: Sequence[Document]) -> tuple[list[Row], list[Row]]:
    middle = sum(map(len, documents)) / 2
    first: list[Row] = []
    second: list[Row] = []
    for document in documents:
        fits = not second and len(first) + len(document) / 2 <= middle
        (first if fits else second).extend(document)
    return first, second
