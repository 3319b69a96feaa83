"""Removing a corpus's duplicates, holding out its test and dev sets, and halving the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from umtbench.prepare.line_forms import strict_form
from umtbench.prepare.rows import RowSelection
from umtbench.sources.interface import TextRow

MAX_HELD_OUT_SHARE = 0.2
MIN_HELD_OUT_DOCUMENTS = 4


@dataclass(frozen=True)
class Partition:
    test: list[TextRow]
    dev: list[TextRow]
    training: RowSelection
    half_b_start: int
    """The document with which half B starts."""

    @property
    def half_a(self) -> RowSelection:
        return self.training.where(f"document < {self.half_b_start}")

    @property
    def half_b(self) -> RowSelection:
        return self.training.where(f"document >= {self.half_b_start}")


def drop_duplicates(rows: RowSelection) -> int:
    """Delete every repeat of a row, and return how many there were."""
    keys = ", ".join(rows.columns("strict_hash"))
    repeats = f"SELECT n FROM {rows.table} QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY n) > 1"
    return int(rows.database.value(f"DELETE FROM {rows.table} WHERE n IN ({repeats})"))


def partition(
    rows: RowSelection, sizes: tuple[int, int], needed: tuple[bool, bool], *, has_documents: bool
) -> Partition:
    """Hold out about `sizes` test and dev rows, then halve the rest in order. No document is divided.

    A set that is not `needed` stays in the training text, which does not change the other set. Without
    `has_documents`, each row is its own document.
    """
    shrink = min(1.0, MAX_HELD_OUT_SHARE * rows.count() / max(1, sum(sizes)))
    test_size, dev_size = (max(1, int(size * shrink)) if size else 0 for size in sizes)
    held_out: list[list[TextRow]] = [[], []]
    if any(needed):
        order = _in_hash_order(rows, None if has_documents else test_size + dev_size)
        test = _choose_documents(order, test_size)
        dev = _choose_documents([entry for entry in order if entry[0] not in test], dev_size)
        for index, documents in enumerate((test, dev)):
            if needed[index]:
                chosen = f"document IN (FROM {rows.database.create_number_table(documents)})"
                held_out[index], rows = list(rows.where(chosen)), rows.where(f"NOT {chosen}")
    in_test = {strict_form(line) for row in held_out[0] for line in row}
    dev_rows = [row for row in held_out[1] if in_test.isdisjoint(map(strict_form, row))]
    return Partition(held_out[0], dev_rows, rows, _half_b_start(rows, has_documents))


def _in_hash_order(rows: RowSelection, limit: int | None) -> list[tuple[int, int]]:
    """Documents with their sizes, in hash order, because the start of a corpus may be on one subject."""
    source, order = rows.from_clause, rows.hash_order
    if limit is None:
        query = f"SELECT document, count(*) FROM {source} GROUP BY 1 ORDER BY arg_min({order}, n), 1"
    else:
        query = f"SELECT document, 1 FROM {source} ORDER BY {order}, document LIMIT {limit}"
    return [(document, size) for document, size in rows.database.run(query)]


def _choose_documents(order: Sequence[tuple[int, int]], size: int) -> set[int]:
    """Fill `size` rows with whole documents, but skip any that is long enough to dominate the set."""
    longest = max(1, size // MIN_HELD_OUT_DOCUMENTS)
    chosen = set()
    for document, length in order:
        if length <= min(size, longest):
            chosen.add(document)
            size -= length
    return chosen


def _half_b_start(rows: RowSelection, has_documents: bool) -> int:
    """The first document that lies mostly past the middle."""
    if has_documents:
        documents = f"SELECT document, count(*) FROM {rows.from_clause} GROUP BY 1"
    else:
        documents = f"SELECT document, 1 FROM {rows.from_clause}"
    middle, before, document = rows.count() / 2, 0, -1
    for document, size in rows.database.stream(f"{documents} ORDER BY document"):
        if before + size / 2 > middle:
            return int(document)
        before += size
    return int(document) + 1
