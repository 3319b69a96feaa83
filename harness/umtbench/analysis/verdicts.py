"""A system's verdict on the four questions of Marchisio et al. (2020, section 4), and on stability."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.common.units import counted
from umtbench.language.writing_systems import have_different_scripts
from umtbench.results.rows import COLLAPSED_BLI, is_below_floor
from umtbench.suite.protocol import CellOutline

# The runs that the paper calls failures have at most 3.9 BLEU, and the others at least 13.8.
CLEAR_GAIN = 5.0
# The paper's two unstable cells span 17 and 25 points of BLI. The others into English span under 3.
WIDE_SPAN = 5.0

CLEARING = (
    f"A cell is cleared if its mean BLEU is at least {CLEAR_GAIN:g} above the floor, which is the BLEU of "
    "copying the source, and no run failed or ended below the floor."
)
RULE = (
    f"{CLEARING} A system works if it clears all of a question's cells, works partly if it clears some, and "
    "breaks if it clears none."
)

Answer = Literal["yes", "partly", "no", "failed", "open", "untested"]


@dataclass(frozen=True)
class VerdictQuestion:
    key: str
    title: str
    rule: str


@dataclass(frozen=True)
class QuestionVerdict:
    question: VerdictQuestion
    cells: list[str]
    answer: Answer
    word: str
    reason: str


def same_domain(cell: CellOutline) -> bool:
    return cell.condition != "different-domain" and not cell.low_resource


def unaligned(cell: CellOutline) -> bool:
    return cell.condition in ("disjoint", "monolingual")


def scripts_differ(cell: CellOutline) -> bool:
    return have_different_scripts(cell.languages)


def _languages(cells: Sequence[CellOutline]) -> list[CellOutline]:
    chosen = [cell for cell in cells if scripts_differ(cell) and same_domain(cell)]
    main = {(cell.pair, cell.corpus) for cell in chosen if cell.condition == "parallel"}
    return [cell for cell in chosen if (cell.pair, cell.corpus) in main] or chosen


def _datasets(cells: Sequence[CellOutline]) -> list[CellOutline]:
    chosen = [cell for cell in cells if unaligned(cell) and not cell.low_resource]
    return chosen if len({cell.corpus for cell in chosen}) > 1 else []


_CELLS: dict[VerdictQuestion, Callable[[Sequence[CellOutline]], list[CellOutline]]] = {
    VerdictQuestion(
        "languages",
        "Dissimilar languages",
        "Cells whose two scripts differ, other than the low-resource and different-domain ones. Where some "
        "are of a corpus that the pair has a parallel cell for, only those count, "
        "since the rest vary the dataset too.",
    ): _languages,
    VerdictQuestion(
        "domains", "Dissimilar domains", "The different-domain cells, other than the low-resource ones."
    ): lambda cells: [c for c in cells if c.condition == "different-domain" and not c.low_resource],
    VerdictQuestion(
        "datasets",
        "Diverse datasets",
        "The disjoint and monolingual cells, other than the low-resource ones, "
        "if they span two corpora or more.",
    ): _datasets,
    VerdictQuestion(
        "low-resource", "Low-resource pairs", "The cells that the suite marks as low_resource."
    ): lambda cells: [cell for cell in cells if cell.low_resource],
}
STABILITY = VerdictQuestion(
    "stability",
    "Stability",
    f"A cell with two seeds or more is unstable if their BLEU spans {WIDE_SPAN:g} points, if only some of "
    f"them fail, or if their BLI spans {WIDE_SPAN:g} points and the lowest is under {COLLAPSED_BLI:g}%. "
    "One such cell makes a system unstable. A system that always collapses is stable.",
)
QUESTIONS = (*_CELLS, STABILITY)


def cleared(cell: CellRuns) -> bool:
    if cell.bleu is None or cell.failed or is_below_floor(min(cell.bleus), cell.floor):
        return False
    return gain(cell.bleu, cell.floor) >= CLEAR_GAIN


def gain(bleu: float, over: float) -> float:
    """The difference of two scores as tables round them, so that the reader's own subtraction agrees."""
    return round(round(bleu, 1) - round(over, 1), 1)


def unstable(cell: CellRuns) -> bool | None:
    """None if there are not two seeds to compare."""
    bleus, blis = cell.bleus, cell.blis
    # Like with like: a full run may fail at a stage that the reruns never reach.
    failing = {result.job.until for result in cell.results if result.failed}
    if any(result.status == "ok" and result.job.until in failing for result in cell.results):
        return True
    if len(bleus) < 2 and len(blis) < 2:
        return None
    return _span(bleus) >= WIDE_SPAN or (_span(blis) >= WIDE_SPAN and min(blis) < COLLAPSED_BLI)


def _span(values: Sequence[float]) -> float:
    return max(values, default=0) - min(values, default=0)


def verdicts(runs: SystemRuns, cells: Sequence[CellOutline]) -> list[QuestionVerdict]:
    """In the order of QUESTIONS. `cells` are all of the suite's that such a system runs."""
    found = []
    for question, choose in _CELLS.items():
        names = [cell.id for cell in choose(cells)]
        found.append(QuestionVerdict(question, names, *_answer(runs, names)))
    judged = {name: shaky for name, cell in runs.cells.items() if (shaky := unstable(cell)) is not None}
    return [*found, QuestionVerdict(STABILITY, list(judged), *_stability(runs, judged))]


def _answer(runs: SystemRuns, names: Sequence[str]) -> tuple[Answer, str, str]:
    if not names:
        reason = "no such cell is supervised" if runs.supervised else "the suite lacks the cells"
        return "untested", "Not tested", reason
    begun = [runs.cells[name] for name in names if name in runs.cells]
    ended = [cell for cell in begun if cell.full and all(result.outcome for result in cell.full)]
    passed, failed = sum(map(cleared, ended)), sum(cell.failed for cell in ended)
    if not ended:
        return "open", "Not finished" if begun else "Not run", f"{counted(len(names), 'cell')} to run"
    reason = f"clears {passed} of {counted(len(ended), 'cell')}" + f"; jobs failed in {failed}" * bool(failed)
    if len(ended) < len(names):
        return "open", "Incomplete", f"{reason}; {len(names) - len(ended)} more to run"
    if failed == len(ended):
        return "failed", "Failed", reason
    if passed == len(ended):
        return "yes", "Works", reason
    return ("partly", "Partly", reason) if passed else ("no", "Breaks", reason)


def _stability(runs: SystemRuns, judged: Mapping[str, bool]) -> tuple[Answer, str, str]:
    if not judged:
        return "untested", "Not tested", "no cell has two scored seeds"
    if shaky := sum(judged.values()):
        return "no", "Unstable", f"in {shaky} of {counted(len(judged), 'cell')}"
    reason = f"in {counted(len(judged), 'cell')}"
    if all(len(runs.cells[name].bleus) < 2 for name in judged):
        reason += ", by BLI alone"
    if any(result.status == "pending" for result in runs.results):
        return "open", "Incomplete", f"stable so far {reason}"
    return "yes", "Stable", reason
