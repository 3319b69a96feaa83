"""Checks by the lengths of their lines that the sides of a parallel text belong together."""

from collections.abc import Iterable, Iterator, Sequence

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.prepare.database import batches
from umtbench.sources.interface import TextRow
from umtbench.stats.shifts import Shift, are_unrelated, find_shifts

MAX_SHIFTED_SHARE = 0.05
"""A published corpus may have a few badly aligned passages, which get only a warning."""


class AlignmentCheck:
    """Compares the first side with each other side, as the rows are read."""

    def __init__(self, title: str, sides: Sequence[str]) -> None:
        self._title, self._sides = title, sides
        self._lines = self._shifted_lines = self._unrelated_lines = 0
        self._first: tuple[str, Shift] | None = None

    def passing(self, rows: Iterable[tuple[int, TextRow]]) -> Iterator[tuple[int, TextRow]]:
        for batch in batches(rows):
            self.add([row for _, row in batch])
            yield from batch

    def add(self, rows: Sequence[TextRow]) -> None:
        first, *others = ([len(line.strip()) for line in side] for side in zip(*rows, strict=True))
        shifted = 0
        for name, lengths in zip(self._sides[1:], others, strict=True):
            shifts = find_shifts(first, lengths)
            shifted = max(shifted, sum(shift.stop - shift.start for shift in shifts))
            if shifts and not self._first:
                self._first = name, shifts[0]._replace(start=self._lines + shifts[0].start)
        self._unrelated_lines += len(rows) * any(are_unrelated(first, lengths) for lengths in others)
        self._shifted_lines += shifted
        self._lines += len(rows)

    def warnings(self, *, max_share: float) -> list[str]:
        """Raise InputError if more than `max_share` of the lines are shifted."""
        if self._first:
            other, shift = self._first
            message = (
                f"{self._title} is shifted: by their lengths, about {self._shifted_lines:,} of "
                f"{self._lines:,} lines are not beside their translations. From somewhere in {shift.onset}, "
                f"the translation of {self._sides[0]} is {counted(abs(shift.offset), 'line')} "
                f"{'later' if shift.offset > 0 else 'earlier'} in {other}"
            )
            if self._shifted_lines > max_share * self._lines:
                raise InputError(
                    f"{message}. Look there for a heading, a stray line or a missing one; "
                    "`shifted: keep` uses the text as it is"
                )
            return [message]
        if 2 * self._unrelated_lines > self._lines:
            return [
                f"the sides of {self._title} do not look aligned, as the lengths of their lines are "
                "unrelated; check that they are the same text, in the same order"
            ]
        return []
