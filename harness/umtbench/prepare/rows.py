"""Lines, or pairs of lines, in the engine; and selections of them."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from umtbench.prepare.engine import BATCH_ROWS, Engine, batches
from umtbench.prepare.wording import wordings
from umtbench.sources.interface import TextRow


def comparable(line: str) -> str:
    """The form in which a corpus's lines are compared with each other: without spacing or Unicode form."""
    return unicodedata.normalize("NFC", " ".join(line.split()))


@dataclass(frozen=True)
class Rows:
    """The table has a row's number `n`, its `document`, and each side's `line` and `tokens`.

    Each side also has `key` and `wording`: 64 bits that stand for the line's comparable form, and for its
    wording. They mean nothing to another process.
    """

    engine: Engine
    table: str
    languages: tuple[str, ...]
    condition: str = "true"

    @property
    def source(self) -> str:
        """For a query's FROM."""
        return f"{self.table} WHERE {self.condition}"

    @property
    def hash(self) -> str:
        """For a query's ORDER BY: a fixed pseudo-random order that depends on nothing but each row."""
        return f"unhex(sha256({' || chr(10) || '.join(self.columns('line'))}))"

    def column(self, name: str, language: str) -> str:
        return f"{name}{self.languages.index(language)}"

    def columns(self, name: str) -> list[str]:
        return [self.column(name, language) for language in self.languages]

    def where(self, condition: str) -> Self:
        return replace(self, condition=f"{self.condition} AND ({condition})")

    def count(self) -> int:
        return int(self.engine.value(f"SELECT count(*) FROM {self.source}"))

    def without(self, column: str, keys: str) -> Self:
        """Those with no line, on any side, whose `column` is in the table `keys`."""
        return self.where(" AND ".join(f"{key} NOT IN (FROM {keys})" for key in self.columns(column)))

    def repeats(self, language: str, other: "Rows", other_language: str) -> bool:
        """Whether there are lines in `language`, and each of them is also on that side of `other`."""
        new = (
            f"({self.select('key', language)}) ANTI JOIN ({other.select('key', other_language)}) USING (key)"
        )
        return self.count() > 0 and not self.engine.run(f"FROM {new} LIMIT 1")

    def first(self, language: str, max_lines: int | None, max_tokens: int | None) -> Self:
        """As many of the first rows as fit both budgets."""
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
        return f"SELECT {self.column(name, language)} AS {name} FROM {self.source}"

    def __iter__(self) -> Iterator[TextRow]:
        return self._in_order(self.columns("line"))

    def _in_order(self, columns: Sequence[str]) -> Iterator[tuple[Any, ...]]:
        """The table is stored by `n`, so a range of it is quick to read, and no large sort is needed."""
        [(first, last)] = self.engine.run(f"SELECT min(n), max(n) FROM {self.source}")
        for start in range(first or 0, 0 if last is None else last + 1, BATCH_ROWS):
            part = self.where(f"n >= {start} AND n < {start + BATCH_ROWS}")
            yield from self.engine.run(f"SELECT {', '.join(columns)} FROM {part.source} ORDER BY n")


@dataclass(frozen=True)
class Loaded:
    rows: Rows
    empty: int
    digest: str


def load(engine: Engine, languages: tuple[str, ...], rows: Iterable[tuple[int, TextRow]]) -> Loaded:
    """From rows that each come with their document's number. One with an empty side is dropped."""
    sides = range(len(languages))
    columns = ", ".join(
        f"line{side} VARCHAR, key{side} BIGINT, wording{side} BIGINT, tokens{side} INTEGER" for side in sides
    )
    table = engine.table(f"n BIGINT, document BIGINT, {columns}")
    states, kept, empty = [hashlib.sha256() for _ in sides], 0, 0
    for batch in batches(rows):
        full = [(document, row) for document, row in batch if all(map(str.strip, row))]
        empty += len(batch) - len(full)
        values: dict[str, Sequence[str] | np.ndarray] = {
            "n": np.arange(kept, kept := kept + len(full)),
            "document": np.array([document for document, _ in full], np.int64),
        }
        for side in sides:
            lines = [row[side] for _, row in full]
            forms = list(map(comparable, lines))
            values[f"line{side}"] = lines
            values[f"key{side}"] = np.fromiter(map(hash, forms), np.int64)
            values[f"wording{side}"] = np.fromiter(map(hash, wordings(lines)), np.int64)
            values[f"tokens{side}"] = np.array([form.count(" ") + 1 for form in forms], np.int32)
            states[side].update("\n".join([*lines, ""]).encode())
        engine.append(table, values)
    return Loaded(Rows(engine, table, languages), empty, "".join(state.hexdigest() for state in states))
