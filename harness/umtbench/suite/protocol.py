"""The five-step protocol of Marchisio et al. (2020, section 5), and the steps that a suite does not meet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel

from umtbench.common import digest
from umtbench.language.writing_systems import have_different_scripts
from umtbench.scoring.metrics import Scoring
from umtbench.suite.model import Cell, Condition, Suite
from umtbench.system.manifest import Supervision


def runs_cell(supervision: Supervision, condition: Condition) -> bool:
    """True if a system with this supervision is run on cells with this data condition."""
    return condition == "test-only" or (condition == "supervised") == (supervision == "bitext")


class CellOutline(BaseModel, frozen=True):
    """The facts about a cell that reports need. There are no paths, so it can be stored with results."""

    id: str
    languages: tuple[str, str]
    condition: Condition
    corpus: str
    target_corpus: str | None
    domains: tuple[str, ...]
    bitext: bool
    low_resource: bool
    cut: str = ""
    """A hash of the keys that choose the cell's training lines."""
    scoring: Scoring | None = None
    """None in a results folder that did not store it."""

    @classmethod
    def of(cls, cell: Cell, suite: Suite) -> Self:
        names = [name for name in (cell.corpus, cell.target_corpus) if name]
        return cls(
            id=cell.id,
            languages=cell.pair,
            condition=cell.condition,
            corpus=cell.corpus,
            target_corpus=cell.target_corpus,
            domains=tuple(suite.corpora[name].domain or name for name in names),
            bitext=bool(cell.corpus) and suite.corpora[cell.corpus].aligns(cell.pair),
            low_resource=cell.low_resource,
            cut=digest.of_values(cell.part, cell.max_lines, cell.max_tokens, cell.extra_target),
            scoring=suite.scoring(cell),
        )

    @property
    def pair(self) -> str:
        return "-".join(self.languages)


@dataclass(frozen=True)
class ProtocolStep:
    title: str
    lacks: list[str]
    """The reasons why the step is not met. Empty if it is met."""


def check_protocol(cells: Sequence[CellOutline], covered: Collection[str]) -> list[ProtocolStep]:
    """Check a suite's cells against the protocol. `covered` holds the ids of the cells that were run."""
    cells = [cell for cell in cells if cell.condition not in ("supervised", "test-only")]
    not_run = _too_few(sum(cell.id in covered for cell in cells), len(cells), "unsupervised cells run")
    # A pair and its reverse are one language pair.
    low_resource = {frozenset(cell.languages) for cell in cells if cell.low_resource}
    return [
        ProtocolStep("Two language pairs, one with different scripts", _lacking_pairs(cells)),
        ProtocolStep("Three datasets of different domains, one parallel", _lacking_datasets(cells)),
        ProtocolStep(
            "Parallel, non-parallel and different-domain text for each pair", _lacking_conditions(cells)
        ),
        ProtocolStep(
            "Two true low-resource pairs", _too_few(len(low_resource), 2, "pairs marked as low_resource")
        ),
        ProtocolStep("Judged on all scenarios", not_run if cells else ["no unsupervised cell"]),
    ]


def _too_few(count: int, wanted: int, things: str) -> list[str]:
    amount = f"only {count}" if count else "0"
    return [f"{amount} of {wanted} {things}"] if count < wanted else []


def _lacking_pairs(cells: Sequence[CellOutline]) -> list[str]:
    pairs = {frozenset(cell.languages) for cell in cells}
    lacks = _too_few(len(pairs), 2, "language pairs")
    if not any(map(have_different_scripts, pairs)):
        lacks.append("no pair with different scripts")
    return lacks


def _lacking_datasets(cells: Sequence[CellOutline]) -> list[str]:
    lacks = _too_few(len({domain for cell in cells for domain in cell.domains}), 3, "domains")
    return lacks if any(cell.bitext for cell in cells) else [*lacks, "no parallel corpus"]


def _lacking_conditions(cells: Sequence[CellOutline]) -> list[str]:
    # Low-resource pairs belong to step 4: the paper runs them under one condition only.
    pairs = list(dict.fromkeys(cell.pair for cell in cells if not cell.low_resource))
    lacks = []
    for pair in pairs:
        of_pair = [cell for cell in cells if cell.pair == pair]
        has = {
            "parallel": any(cell.condition == "parallel" for cell in of_pair),
            "disjoint or monolingual": any(cell.condition in ("disjoint", "monolingual") for cell in of_pair),
            "different-domain": any(len(set(cell.domains)) == 2 for cell in of_pair),
        }
        lacks += [f"{pair} has no {condition} cell" for condition, present in has.items() if not present]
    return lacks if pairs else ["no pair besides the low-resource ones"]
