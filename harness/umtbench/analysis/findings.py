"""The rules that decide whether each finding of Marchisio et al. (2020) holds in a system's results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import pandas as pd

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.analysis.verdicts import CLEARING_GAIN, gain, is_non_parallel, is_unstable
from umtbench.language.writing_systems import have_different_scripts
from umtbench.results.comparable import signature_of

HIGH_SHARE, LOW_SHARE = 0.85, 0.25
MIN_CORRELATION, MIN_CELLS = 0.5, 5


@dataclass(frozen=True)
class FindingCheck:
    """One comparison that tests a finding. `figures` is the text that shows the numbers compared."""

    holds: bool
    figures: str


class ScoredCells:
    """One system's cells that have a score, each with its mean BLEU."""

    def __init__(self, analysis: SuiteAnalysis, runs: SystemRuns) -> None:
        self.analysis, self.runs = analysis, runs
        self.bleu = {cell: mean for cell in runs.cells.values() if (mean := cell.mean_bleu) is not None}

    def with_condition(self, *conditions: str) -> list[CellRuns]:
        return [cell for cell in self.bleu if cell.job.cell.condition in conditions]

    def matching_bleu(self, cell: CellRuns, *conditions: str) -> float | None:
        """The BLEU of the cell with the same pair, corpus, test and signature under another condition."""
        matches = [other for other in self.with_condition(*conditions) if _key(other) == _key(cell)]
        return self.bleu[matches[0]] if matches else None

    def ceiling_bleu(self, cell: CellRuns) -> float | None:
        cells = [other for other in self.analysis.cells if (other.pair, other.corpus) == _key(cell)[:2]]
        ceiling = self.analysis.ceiling(cells, cell.test, cell.signature, self.runs.system.pretraining)
        return ceiling[1].mean_bleu_on(cell.test) if ceiling else None

    def check_share(
        self, cell: CellRuns, whole: float | None, holds: Callable[[float], bool]
    ) -> Iterator[FindingCheck]:
        """Check the cell's BLEU as a share of `whole`. A share of a score near the floor means nothing."""
        if whole is not None and gain(whole, cell.floor) >= CLEARING_GAIN:
            share = self.bleu[cell] / whole
            yield FindingCheck(holds(share), f"{cell.job.cell.pair} {share:.0%}")


def _key(cell: CellRuns) -> tuple[str, str, str, str]:
    return cell.job.cell.pair, cell.job.cell.corpus, cell.test, cell.signature


CheckFinding = Callable[[ScoredCells], Iterator[FindingCheck]]
FINDINGS: dict[str, tuple[str, CheckFinding]] = {}
"""Our rule for each finding, in words and in code. The keys are those of marchisio-2020.yaml."""


def _finding(key: str, rule: str) -> Callable[[CheckFinding], CheckFinding]:
    def register(check: CheckFinding) -> CheckFinding:
        FINDINGS[key] = rule, check
        return check

    return register


@_finding("parallel", f"The parallel cell has at least {HIGH_SHARE:.0%} of the ceiling's BLEU.")
def _parallel(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell in cells.with_condition("parallel"):
        yield from cells.check_share(cell, cells.ceiling_bleu(cell), lambda share: share >= HIGH_SHARE)


@_finding("disjoint", f"The disjoint cell has at least {HIGH_SHARE:.0%} of the parallel cell's BLEU.")
def _disjoint(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell in cells.with_condition("disjoint"):
        parallel = cells.matching_bleu(cell, "parallel")
        yield from cells.check_share(cell, parallel, lambda share: share >= HIGH_SHARE)


@_finding("domains", f"BLEU is under {LOW_SHARE:.0%} of the BLEU of the disjoint or monolingual cell.")
def _domains(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell in cells.with_condition("different-domain"):
        same_domain = cells.matching_bleu(cell, "disjoint", "monolingual")
        yield from cells.check_share(cell, same_domain, lambda share: share < LOW_SHARE)


@_finding("languages", "A pair with two scripts is more BLEU points below its ceiling than a pair with one.")
def _languages(cells: ScoredCells) -> Iterator[FindingCheck]:
    losses = [
        (cell.job.cell, cell.signature, gain(ceiling, cells.bleu[cell]))
        for cell in cells.with_condition("parallel", "disjoint")
        if (ceiling := cells.ceiling_bleu(cell)) is not None
    ]
    for (far, far_signature, far_loss), (near, near_signature, near_loss) in product(losses, repeat=2):
        if (far.condition, far.corpus, far_signature) != (near.condition, near.corpus, near_signature):
            continue
        if have_different_scripts(far.languages) and not have_different_scripts(near.languages):
            figures = f"{far.condition}: {far.pair} {far_loss:.1f}, {near.pair} {near_loss:.1f}"
            yield FindingCheck(far_loss > near_loss, figures)


@_finding("test-domain", "On a test held out of a corpus, training on that corpus gives the highest BLEU.")
def _test_domain(cells: ScoredCells) -> Iterator[FindingCheck]:
    non_parallel = [cell for cell in cells.bleu if is_non_parallel(cell.job.cell)]
    for in_domain in non_parallel:
        pair, test = in_domain.job.cell.pair, in_domain.job.cell.corpus  # The test has its corpus's name.
        if test not in in_domain.job.floors:
            continue
        by_corpus = {
            cell.job.cell.corpus: mean
            for cell in non_parallel
            if cell.job.cell.pair == pair
            and (mean := cell.mean_bleu_on(test)) is not None
            and signature_of(cell.job, test) == signature_of(in_domain.job, test)
        }
        if test in by_corpus and len(by_corpus) > 1:
            best = max(by_corpus, key=by_corpus.__getitem__)
            yield FindingCheck(by_corpus[test] == by_corpus[best], f"{pair} on {test}: {best} is best")


@_finding("low-resource", f"The gain over the floor is under {CLEARING_GAIN:g} BLEU.")
def _low_resource(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell, bleu in cells.bleu.items():
        if cell.job.cell.low_resource:
            above = gain(bleu, cell.floor)
            yield FindingCheck(above < CLEARING_GAIN, f"{cell.job.cell.pair} {above:+.1f} over the floor")


@_finding("stages", "The last stage beats the first in most same-domain cells that are not low-resource.")
def _stages(cells: ScoredCells) -> Iterator[FindingCheck]:
    improved = []
    for cell in cells.with_condition("parallel", "disjoint", "monolingual"):
        by_stage = [cell.mean_bleu_on(cell.test, stage) for stage in cells.runs.stages]
        means = [mean for mean in by_stage if mean is not None]
        if len(means) > 1 and not cell.job.cell.low_resource:
            improved.append(means[-1] > means[0])
    if improved:
        yield FindingCheck(sum(improved) > len(improved) / 2, f"{sum(improved)} of {len(improved)} improve")


@_finding("seeds", "At least one cell is unstable.")
def _seeds(cells: ScoredCells) -> Iterator[FindingCheck]:
    unstable = [flag for flag in map(is_unstable, cells.runs.cells.values()) if flag is not None]
    if any(unstable) or (unstable and not cells.runs.has_pending_job):
        yield FindingCheck(any(unstable), f"{sum(unstable)} of {len(unstable)} unstable")


@_finding(
    "lexicon",
    f"Over {MIN_CELLS} cells or more, BLI and BLEU have a rank correlation of at least {MIN_CORRELATION:g}.",
)
def _lexicon(cells: ScoredCells) -> Iterator[FindingCheck]:
    for signature in cells.analysis.comparable.signatures:
        with_bli = [cell for cell in cells.bleu if cell.blis and cell.signature == signature]
        rows = [(pd.Series(cell.blis).mean(), cells.bleu[cell]) for cell in with_bli]
        ranks = pd.DataFrame(rows, columns=["bli", "bleu"]).rank()
        if len(ranks) >= MIN_CELLS and (ranks.nunique() > 1).all():
            rho = ranks["bli"].corr(ranks["bleu"])
            label = cells.analysis.comparable.labels.get(signature)
            where = f" of {label}" if label else ""
            yield FindingCheck(rho >= MIN_CORRELATION, f"{rho:.2f} over {len(ranks)} cells{where}")
