"""The rules by which each release has kept test and dev lines out of the training text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from umtbench.prepare.rows import comparable
from umtbench.prepare.wording import wordings


@dataclass(frozen=True)
class Rule:
    forms: Callable[[Iterable[str]], Iterator[str]]
    """A line is dropped if it has the form of a test or dev line."""
    column: str
    """The column of `Rows` that holds the hash of that form."""
    until: str | None = None
    """The last release that used it."""


CURRENT = Rule(wordings, "wording")

EARLIER = (Rule(partial(map, comparable), "key", until="0.1.0"),)
"""Newest first. No job trains under them: the leaderboard uses them to recognise older submissions."""
