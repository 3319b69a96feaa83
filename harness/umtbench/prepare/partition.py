"""Removing a corpus's duplicates, holding out its test and dev sets, and halving the rest."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from umtbench.prepare.line_forms import loose_forms
from umtbench.prepare.prose import is_prose
from umtbench.prepare.rows import RowSelection
from umtbench.sources.interface import HeldOut, TextRow

MAX_HELD_OUT_SHARE = 0.2
MIN_HELD_OUT_DOCUMENTS = 4
# A held-out document leaves the training text whole, however few of its lines are used.
MAX_WITHHELD_SHARE = 0.3
MAX_ROWS_FOR_A_LINE = 6

_DOCUMENTS_AT_ONCE = 5000
_MAX_DOCUMENTS_READ = 200_000

HeldOutRows = list[tuple[int, TextRow]]
"""Rows, each with the number of its document."""


@dataclass(frozen=True)
class Partition:
    test: HeldOutRows
    dev: HeldOutRows
    training: RowSelection
    half_b_start: int
    """The document with which half B starts."""
    has_documents: bool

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
    rows: RowSelection, keys: HeldOut, needed: tuple[bool, bool], *, has_documents: bool
) -> Partition:
    """Hold out a test and a dev set, then halve the rest in order. No document is divided.

    A set that is not `needed` stays in the training text, which does not change the other set. Without
    `has_documents`, each row is its own document.
    """
    held_out: list[HeldOutRows] = [[], []]
    if any(needed):
        for index, documents in enumerate(_choose_sets(rows, keys, has_documents)):
            if needed[index]:
                held_out[index] = [(number, row) for number in sorted(documents) for row in documents[number]]
                rows = rows.where(f"document NOT IN (FROM {rows.database.create_number_table(documents)})")
    test, dev = held_out
    in_test = set(loose_forms(line for _, row in test for line in row))
    dev = [(document, row) for document, row in dev if in_test.isdisjoint(loose_forms(row))]
    return Partition(test, dev, rows, _half_b_start(rows, has_documents), has_documents)


def _choose_sets(
    rows: RowSelection, keys: HeldOut, has_documents: bool
) -> Iterator[dict[int, list[TextRow]]]:
    """The test's rows by document, then the dev set's."""
    total, wanted = rows.count(), max(1, keys.test + keys.dev)
    shrink = min(1.0, MAX_HELD_OUT_SHARE * total / wanted)
    order = _in_hash_order(rows, has_documents)
    for asked in (keys.test, keys.dev):
        size = max(1, int(asked * shrink)) if asked else 0
        room = max(size, int(MAX_WITHHELD_SHARE * total * asked / wanted))
        chosen = _choose_documents(rows, order, keys, size, room)
        order = [entry for entry in order if entry[0] not in chosen]
        yield chosen


def _in_hash_order(rows: RowSelection, has_documents: bool) -> list[tuple[int, int]]:
    """Documents with their sizes, in hash order, because the start of a corpus may be on one subject."""
    source, order = rows.from_clause, rows.hash_order
    if has_documents:
        query = f"SELECT document, count(*) FROM {source} GROUP BY 1 ORDER BY arg_min({order}, n), 1"
    else:
        query = f"SELECT document, 1 FROM {source} ORDER BY {order}, document"
    return [(document, size) for document, size in rows.database.run(f"{query} LIMIT {_MAX_DOCUMENTS_READ}")]


def _choose_documents(
    rows: RowSelection, order: list[tuple[int, int]], keys: HeldOut, size: int, room: int
) -> dict[int, list[TextRow]]:
    """Take `size` rows from documents that have at most `room` rows together.

    A document is skipped if it would dominate the set, or cost the training text too much for what it gives.
    """
    longest = max(1, size // MIN_HELD_OUT_DOCUMENTS)
    chosen = {}
    for document, all_rows in _read_documents(rows, [number for number, length in order if length <= room]):
        usable = list(filter(is_prose, all_rows)) if keys.prose else all_rows
        if keys.per_document:
            sample = set(sorted(usable, key=_row_hash)[: min(keys.per_document, size)])
            usable = list(dict.fromkeys(row for row in usable if row in sample))
        if len(usable) <= min(size, longest) and len(all_rows) <= min(
            room, MAX_ROWS_FOR_A_LINE * len(usable)
        ):
            chosen[document] = usable
            size, room = size - len(usable), room - len(all_rows)
        if not (size and room):
            break
    return chosen


def _read_documents(rows: RowSelection, numbers: list[int]) -> Iterator[tuple[int, list[TextRow]]]:
    rest, columns = iter(numbers), ", ".join(rows.columns("line"))
    while documents := {number: list[TextRow]() for number in islice(rest, _DOCUMENTS_AT_ONCE)}:
        chosen = rows.where(f"document IN (FROM {rows.database.create_number_table(documents)})")
        for number, *row in rows.database.run(
            f"SELECT document, {columns} FROM {chosen.from_clause} ORDER BY n"
        ):
            documents[number].append(tuple(row))
        yield from documents.items()


def _row_hash(row: TextRow) -> bytes:
    return hashlib.sha256("\n".join(row).encode()).digest()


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
