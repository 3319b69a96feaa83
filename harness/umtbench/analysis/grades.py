"""Whether a system's result on one cell counts, and its grade. No figure is rounded before a rule."""

from dataclasses import dataclass
from enum import Enum, StrEnum

from umtbench.analysis.gap import Interval
from umtbench.results.rows import COLLAPSED_BLI

# The runs that the paper calls failures have at most 3.9 BLEU, and the others at least 13.8.
MIN_GAIN = 5.0
MAX_UNTRANSLATED = 20.0
NEAR_SHARE, HALFWAY_SHARE = 0.75, 0.5
_MAX_DECIMALS = 6

COUNTING_RULE = (
    f"A cell counts if the lower end of the 95% interval of its gain over the floor is at least {MIN_GAIN:g} "
    f"BLEU, no full run failed or is at the floor, no lexicon collapsed (BLI under {COLLAPSED_BLI:g}%), and "
    f"each output is mostly in the target's script, with at most {MAX_UNTRANSLATED:g}% of its words "
    "untranslated."
)
GRADING_RULE = (
    "A cell that counts is graded by the lower end of the 95% interval of the share of the gap from floor to "
    f"ceiling that it closes: Near supervised from {NEAR_SHARE:.0%}, Halfway to supervised from "
    f"{HALFWAY_SHARE:.0%}, and otherwise Beats copying. Any other cell Fails."
)


class Grade(Enum):
    """In order from the lowest."""

    FAILS = "Fails"
    BEATS_COPYING = "Beats copying"
    HALFWAY = "Halfway to supervised"
    NEAR = "Near supervised"

    @property
    def rank(self) -> int:
        return list(Grade).index(self)


class Fault(StrEnum):
    """A reason why a cell does not count."""

    FAILED_RUN = "a run failed"
    AT_FLOOR = "a run is at the floor"
    SMALL_GAIN = f"gain under {MIN_GAIN:g} BLEU"
    UNSURE_GAIN = f"gain may be under {MIN_GAIN:g} BLEU"
    COLLAPSED = "a lexicon collapsed"
    UNTRANSLATED = f"over {MAX_UNTRANSLATED:g}% untranslated"
    OTHER_SCRIPT = "not in the target's script"


@dataclass(frozen=True)
class CellFigures:
    """All that decides a cell's grade."""

    gain: Interval | None
    """BLEU over the floor. None if no run has a score."""
    share: Interval | None = None
    """Of the gap from floor to ceiling. None if there is no ceiling that is clearly above the floor."""
    untranslated: float | None = None
    """The highest of the full runs."""
    in_target_script: bool = True
    has_failed_run: bool = False
    has_run_at_floor: bool = False
    has_collapsed_lexicon: bool = False

    @property
    def faults(self) -> list[Fault]:
        gain = self.gain
        applies = {
            Fault.FAILED_RUN: self.has_failed_run or gain is None,
            Fault.AT_FLOOR: self.has_run_at_floor,
            Fault.SMALL_GAIN: gain and gain.value < MIN_GAIN and not self.has_run_at_floor,
            Fault.UNSURE_GAIN: gain and gain.low < MIN_GAIN <= gain.value,
            Fault.COLLAPSED: self.has_collapsed_lexicon,
            Fault.UNTRANSLATED: (self.untranslated or 0) > MAX_UNTRANSLATED,
            Fault.OTHER_SCRIPT: not self.in_target_script,
        }
        return [fault for fault in Fault if applies[fault]]

    @property
    def counts(self) -> bool:
        return not self.faults

    @property
    def grade(self) -> Grade:
        if not self.counts:
            return Grade.FAILS
        if self.share is None or self.share.low < HALFWAY_SHARE:
            return Grade.BEATS_COPYING
        return Grade.NEAR if self.share.low >= NEAR_SHARE else Grade.HALFWAY


def show_beside(value: float, *limits: float, decimals: int = 1, sign: str = "") -> str:
    """Show enough decimals that a figure near a rule's limit does not look equal to it: 4.96, and not 5.0."""
    while round(value, decimals) in limits and round(value, _MAX_DECIMALS) not in limits:
        decimals += 1
    return f"{value:{sign}z.{decimals}f}".replace("-", "−")


def show_gain(gain: Interval, limit: float = MIN_GAIN) -> str:
    value, low, high = (show_beside(number, limit, sign="+") for number in gain)
    return f"{value} [{low}, {high}]"


def show_share(share: Interval, *limits: float) -> str:
    percents = [round(100 * limit) for limit in limits or (HALFWAY_SHARE, NEAR_SHARE)]
    value, low, high = (show_beside(100 * number, *percents, decimals=0) for number in share)
    return f"{value}% [{low}, {high}]"
