"""Keeping test and dev lines out of training text, and translations out of text that is not parallel."""

from collections.abc import Collection, Mapping
from functools import cache

import numpy as np

from umtbench.prepare.database import Database
from umtbench.prepare.line_forms import loose_forms
from umtbench.prepare.near_duplicates import NearDuplicates
from umtbench.prepare.rows import RowSelection

LinesByLanguage = Mapping[str, Collection[str]]


class Leaks:
    """Removes rows. Cells that share a corpus and their tests also share the search."""

    def __init__(self, database: Database, *, remove_near_duplicates: bool) -> None:
        self._database = database
        self._is_removing = remove_near_duplicates
        self._search = cache(NearDuplicates(database).find)
        self._hash_table = cache(self._create_hash_table)
        self._line_table = cache(self._create_line_table)

    def without_tests(self, rows: RowSelection, tests: LinesByLanguage) -> RowSelection:
        """Leave out each row that holds a test line, or a near duplicate of one in the same language."""
        kept = rows.without("loose_hash", self._hash_table(frozenset[str]().union(*tests.values())))
        for language in rows.languages:
            if self._is_removing and language in tests:
                others = f"FROM {self._line_table(frozenset(tests[language]))}"
                kept = kept.without_numbers(self._search(rows.numbered_lines(language), others))
        return kept

    def without_translations(self, rows: RowSelection, source: RowSelection, language: str) -> RowSelection:
        """Leave out each row that is a near duplicate of the translation into `language` of a source row."""
        if not self._is_removing or language not in source.languages:
            return rows
        return rows.without_numbers(
            self._search(rows.numbered_lines(language), source.numbered_lines(language))
        )

    def are_near_duplicates(self, lines: list[str], others: Collection[str]) -> list[bool]:
        found: set[int] = set()
        if self._is_removing:
            tables = self._create_line_table(lines), self._line_table(frozenset(others))
            numbers = self._search(*(f"FROM {table}" for table in tables))
            found = {n for (n,) in self._database.run(f"FROM {numbers}")}
        return [n in found for n in range(len(lines))]

    def _create_hash_table(self, lines: frozenset[str]) -> str:
        return self._database.create_number_table(set(map(hash, loose_forms(lines))))

    def _create_line_table(self, lines: list[str] | frozenset[str]) -> str:
        table = self._database.create_table("n BIGINT, line VARCHAR")
        ordered = lines if isinstance(lines, list) else sorted(lines)
        self._database.append(table, {"n": np.arange(len(ordered)), "line": ordered})
        return table
