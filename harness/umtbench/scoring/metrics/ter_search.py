"""TER's search for shifts. It gives sacreBLEU's count of edits, but is faster and can be stopped.

Each word is written as one character, so that rapidfuzz compares sentences as strings.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import floor
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein, Prefix
from sacrebleu.metrics import lib_ter


class OutOfSteps(Exception):
    pass


class Budget:
    """A step is one cell of an edit distance's table. Other work is charged in proportion."""

    def __init__(self, steps: int) -> None:
        self._left = steps

    def check(self, steps: int) -> None:
        if steps > self._left:
            raise OutOfSteps

    def spend(self, steps: int) -> None:
        self.check(steps)
        self._left -= steps


def count_edits(output: list[str], reference: list[str], budget: Budget) -> int:
    if not reference:
        return len(output)
    characters = {word: chr(number) for number, word in enumerate(dict.fromkeys(reference + output))}
    words, wanted = ("".join(map(characters.__getitem__, line)) for line in (output, reference))
    search = _Search(wanted, budget)
    current, shifts, tries_left = search.align(words), 0, lib_ter._MAX_SHIFT_CANDIDATES
    while True:
        candidates = list(islice(search.candidates(current), tries_left))
        tries_left -= len(candidates)
        if not tries_left or not (better := search.best_shift(current, set(candidates))):
            return shifts + current.distance
        current, shifts = better, shifts + 1


def min_steps(output: list[str], reference: list[str]) -> int:
    words, wanted = len(output), len(reference)
    return _steps_for_rows(words, wanted) + _steps_for_pairs(words, wanted) if reference else 0


class _Aligned(NamedTuple):
    words: str
    distance: int
    trace: str
    """The edits that turn the words into the reference, in sacreBLEU's letters."""


class _Shift(NamedTuple):
    start: int
    length: int
    target: int

    def apply(self, words: str) -> str:
        """As in Tercom, a target inside the phrase, or at its end, is counted without the phrase."""
        end = self.start + self.length
        rest = words[: self.start] + words[end:]
        place = self.target - self.length if self.target > end else self.target
        return rest[:place] + words[self.start : end] + rest[place:]


class _Search:
    def __init__(self, reference: str, budget: Budget) -> None:
        self._reference, self._budget = reference, budget
        self._last_aligned = ""
        self._within_beam = lib_ter.BeamEditDistance(list(reference))
        self._places = defaultdict[str, list[int]](list)
        for place, word in enumerate(reference):
            self._places[word].append(place)

    def align(self, words: str) -> _Aligned:
        """Align as sacreBLEU does, which looks only in a beam around the diagonal."""
        new_rows, wanted = len(words) - Prefix.similarity(words, self._last_aligned), len(self._reference)
        self._budget.spend(_steps_for_rows(new_rows, wanted) + len(words) + wanted)
        self._last_aligned = words
        return _align_without_beam(words, self._reference) or _Aligned(words, *self._within_beam(list(words)))

    def candidates(self, current: _Aligned) -> Iterator[_Shift]:
        """The shifts that Tercom tries, with repeats. Each moves a phrase to its place in the reference."""
        words, reference = current.words, self._reference
        equal_words = sum(len(self._places[word]) for word in words)
        self._budget.spend(_steps_for_pairs(len(words), len(reference)) + 5 * equal_words)
        aligned_to, missing, wrong = lib_ter.trace_to_alignment(current.trace.translate(lib_ter._FLIP_OPS))
        after = [0, *(aligned_to[place] + 1 for place in range(len(reference)))]
        for start, word in enumerate(words):
            for place in self._places[word]:
                if abs(place - start) > lib_ter._MAX_SHIFT_DIST:
                    continue
                shared = Prefix.similarity(words[start : start + lib_ter._MAX_SHIFT_SIZE], reference[place:])
                for length in range(1, shared + 1):
                    mends = any(wrong[start : start + length]) and any(missing[place : place + length])
                    if mends and not start <= aligned_to[place] < start + length:
                        for target in dict.fromkeys(after[place : place + length + 1]):
                            yield _Shift(start, length, target)

    def best_shift(self, current: _Aligned, shifts: set[_Shift]) -> _Aligned | None:
        """Apply the shift that saves most edits, if any saves one. Ties go to long and then to early phrases.

        Levenshtein's distance is never more than the distance within the beam, so it orders the shifts, and
        few need to be aligned.
        """
        self._budget.spend(len(shifts) * (10 + (len(current.words) + len(self._reference)) // 5))
        bounds = []
        for shift in shifts:
            shifted, order = shift.apply(current.words), (-shift.length, shift.start, shift.target)
            bounds.append((Levenshtein.distance(shifted, self._reference), order, shifted))
        best: _Aligned | None = None
        to_beat: tuple[int, tuple[int, ...]] = current.distance, ()
        for bound, order, shifted in sorted(bounds):
            if (bound, order) >= to_beat:
                break
            aligned = self.align(shifted)
            if (aligned.distance, order) < to_beat:
                best, to_beat = aligned, (aligned.distance, order)
        return best


def _align_without_beam(words: str, reference: str) -> _Aligned | None:
    """Levenshtein's alignment with Tercom's order of ties, or None if it leaves the beam.

    If it stays in the beam, it is also the best alignment within the beam.
    """
    row, column = len(words), len(reference)
    distance = left = Levenshtein.distance(words, reference)
    slope, edits = column / max(1, row), []
    while row:
        if not -lib_ter._BEAM_WIDTH <= column - floor(row * slope) < lib_ter._BEAM_WIDTH:
            return None
        before = words[: row - 1]
        if column and words[row - 1] == reference[column - 1]:
            edit = lib_ter._OP_NOP
        elif column and Levenshtein.distance(before, reference[: column - 1]) < left:
            edit = lib_ter._OP_SUB
        elif Levenshtein.distance(before, reference[:column]) < left:
            edit = lib_ter._OP_DEL
        else:
            edit = lib_ter._OP_INS
        edits.append(edit)
        left -= edit != lib_ter._OP_NOP
        row -= edit != lib_ter._OP_INS
        column -= edit != lib_ter._OP_DEL
    return _Aligned(words, distance, lib_ter._OP_INS * column + "".join(reversed(edits)))


def _steps_for_rows(rows: int, reference_length: int) -> int:
    return rows * (5 + min(reference_length, 2 * lib_ter._BEAM_WIDTH))


def _steps_for_pairs(words: int, reference_length: int) -> int:
    return words * reference_length // 4
