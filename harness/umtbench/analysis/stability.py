"""Whether a system's result on a cell depends on the seed, or is bad with any seed."""

from collections.abc import Sequence
from enum import StrEnum

from umtbench.analysis.runs import CellRuns
from umtbench.results.rows import COLLAPSED_BLI, JobResult

# In the paper's two unstable cells, BLI has a range of 17 and 25 points. In the others into English, under 3.
UNSTABLE_RANGE = 5.0

STABILITY_RULE = (
    f"A cell is unstable if its seeds differ by {UNSTABLE_RANGE:g} BLEU or more, if some seeds fail and "
    f"others do not, or if its seeds differ by {UNSTABLE_RANGE:g} points of BLI or more and the lowest BLI "
    f"is under {COLLAPSED_BLI:g}%. A system is Stable only if no cell is unstable, no lexicon collapsed, and "
    "no run is at the floor. The failures of a system that uses the network are left out."
)


class Stability(StrEnum):
    """A cell has the first of these that applies."""

    UNSTABLE = "unstable"
    ALWAYS_COLLAPSED = "collapsed with every seed"
    COLLAPSED = "collapsed with some seeds"
    AT_FLOOR = "at the floor"
    STABLE = "stable"


def stability_of(cell: CellRuns) -> Stability | None:
    """Return None if the cell does not have two seeds to compare."""
    bleus, blis, collapsed = cell.bleus, cell.blis, cell.collapsed_lexicons
    if cell.is_fixed and not cell.job.system.takes_seed:
        return None
    # Compare only jobs that stop at the same stage: a full run may fail where a lexicon rerun never goes.
    failed_until = {result.job.until for result in cell.results if _may_be_the_seed(result)}
    if any(result.status == "ok" and result.job.until in failed_until for result in cell.results):
        return Stability.UNSTABLE
    if len(bleus) < 2 and len(blis) < 2:
        return None
    if _range(bleus) >= UNSTABLE_RANGE or (collapsed and _range(blis) >= UNSTABLE_RANGE):
        return Stability.UNSTABLE
    if collapsed:
        return Stability.ALWAYS_COLLAPSED if collapsed == len(blis) else Stability.COLLAPSED
    return Stability.AT_FLOOR if cell.runs_at_floor else Stability.STABLE


def _may_be_the_seed(result: JobResult) -> bool:
    """True if the job failed, and its seed may be the cause. A server can fail at any time."""
    system = result.job.system
    return result.failed and system.takes_seed and not system.network


def _range(values: Sequence[float]) -> float:
    return max(values, default=0) - min(values, default=0)
