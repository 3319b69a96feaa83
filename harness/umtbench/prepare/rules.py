"""The rules by which each release has kept test and dev lines out of the training text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from umtbench.prepare.line_forms import loose_forms, strict_form


@dataclass(frozen=True)
class Rule:
    forms: Callable[[Iterable[str]], Iterator[str]]
    """A line is dropped if it has the form of a test or dev line."""
    column: str
    """The column of `RowSelection` that holds the hash of that form."""
    until: str | None = None
    """The last release that used this rule."""


CURRENT = Rule(loose_forms, "loose_hash")

EARLIER = (Rule(partial(map, strict_form), "strict_hash", until="0.1.0"),)
"""Newest first. No job trains under these rules. The leaderboard uses them to recognise old submissions."""
