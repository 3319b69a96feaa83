"""The share of the gap from floor to ceiling that an entry closes, averaged so that no corpus dominates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from umtbench.analysis.gap import difference
from umtbench.analysis.questions import QUESTIONS, ceiling_cells
from umtbench.leaderboard.checked import CheckedCell, CheckedSubmission
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ROUNDING, ResampledScores, mean_over_cells


@dataclass(frozen=True)
class Ceilings:
    """The supervised scores against which all the entries of one track are measured."""

    system: str
    by_cell: Mapping[str, ResampledScores]
    questions: Mapping[str, list[str]]
    """By title: the question's cells that have a ceiling."""

    @classmethod
    def choose(cls, track: Sequence[CheckedSubmission], board: Sequence[CheckedSubmission]) -> Self | None:
        """Only the keeper's entries can be the ceiling, since it moves every other entry's score."""
        first = track[0]
        if first.submission.system.supervision == "bitext":
            return None
        candidates = [
            entry
            for entry in board
            if entry.by_keeper and entry.is_complete and entry.suite is first.suite
            if entry.submission.system.track == "supervised"
        ]
        if not candidates:
            return None
        supervised = max(candidates, key=lambda entry: (entry.is_baseline, entry.overall(BLEU).mean))
        by_cell = _ceiling_scores(supervised, {name: cell for e in track for name, cell in e.cells.items()})
        questions = {
            question.title: names
            for question in QUESTIONS
            if (names := [cell.id for cell in question.cells(first.suite.cells) if cell.id in by_cell])
        }
        return cls(supervised.submission.system.title, by_cell, questions) if questions else None

    def share(self, name: str, cell: CheckedCell) -> ResampledScores:
        """In percent. The noise of the floor and of the ceiling enters by the delta method."""
        runs, floor, ceiling = cell.without_floor_noise(BLEU), cell.floor_bleu, self.by_cell[name]
        gap = ceiling.mean - floor.mean
        gap_shifts = ceiling.shifts.mean(axis=0) - floor.shifts
        shifts = runs.shifts - floor.shifts - (runs.mean - floor.mean) / gap * gap_shifts
        return replace(runs, scores=100 * (runs.scores - floor.mean) / gap, shifts=100 * shifts / gap)

    def by_question(self, entry: CheckedSubmission) -> dict[str, ResampledScores]:
        return {
            title: mean_over_cells([self.share(name, entry.cells[name]) for name in names])
            for title, names in self.questions.items()
        }

    def mean_share(self, entry: CheckedSubmission) -> ResampledScores:
        return mean_over_cells(list(self.by_question(entry).values()))


def _ceiling_scores(
    supervised: CheckedSubmission, cells: Mapping[str, CheckedCell]
) -> dict[str, ResampledScores]:
    """A ceiling has the cell's test and signature, no failed job, and is clearly above the floor."""
    found, outlines = {}, supervised.suite.cells
    for outline in outlines:
        if cell := cells.get(outline.id):
            options = (supervised.cells[one.id] for one in ceiling_cells(outlines, outline, cell.test))
            usable = [c for c in options if (c.test, c.floor) == (cell.test, cell.floor) and not c.failures]
            if usable and difference(usable[0].bleu, cell.floor_bleu).low > ROUNDING:
                found[outline.id] = usable[0].bleu
    return found
