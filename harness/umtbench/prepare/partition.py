"""Removing a corpus's duplicates, holding out its test and dev sets, and halving the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from umtbench.prepare.rows import Rows, comparable
from umtbench.sources.interface import TextRow

MAX_HELD_OUT_SHARE = 0.2
MIN_HELD_OUT_DOCUMENTS = 4


@dataclass(frozen=True)
class Partition:
    test: list[TextRow]
    dev: list[TextRow]
    training: Rows
    first_of_b: int
    """The document with which half B starts."""

    @property
    def half_a(self) -> Rows:
        return self.training.where(f"document < {self.first_of_b}")

    @property
    def half_b(self) -> Rows:
        return self.training.where(f"document >= {self.first_of_b}")


def drop_duplicates(rows: Rows) -> int:
    """Delete every repeat of a row, and give their number."""
    keys = ", ".join(rows.columns("key"))
    repeats = f"SELECT n FROM {rows.table} QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY n) > 1"
    return int(rows.engine.value(f"DELETE FROM {rows.table} WHERE n IN ({repeats})"))


def partition(rows: Rows, sizes: tuple[int, int], needed: tuple[bool, bool], *, grouped: bool) -> Partition:
    """Hold out about `sizes` test and dev rows, then halve the rest in order. No document is divided.

    A set that is not `needed` stays in the training text, which does not change the other set. Unless the
    rows are `grouped`, each is its own document.
    """
    shrink = min(1.0, MAX_HELD_OUT_SHARE * rows.count() / max(1, sum(sizes)))
    test_size, dev_size = (max(1, int(size * shrink)) if size else 0 for size in sizes)
    held: list[list[TextRow]] = [[], []]
    if any(needed):
        order = _in_hash_order(rows, None if grouped else test_size + dev_size)
        test = _take(order, test_size)
        dev = _take([entry for entry in order if entry[0] not in test], dev_size)
        for place, documents in enumerate((test, dev)):
            if needed[place]:
                chosen = f"document IN (FROM {rows.engine.table_of(documents)})"
                held[place], rows = list(rows.where(chosen)), rows.where(f"NOT {chosen}")
    in_test = {comparable(line) for row in held[0] for line in row}
    dev_rows = [row for row in held[1] if in_test.isdisjoint(map(comparable, row))]
    return Partition(held[0], dev_rows, rows, _first_of_b(rows, grouped))


def _in_hash_order(rows: Rows, limit: int | None) -> list[tuple[int, int]]:
    """Documents with their sizes. Hash order samples the whole corpus; its start may be on one subject."""
    if limit is None:
        query = f"SELECT document, count(*) FROM {rows.source} GROUP BY 1 ORDER BY arg_min({rows.hash}, n), 1"
    else:
        query = f"SELECT document, 1 FROM {rows.source} ORDER BY {rows.hash}, document LIMIT {limit}"
    return [(document, size) for document, size in rows.engine.run(query)]


def _take(order: Sequence[tuple[int, int]], size: int) -> set[int]:
    """Fill `size` rows with whole documents, passing over any so long that it would dominate the set."""
    longest = max(1, size // MIN_HELD_OUT_DOCUMENTS)
    chosen = set()
    for document, length in order:
        if length <= min(size, longest):
            chosen.add(document)
            size -= length
    return chosen


def _first_of_b(rows: Rows, grouped: bool) -> int:
    """The first document that lies mostly past the middle."""
    documents = f"SELECT document, {'count(*)' if grouped else 1} FROM {rows.source} {'GROUP BY 1' * grouped}"
    middle, before, document = rows.count() / 2, 0, -1
    for document, size in rows.engine.stream(f"{documents} ORDER BY document"):
        if before + size / 2 > middle:
            return int(document)
        before += size
    return int(document) + 1
