"""Whether each finding of Marchisio et al. (2020) holds in a system's results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.verdicts import CLEAR_GAIN, gain, scripts_differ, unaligned, unstable
from umtbench.results.comparable import signature_of

NEAR = 0.85
FAR = 0.25
CORRELATED = 0.5
CELLS_TO_CORRELATE = 5


@dataclass(frozen=True)
class Case:
    """One comparison that bears on a finding."""

    holds: bool
    figures: str


class _Cells:
    """One system's cells that have a score, each with its mean BLEU."""

    def __init__(self, evidence: Evidence, runs: SystemRuns) -> None:
        self.evidence, self.runs = evidence, runs
        self.bleu = {cell: mean for cell in runs.cells.values() if (mean := cell.bleu) is not None}

    def under(self, *conditions: str) -> list[CellRuns]:
        return [cell for cell in self.bleu if cell.job.cell.condition in conditions]

    def beside(self, cell: CellRuns, *conditions: str) -> float | None:
        """The same pair, corpus, test and signature under another condition."""
        return next(
            (self.bleu[other] for other in self.under(*conditions) if _key(other) == _key(cell)), None
        )

    def ceiling(self, cell: CellRuns) -> float | None:
        cells = [other for other in self.evidence.cells if (other.pair, other.corpus) == _key(cell)[:2]]
        found = self.evidence.ceiling(cells, cell.test, cell.signature, self.runs.system.pretraining)
        return found[1].mean(cell.test) if found else None

    def share(self, cell: CellRuns, whole: float | None, holds: Callable[[float], bool]) -> list[Case]:
        """A share of a score that is itself near the floor would say nothing."""
        if whole is None or gain(whole, cell.floor) < CLEAR_GAIN:
            return []
        return [Case(holds(self.bleu[cell] / whole), f"{cell.job.cell.pair} {self.bleu[cell] / whole:.0%}")]


def _key(cell: CellRuns) -> tuple[str, str, str, str]:
    return cell.job.cell.pair, cell.job.cell.corpus, cell.test, cell.signature


FindCases = Callable[[_Cells], Iterator[Case]]
FINDINGS: dict[str, tuple[str, FindCases]] = {}
"""Our rule for each finding, in words and in code. The keys are those of marchisio-2020.yaml."""


def _finding(key: str, rule: str) -> Callable[[FindCases], FindCases]:
    def register(find: FindCases) -> FindCases:
        FINDINGS[key] = rule, find
        return find

    return register


@_finding("parallel", f"It keeps at least {NEAR:.0%} of the ceiling's BLEU.")
def _parallel(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("parallel"):
        yield from cells.share(cell, cells.ceiling(cell), lambda share: share >= NEAR)


@_finding("disjoint", f"It keeps at least {NEAR:.0%} of the parallel BLEU.")
def _disjoint(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("disjoint"):
        yield from cells.share(cell, cells.beside(cell, "parallel"), lambda share: share >= NEAR)


@_finding("domains", f"It keeps under {FAR:.0%} of the same-domain BLEU.")
def _domains(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("different-domain"):
        yield from cells.share(cell, cells.beside(cell, "disjoint", "monolingual"), lambda share: share < FAR)


@_finding("languages", "The loss against supervised, in BLEU, is wider where the scripts differ.")
def _languages(cells: _Cells) -> Iterator[Case]:
    losses = [
        (cell.job.cell, cell.signature, gain(ceiling, cells.bleu[cell]))
        for cell in cells.under("parallel", "disjoint")
        if (ceiling := cells.ceiling(cell)) is not None
    ]
    for far, far_signature, wide in losses:
        for near, signature, narrow in losses:
            alike = (far.condition, far.corpus) == (
                near.condition,
                near.corpus,
            ) and far_signature == signature
            if alike and scripts_differ(far) and not scripts_differ(near):
                yield Case(wide > narrow, f"{far.condition}: {far.pair} {wide:.1f}, {near.pair} {narrow:.1f}")


@_finding("test-domain", "On a test held out of a corpus, that corpus gives the highest BLEU.")
def _test_domain(cells: _Cells) -> Iterator[Case]:
    own = [cell for cell in cells.bleu if unaligned(cell.job.cell)]
    for home in own:
        pair, test, _, _ = _key(home)
        if (reference := home.job.floors.get(test)) is None:
            continue
        scores = {
            cell.job.cell.corpus: mean
            for cell in own
            if cell.job.cell.pair == pair
            and (mean := cell.mean(test)) is not None
            and signature_of(cell.job, test) == reference.bleu_signature
        }
        if test in scores and len(scores) > 1:
            best = max(scores, key=scores.__getitem__)
            yield Case(scores[test] == scores[best], f"{pair} on {test}: {best}")


@_finding("low-resource", f"The gain over the floor is under {CLEAR_GAIN:g}.")
def _low_resource(cells: _Cells) -> Iterator[Case]:
    for cell, bleu in cells.bleu.items():
        if cell.job.cell.low_resource:
            above = gain(bleu, cell.floor)
            yield Case(above < CLEAR_GAIN, f"{cell.job.cell.pair} {above:+.1f} over the floor")


@_finding("stages", "In most same-domain cells, other than the low-resource ones.")
def _stages(cells: _Cells) -> Iterator[Case]:
    changes = []
    for cell in cells.under("parallel", "disjoint", "monolingual"):
        means = [mean for stage in cells.runs.stages if (mean := cell.mean(cell.test, stage)) is not None]
        if len(means) > 1 and not cell.job.cell.low_resource:
            changes.append(means[-1] > means[0])
    if changes:
        yield Case(sum(changes) > len(changes) / 2, f"{sum(changes)} of {len(changes)} improve")


@_finding("seeds", "At least one cell is unstable.")
def _seeds(cells: _Cells) -> Iterator[Case]:
    if judged := [found for cell in cells.runs.cells.values() if (found := unstable(cell)) is not None]:
        pending = any(result.status == "pending" for result in cells.runs.results)
        if any(judged) or not pending:
            yield Case(any(judged), f"{sum(judged)} of {len(judged)} unstable")


@_finding(
    "lexicon",
    f"Over {CELLS_TO_CORRELATE} cells or more, BLI and BLEU have a rank correlation of {CORRELATED:g}.",
)
def _lexicon(cells: _Cells) -> Iterator[Case]:
    for signature in cells.evidence.comparable.signatures:
        paired = [cell for cell in cells.bleu if cell.blis and cell.signature == signature]
        rows = [(pd.Series(cell.blis).mean(), cells.bleu[cell]) for cell in paired]
        table = pd.DataFrame(rows, columns=["bli", "bleu"]).rank()
        if len(table) >= CELLS_TO_CORRELATE and (table.nunique() > 1).all():
            rho = table["bli"].corr(table["bleu"])
            label = cells.evidence.comparable.labels.get(signature)
            where = f" of {label}" if label else ""
            yield Case(rho >= CORRELATED, f"{rho:.2f} over {len(table)} cells{where}")


def cases(evidence: Evidence, runs: SystemRuns) -> list[Sequence[Case]]:
    """For each of FINDINGS."""
    cells = _Cells(evidence, runs)
    return [list(find(cells)) for _, find in FINDINGS.values()]
