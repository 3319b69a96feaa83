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


def _parallel(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("parallel"):
        yield from cells.share(cell, cells.ceiling(cell), lambda share: share >= NEAR)


def _disjoint(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("disjoint"):
        yield from cells.share(cell, cells.beside(cell, "parallel"), lambda share: share >= NEAR)


def _domains(cells: _Cells) -> Iterator[Case]:
    for cell in cells.under("different-domain"):
        yield from cells.share(cell, cells.beside(cell, "disjoint", "monolingual"), lambda share: share < FAR)


def _languages(cells: _Cells) -> Iterator[Case]:
    losses = [
        (cell.job.cell, cell.signature, gain(ceiling, cells.bleu[cell]))
        for cell in cells.under("parallel", "disjoint")
        if (ceiling := cells.ceiling(cell)) is not None
    ]
    for far, far_signature, wide in losses:
        for near, near_signature, narrow in losses:
            alike = (far.condition, far.corpus, far_signature) == (
                near.condition,
                near.corpus,
                near_signature,
            )
            if alike and scripts_differ(far) and not scripts_differ(near):
                yield Case(wide > narrow, f"{far.condition}: {far.pair} {wide:.1f}, {near.pair} {narrow:.1f}")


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


def _low_resource(cells: _Cells) -> Iterator[Case]:
    for cell, bleu in cells.bleu.items():
        if cell.job.cell.low_resource:
            above = gain(bleu, cell.floor)
            yield Case(above < CLEAR_GAIN, f"{cell.job.cell.pair} {above:+.1f} over the floor")


def _stages(cells: _Cells) -> Iterator[Case]:
    changes = []
    for cell in cells.under("parallel", "disjoint", "monolingual"):
        means = [mean for stage in cells.runs.stages if (mean := cell.mean(cell.test, stage)) is not None]
        if len(means) > 1 and not cell.job.cell.low_resource:
            changes.append(means[-1] > means[0])
    if changes:
        yield Case(sum(changes) > len(changes) / 2, f"{sum(changes)} of {len(changes)} improve")


def _seeds(cells: _Cells) -> Iterator[Case]:
    if judged := [found for cell in cells.runs.cells.values() if (found := unstable(cell)) is not None]:
        pending = any(result.status == "pending" for result in cells.runs.results)
        if any(judged) or not pending:
            yield Case(any(judged), f"{sum(judged)} of {len(judged)} unstable")


def _lexicon(cells: _Cells) -> Iterator[Case]:
    for signature in cells.evidence.comparable.signatures:
        rows = [
            (pd.Series(cell.blis).mean(), bleu)
            for cell, bleu in cells.bleu.items()
            if cell.blis and cell.signature == signature
        ]
        table = pd.DataFrame(rows, columns=["bli", "bleu"]).rank()
        if len(table) >= CELLS_TO_CORRELATE and (table.nunique() > 1).all():
            rho = table["bli"].corr(table["bleu"])
            label = cells.evidence.comparable.labels.get(signature)
            yield Case(
                rho >= CORRELATED, f"{rho:.2f} over {len(table)} cells" + (f" of {label}" if label else "")
            )


@dataclass(frozen=True)
class PaperFinding:
    key: str
    claim: str
    rule: str
    find: Callable[[_Cells], Iterator[Case]]


FINDINGS = (
    PaperFinding(
        "parallel",
        "On parallel text, unsupervised comes near supervised",
        f"It keeps at least {NEAR:.0%} of the ceiling's BLEU.",
        _parallel,
    ),
    PaperFinding(
        "disjoint",
        "Disjoint text costs little",
        f"It keeps at least {NEAR:.0%} of the parallel BLEU.",
        _disjoint,
    ),
    PaperFinding(
        "domains",
        "Different domains cost nearly everything",
        f"It keeps under {FAR:.0%} of the same-domain BLEU.",
        _domains,
    ),
    PaperFinding(
        "languages",
        "Dissimilar languages lose more",
        "The loss against supervised, in BLEU, is wider where the scripts differ.",
        _languages,
    ),
    PaperFinding(
        "test-domain",
        "Text of the test's own domain trains best",
        "On a test held out of a corpus, that corpus gives the highest BLEU.",
        _test_domain,
    ),
    PaperFinding(
        "low-resource",
        "True low-resource pairs fail",
        f"The gain over the floor is under {CLEAR_GAIN:g}.",
        _low_resource,
    ),
    PaperFinding(
        "stages",
        "Later stages improve on the first",
        "In most same-domain cells, other than the low-resource ones.",
        _stages,
    ),
    PaperFinding("seeds", "Some cells depend on the seed", "At least one cell is unstable.", _seeds),
    PaperFinding(
        "lexicon",
        "A better lexicon gives better translations",
        f"Over {CELLS_TO_CORRELATE} cells or more, BLI and BLEU have a rank correlation of {CORRELATED:g}.",
        _lexicon,
    ),
)


def cases(evidence: Evidence, runs: SystemRuns) -> list[Sequence[Case]]:
    """For each of FINDINGS."""
    cells = _Cells(evidence, runs)
    return [list(finding.find(cells)) for finding in FINDINGS]
