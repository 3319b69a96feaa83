"""The gate's result, which `format=json` prints."""

from typing import Literal

from pydantic import BaseModel, computed_field

from umtbench.common.records import FORMAT

CellOutcome = Literal[
    "ok",
    "unclear",
    "large-unclear",
    "loss",
    "collapse",
    "failed",
    "pending",
    "missing",
    "new",
    "fixed",
    "still-failing",
]
REGRESSIONS = ("loss", "collapse", "failed", "pending", "missing")
UNDECIDED = ("unclear", "large-unclear")


class GateMetric(BaseModel, frozen=True):
    name: str
    title: str
    higher_is_better: bool
    decimals: int


class SeedScore(BaseModel, frozen=True):
    seed: int
    bleu: float
    below_floor: bool
    score: float
    """Of the metric that is tested."""


class CellVerdict(BaseModel, frozen=True):
    """One system on one cell. The figures are None unless both sides have a score."""

    system: str
    cell: str
    test: str
    outcome: CellOutcome
    regression: bool
    reason: str
    baseline: list[SeedScore]
    candidate: list[SeedScore]
    floor_bleu: float
    bleu_signature: str
    signature: str
    """Of the metric that is tested."""
    change: float | None = None
    """The candidate's mean score minus the baseline's."""
    low: float | None = None
    high: float | None = None
    """The 95% interval of the change, for this cell alone."""
    p_value: float | None = None
    """The one-sided p-value of a loss, corrected for cells and looks. Seeds at the floor are left out."""
    same_for_any_seed: list[str] = []
    """The sides, of `baseline` and `candidate`, whose one run stands for all their seeds."""

    @property
    def passed(self) -> bool:
        return not self.regression and self.outcome != "large-unclear"


class Verdict(BaseModel, frozen=True):
    format: int = FORMAT
    suite: str
    tier: str
    split: str
    baseline_systems: list[str]
    candidate_systems: list[str]
    metric: GateMetric
    margin: float
    max_seeds: int | None = None
    cells: list[CellVerdict]
    notes: list[str]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return all(cell.passed for cell in self.cells)

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 1 if any(cell.regression for cell in self.cells) else 3
