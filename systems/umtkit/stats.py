"""Figures and notes that stages record as they run, for the contract's `{stats}` file."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Stats:
    figures: dict[str, float] = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


_current: ContextVar[Stats | None] = ContextVar("stats", default=None)


def count(name: str, amount: float = 1) -> None:
    """Add to a figure, if anyone is collecting them."""
    if stats := _current.get():
        stats.figures[name] = stats.figures.get(name, 0) + amount


@contextmanager
def timed(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    count(f"seconds_{name}", round(time.monotonic() - started, 2))


def record(name: str, choice: str) -> None:
    """Say which of several methods ran."""
    if stats := _current.get():
        stats.choices[name] = choice


def start_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")


class _Notes(logging.Handler):
    def __init__(self, stats: Stats) -> None:
        super().__init__(logging.WARNING)
        self._stats = stats

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._stats.notes:
            self._stats.notes.append(record.getMessage())


@contextmanager
def collecting(stats: Stats) -> Iterator[None]:
    """Send figures to `stats`, and keep the toolkit's warnings as its notes."""
    handler, logger = _Notes(stats), logging.getLogger("umtkit")
    token = _current.set(stats)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        _current.reset(token)


@contextmanager
def without_notes() -> Iterator[None]:
    """For a side model, whose warnings a reader would take to be about the text."""
    logger = logging.getLogger("umtkit")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
