"""What is compared, whether it came from files or from a results folder."""

from dataclasses import dataclass, field

from umtbench.error_analysis.analyser import Analyser, Outputs
from umtbench.error_analysis.lexicons import CellLexicons
from umtbench.scoring.metrics import Metric


@dataclass(frozen=True, eq=False)
class ComparedCell:
    """Every system's outputs on one test."""

    name: str
    languages: tuple[str | None, str | None]
    analyser: Analyser
    systems: list[Outputs]
    signature: str
    """BLEU's. Cells are averaged only if they share it."""


@dataclass
class Inputs:
    subject: str
    metrics: list[Metric]
    """The headline metric is first."""
    origins: dict[str, str]
    """Where each system's outputs are from, by its name."""
    is_stored: bool
    cells: list[ComparedCell] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """For each cell that cannot be compared, the state of each system there, such as `failed`."""
    signatures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What a reader must know to trust the figures."""
    warnings: list[str] = field(default_factory=list)
    lexicons: list[CellLexicons] = field(default_factory=list)
