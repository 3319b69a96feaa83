"""Loading a corpus's lines, or pairs of lines, into the database, and selecting from them."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from umtbench.prepare.database import BATCH_ROWS, Database, batches
from umtbench.prepare.line_forms import loose_forms, strict_form
from umtbench.sources.interface import TextRow


@dataclass(frozen=True)
class RowSelection:
    """The rows of a table that meet an SQL condition.

    A row has its number `n` and its `document`. For each language it has `line`, `tokens`, and the hashes
    of the line's two forms, `strict_hash` and `loose_hash`. The hashes are valid only in this process.
    """

    database: Database
    table: str
    languages: tuple[str, ...]
    condition: str = "true"

    @property
    def from_clause(self) -> str:
        return f"{self.table} WHERE {self.condition}"

    @property
    def hash_order(self) -> str:
        """An expression for ORDER BY: a fixed pseudo-random order that depends only on each row's text."""
        return self.hash_order_of(self.languages)

    def hash_order_of(self, languages: Sequence[str]) -> str:
        lines = (self.column("line", language) for language in languages)
        return f"unhex(sha256({' || chr(10) || '.join(lines)}))"

    def column(self, name: str, language: str) -> str:
        return f"{name}{self.languages.index(language)}"

    def columns(self, name: str) -> list[str]:
        return [self.column(name, language) for language in self.languages]

    def where(self, condition: str) -> Self:
        return replace(self, condition=f"{self.condition} AND ({condition})")

    def count(self) -> int:
        return int(self.database.value(f"SELECT count(*) FROM {self.from_clause}"))

    def without(self, column: str, table: str) -> Self:
        """Leave out each row whose `column`, in any language, has a value that is in `table`."""
        return self.where(" AND ".join(f"{name} NOT IN (FROM {table})" for name in self.columns(column)))

    def without_numbers(self, table: str) -> Self:
        return self.where(f"n NOT IN (FROM {table})")

    def numbered_lines(self, language: str) -> str:
        """A query for the columns `n` and `line`, in no order."""
        return f"SELECT n, {self.column('line', language)} AS line FROM {self.from_clause}"

    def is_contained_in(self, language: str, other: "RowSelection", other_language: str) -> bool:
        """True if there are lines in `language`, and each of them is also on that side of `other`."""
        ours, theirs = self.select("strict_hash", language), other.select("strict_hash", other_language)
        only_ours = f"FROM ({ours}) ANTI JOIN ({theirs}) USING (strict_hash) LIMIT 1"
        return self.count() > 0 and not self.database.run(only_ours)

    def first(self, language: str, max_lines: int | None, max_tokens: int | None) -> Self:
        """Keep as many of the first rows as fit both budgets."""
        if max_lines or max_tokens:
            tokens = 0
            for lines, (n, size) in enumerate(self._in_order(["n", self.column("tokens", language)]), 1):
                tokens += size
                if lines > (max_lines or lines) or tokens > (max_tokens or tokens):
                    return self.where(f"n < {n}")
        return self

    def side(self, language: str) -> Iterator[str]:
        return (line for (line,) in self._in_order([self.column("line", language)]))

    def select(self, name: str, language: str) -> str:
        """A query for one column, in no order."""
        return f"SELECT {self.column(name, language)} AS {name} FROM {self.from_clause}"

    def __iter__(self) -> Iterator[TextRow]:
        return self._in_order(self.columns("line"))

    def _in_order(self, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """Read the rows in ranges of `n`. The table is stored in that order, so no large sort is needed."""
        [(first, last)] = self.database.run(f"SELECT min(n), max(n) FROM {self.from_clause}")
        for start in range(first or 0, 0 if last is None else last + 1, BATCH_ROWS):
            part = self.where(f"n >= {start} AND n < {start + BATCH_ROWS}")
            yield from self.database.run(f"SELECT {', '.join(columns)} FROM {part.from_clause} ORDER BY n")


def load_rows(
    database: Database, languages: tuple[str, ...], rows: Iterable[tuple[int, TextRow]]
) -> tuple[RowSelection, int, str]:
    """Put (document number, row) items into a new table. A row with an empty side is dropped.

    Return the rows, the number that were dropped, and a hash of the text.
    """
    sides = range(len(languages))
    columns = "line{0} VARCHAR, strict_hash{0} BIGINT, loose_hash{0} BIGINT, tokens{0} INTEGER"
    table = database.create_table(", ".join(["n BIGINT, document BIGINT", *map(columns.format, sides)]))
    hashers, kept, empty = [hashlib.sha256() for _ in sides], 0, 0
    for batch in batches(rows):
        complete = [(document, row) for document, row in batch if all(map(str.strip, row))]
        empty += len(batch) - len(complete)
        values: dict[str, Sequence[str] | np.ndarray] = {
            "n": np.arange(kept, kept + len(complete)),
            "document": np.array([document for document, _ in complete], np.int64),
        }
        for side in sides:
            lines = [row[side] for _, row in complete]
            forms = list(map(strict_form, lines))
            values[f"line{side}"] = lines
            values[f"strict_hash{side}"] = np.fromiter(map(hash, forms), np.int64)
            values[f"loose_hash{side}"] = np.fromiter(map(hash, loose_forms(lines)), np.int64)
            values[f"tokens{side}"] = np.array([form.count(" ") + 1 for form in forms], np.int32)
            hashers[side].update("\n".join([*lines, ""]).encode())
        database.append(table, values)
        kept += len(complete)
    return RowSelection(database, table, languages), empty, "".join(hasher.hexdigest() for hasher in hashers)
