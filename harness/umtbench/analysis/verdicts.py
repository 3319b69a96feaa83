"""A system's verdict on the four questions of Marchisio et al. (2020, section 4), and on stability."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.common.units import counted
from umtbench.language.writing_systems import have_different_scripts
from umtbench.results.rows import COLLAPSED_BLI, is_below_floor
from umtbench.suite.protocol import CellOutline

# The runs that the paper calls failures have at most 3.9 BLEU, and the others at least 13.8.
CLEARING_GAIN = 5.0
# In the paper's two unstable cells, BLI has a range of 17 and 25 points. In the others into English, under 3.
UNSTABLE_RANGE = 5.0

CLEARING_RULE = (
    f"The floor is the BLEU of copying the source. A system clears a cell if its mean BLEU is at least "
    f"{CLEARING_GAIN:g} above the floor, and no full run failed or collapsed (scored at or below the floor)."
)
VERDICT_RULE = (
    f"{CLEARING_RULE} The verdict is Works if the system clears all of a question's cells, Partly if it "
    "clears some, and Breaks if it clears none."
)

VerdictKind = Literal["yes", "partly", "no", "failed", "open", "untested"]


@dataclass(frozen=True)
class VerdictQuestion:
    key: str
    title: str
    rule: str


@dataclass(frozen=True)
class QuestionVerdict:
    question: VerdictQuestion
    cells: list[str]
    kind: VerdictKind
    word: str
    reason: str


def is_non_parallel(cell: CellOutline) -> bool:
    """True if the cell's two sides are of one corpus, but are not translations of each other."""
    return cell.condition in ("disjoint", "monolingual")


def _language_cells(cells: Sequence[CellOutline]) -> list[CellOutline]:
    same_domain = [cell for cell in cells if cell.condition != "different-domain" and not cell.low_resource]
    chosen = [cell for cell in same_domain if have_different_scripts(cell.languages)]
    with_parallel = {(cell.pair, cell.corpus) for cell in chosen if cell.condition == "parallel"}
    return [cell for cell in chosen if (cell.pair, cell.corpus) in with_parallel] or chosen


def _dataset_cells(cells: Sequence[CellOutline]) -> list[CellOutline]:
    chosen = [cell for cell in cells if is_non_parallel(cell) and not cell.low_resource]
    return chosen if len({cell.corpus for cell in chosen}) > 1 else []


_CELLS_OF_QUESTION: dict[VerdictQuestion, Callable[[Sequence[CellOutline]], list[CellOutline]]] = {
    VerdictQuestion(
        "languages",
        "Dissimilar languages",
        "The cells whose two languages have different scripts, except different-domain and low-resource "
        "cells. If some of these use a corpus on which the pair has a parallel cell, only those count, "
        "because the others change the dataset as well as the language.",
    ): _language_cells,
    VerdictQuestion(
        "domains", "Dissimilar domains", "The different-domain cells, except low-resource cells."
    ): lambda cells: [c for c in cells if c.condition == "different-domain" and not c.low_resource],
    VerdictQuestion(
        "datasets",
        "Diverse datasets",
        "The disjoint and monolingual cells, except low-resource cells, if they use at least two corpora.",
    ): _dataset_cells,
    VerdictQuestion(
        "low-resource", "Low-resource pairs", "The cells that the suite marks as low_resource."
    ): lambda cells: [cell for cell in cells if cell.low_resource],
}
STABILITY = VerdictQuestion(
    "stability",
    "Stability",
    f"A cell is unstable if its seeds differ by {UNSTABLE_RANGE:g} BLEU or more, if some seeds fail and "
    f"others do not, or if its seeds differ by {UNSTABLE_RANGE:g} points of BLI or more and the lowest BLI "
    f"is under {COLLAPSED_BLI:g}%. BLI is the accuracy of the induced lexicon. One unstable cell makes the "
    "system unstable. A system that collapses with every seed is stable.",
)
QUESTIONS = (*_CELLS_OF_QUESTION, STABILITY)


def is_cleared(cell: CellRuns) -> bool:
    if cell.mean_bleu is None or cell.has_failed_run or is_below_floor(min(cell.bleus), cell.floor):
        return False
    return gain(cell.mean_bleu, cell.floor) >= CLEARING_GAIN


def gain(bleu: float, over: float) -> float:
    """Subtract two scores after rounding them as the tables do, so that a reader gets the same result."""
    return round(round(bleu, 1) - round(over, 1), 1)


def is_unstable(cell: CellRuns) -> bool | None:
    """Return None if the cell does not have two seeds to compare."""
    bleus, blis = cell.bleus, cell.blis
    # Compare only jobs that stop at the same stage: a full run may fail where a lexicon rerun never goes.
    failed_until = {result.job.until for result in cell.results if result.failed}
    if any(result.status == "ok" and result.job.until in failed_until for result in cell.results):
        return True
    if len(bleus) < 2 and len(blis) < 2:
        return None
    return _range(bleus) >= UNSTABLE_RANGE or (_range(blis) >= UNSTABLE_RANGE and min(blis) < COLLAPSED_BLI)


def _range(values: Sequence[float]) -> float:
    return max(values, default=0) - min(values, default=0)


def judge_system(runs: SystemRuns, cells: Sequence[CellOutline]) -> list[QuestionVerdict]:
    """Return a verdict for each of QUESTIONS. `cells` are all the suite's cells for this kind of system."""
    answers = []
    for question, choose_cells in _CELLS_OF_QUESTION.items():
        names = [cell.id for cell in choose_cells(cells)]
        answers.append(QuestionVerdict(question, names, *_judge_cells(runs, names)))
    names = [name for name, cell in runs.cells.items() if is_unstable(cell) is not None]
    return [*answers, QuestionVerdict(STABILITY, names, *_judge_stability(runs, names))]


def _judge_cells(runs: SystemRuns, names: Sequence[str]) -> tuple[VerdictKind, str, str]:
    if not names:
        missing = "supervised cells" if runs.supervised else "cells"
        return "untested", "Not tested", f"the suite has no such {missing}"
    started = [runs.cells[name] for name in names if name in runs.cells]
    ended = [cell for cell in started if cell.full_runs and all(result.outcome for result in cell.full_runs)]
    cleared, failed = sum(map(is_cleared, ended)), sum(cell.has_failed_run for cell in ended)
    if not ended:
        return "open", "Not finished" if started else "Not run", f"{counted(len(names), 'cell')} to run"
    reason = f"clears {cleared} of {counted(len(ended), 'cell')}"
    if failed:
        reason += f"; jobs failed in {failed}"
    if len(ended) < len(names):
        return "open", "Incomplete", f"{reason}; {len(names) - len(ended)} more to run"
    if failed == len(ended):
        return "failed", "Failed", reason
    if cleared == len(ended):
        return "yes", "Works", reason
    return ("partly", "Partly", reason) if cleared else ("no", "Breaks", reason)


def _judge_stability(runs: SystemRuns, names: Sequence[str]) -> tuple[VerdictKind, str, str]:
    if not names:
        return "untested", "Not tested", "no cell has two scored seeds"
    if unstable := [name for name in names if is_unstable(runs.cells[name])]:
        return "no", "Unstable", f"in {len(unstable)} of {counted(len(names), 'cell')}"
    reason = f"in {counted(len(names), 'cell')}"
    if all(len(runs.cells[name].bleus) < 2 for name in names):
        reason += ", by BLI alone"
    if runs.has_pending_job:
        return "open", "Incomplete", f"stable so far {reason}"
    return "yes", "Stable", reason
