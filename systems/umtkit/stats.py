"""Figures and notes that the toolkit records as it runs, for the contract's `{stats}` file."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from umtkit.memory import give_back_free_memory

log = logging.getLogger(__name__)


@dataclass
class JobStats:
    figures: dict[str, float] = field(default_factory=dict)
    choices: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


_current: ContextVar[JobStats | None] = ContextVar("stats", default=None)


def count(name: str, amount: float = 1) -> None:
    """Add to a figure. Outside `collecting`, this does nothing."""
    if stats := _current.get():
        stats.figures[name] = stats.figures.get(name, 0) + amount


@contextmanager
def timed(name: str) -> Iterator[None]:
    """Log the start of a step, and add its duration to the figure `seconds_NAME`."""
    log.info("%s", name)
    give_back_free_memory()
    started = time.monotonic()
    yield
    count(f"seconds_{name}", round(time.monotonic() - started, 2))


def record(name: str, choice: str) -> None:
    """Record which of several methods ran."""
    if stats := _current.get():
        stats.choices[name] = choice


def merge(other: JobStats) -> None:
    """Add figures, choices and notes that were collected separately."""
    if stats := _current.get():
        for name, amount in other.figures.items():
            count(name, amount)
        stats.choices.update(other.choices)
        stats.notes.extend([note for note in other.notes if note not in stats.notes])


def start_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")


class _NoteHandler(logging.Handler):
    def __init__(self, stats: JobStats) -> None:
        super().__init__(logging.WARNING)
        self._stats = stats

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._stats.notes:
            self._stats.notes.append(record.getMessage())


@contextmanager
def collecting(stats: JobStats) -> Iterator[None]:
    """Send figures to `stats`, and keep the toolkit's warnings as its notes."""
    handler, logger = _NoteHandler(stats), logging.getLogger("umtkit")
    token = _current.set(stats)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        _current.reset(token)


@contextmanager
def without_notes() -> Iterator[None]:
    """Hide the warnings of an auxiliary model. A reader would think that they are about the training text."""
    logger = logging.getLogger("umtkit")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
