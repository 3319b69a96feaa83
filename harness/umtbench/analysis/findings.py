"""The rules that decide whether each finding of Marchisio et al. (2020) holds in a system's results."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from umtbench.analysis.equal_text import MIN_LOW_RESOURCE_TOKENS, has_much_less_text, too_little_text
from umtbench.analysis.gap import Interval, difference, share_of_gap
from umtbench.analysis.grades import MIN_GAIN, show_beside, show_gain, show_share
from umtbench.analysis.questions import DOMAINS, LANGUAGES, LOW_RESOURCE, has_two_scripts, is_non_parallel
from umtbench.analysis.rank_correlation import rank_correlation
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.stability import Stability, stability_of
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.analysis.verdicts import NO_TEXT, gather_evidence, pretraining_caveats
from umtbench.results.comparable import signature_of
from umtbench.stats.bootstrap import ROUNDING

HIGH_SHARE, LOW_SHARE = 0.85, 0.25
MIN_CORRELATION, MIN_CELLS = 0.5, 5
# The paper's unstable cells collapse half the time. All of 6 seeds then agree with a chance of 3%.
MIN_SEEDS = 6


class Support(StrEnum):
    HOLDS = "holds"
    DOES_NOT_HOLD = "does not hold"
    UNDECIDED = "undecided"
    """The interval allows either answer."""
    UNTESTABLE = "cannot be tested"


class FindingCheck(NamedTuple):
    """One comparison that tests a finding, with its figures or the reason why it cannot be made."""

    support: Support
    figures: str


def _decide(*, holds: bool, fails: bool, figures: str) -> FindingCheck:
    support = Support.HOLDS if holds else Support.DOES_NOT_HOLD if fails else Support.UNDECIDED
    return FindingCheck(support, figures)


def _untestable(reason: str) -> FindingCheck:
    return FindingCheck(Support.UNTESTABLE, reason)


class ScoredCells:
    """One system's cells that have a score."""

    def __init__(self, analysis: SuiteAnalysis, runs: SystemRuns) -> None:
        self.analysis, self.runs = analysis, runs
        self.by_name = {name: cell for name, cell in runs.cells.items() if cell.scored}
        self.is_partial = len(self.by_name) < len(analysis.cells_for(runs))

    def with_condition(self, *conditions: str) -> list[CellRuns]:
        return [cell for cell in self.by_name.values() if cell.job.cell.condition in conditions]

    def gains_enough(self, cell: CellRuns, test: str) -> bool:
        gain = self.analysis.gain(cell, test)
        return gain is not None and gain.low >= MIN_GAIN

    def check_share(self, cell: CellRuns, whole: CellRuns, what: str, *, is_high: bool) -> FindingCheck:
        """Check the cell's gain as a share of the gain of `whole`. A share of a small gain means nothing."""
        own, other = (self.analysis.bleu(one, cell.test) for one in (cell, whole))
        floor = self.analysis.floor(cell, cell.test)
        if not (own and other and floor):
            return _untestable(f"{_name(cell)}: a stored text cannot be read")
        share = share_of_gap(own, floor, other)
        if share is None or not self.gains_enough(whole, cell.test):
            return _untestable(f"{_name(cell)}: {what} does not clearly gain {MIN_GAIN:g} BLEU")
        limit = HIGH_SHARE if is_high else LOW_SHARE
        above, below = share.low >= limit, share.high < limit
        holds, fails = (above, below) if is_high else (below, above)
        return _decide(holds=holds, fails=fails, figures=f"{_name(cell)}: {show_share(share, limit)}")


def _name(cell: CellRuns) -> str:
    return f"{cell.job.cell.pair} {cell.job.cell.id.rpartition('/')[2]}"


CheckFinding = Callable[[ScoredCells], Iterator[FindingCheck]]


@dataclass(frozen=True)
class FindingRule:
    rule: str
    needs: str
    """The results without which there is nothing to check."""
    check: CheckFinding
    is_about_text: bool
    """True if the finding says how the training text affects a system."""

    def checks(self, cells: ScoredCells) -> list[FindingCheck]:
        checks = list(self.check(cells))
        if checks and self.is_about_text and not cells.runs.system.reads_text:
            return [_untestable(NO_TEXT)]
        return checks

    def caveats(self, cells: ScoredCells) -> list[str]:
        return pretraining_caveats(cells.runs.system) if self.is_about_text else []


FINDINGS: dict[str, FindingRule] = {}
"""Our rule for each finding, in words and in code. The keys are those of marchisio-2020.yaml."""


def _finding(
    key: str, rule: str, needs: str, *, is_about_text: bool = True
) -> Callable[[CheckFinding], CheckFinding]:
    def register(check: CheckFinding) -> CheckFinding:
        FINDINGS[key] = FindingRule(rule, needs, check, is_about_text)
        return check

    return register


@_finding(
    "parallel",
    f"The parallel cell closes at least {HIGH_SHARE:.0%} of the gap from floor to ceiling.",
    "a parallel cell with a ceiling",
)
def _parallel(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell in cells.with_condition("parallel"):
        ceiling = cells.analysis.ceiling_of(cell.job, cells.runs.system.pretraining)
        if ceiling and ceiling[1].scored:
            yield cells.check_share(cell, ceiling[1], "the ceiling", is_high=True)


@_finding(
    "disjoint",
    f"The disjoint cell has at least {HIGH_SHARE:.0%} of the parallel cell's gain over the floor.",
    "a disjoint and a parallel cell on one corpus and test",
)
def _disjoint(cells: ScoredCells) -> Iterator[FindingCheck]:
    parallel = {(_name(cell), cell.test, cell.signature): cell for cell in cells.with_condition("parallel")}
    for cell in cells.with_condition("disjoint"):
        if whole := parallel.get((_name(cell), cell.test, cell.signature)):
            yield cells.check_share(cell, whole, "the parallel cell", is_high=True)


@_finding(
    "domains",
    f"The different-domain cell has under {LOW_SHARE:.0%} of the same-domain cell's gain over the floor.",
    "a different-domain and a same-domain cell on one test",
)
def _domains(cells: ScoredCells) -> Iterator[FindingCheck]:
    for cell in cells.with_condition("different-domain"):
        evidence = gather_evidence(cells.analysis, cells.runs, DOMAINS, cell.job.cell)
        if evidence.differences:
            yield _untestable(
                f"{_name(cell)}: its control differs in its {' and '.join(evidence.differences)}"
            )
        elif control := cells.by_name.get(evidence.control or ""):
            yield cells.check_share(cell, control, "the same-domain cell", is_high=False)


@_finding(
    "languages",
    "On equal text that is not parallel, a pair with two scripts closes less of its gap than its control.",
    "a pair with two scripts and a pair with one, on one corpus",
)
def _languages(cells: ScoredCells) -> Iterator[FindingCheck]:
    outlines = LANGUAGES.cells(cells.analysis.cells)
    if not outlines and any(has_two_scripts(cell.job.cell) for cell in cells.with_condition("parallel")):
        yield _untestable("parallel cells answer no question about languages")
    for outline in outlines:
        evidence = gather_evidence(cells.analysis, cells.runs, LANGUAGES, outline)
        far, near = cells.by_name.get(outline.id), cells.by_name.get(evidence.control or "")
        if not (far and near and evidence.figures and evidence.control_figures):
            continue
        own, other = evidence.figures.share, evidence.control_figures.share
        if evidence.differences:
            yield _untestable(f"{_name(far)}: the pairs differ in their {' and '.join(evidence.differences)}")
        elif not (own and other):
            yield _untestable(f"{_name(far)}: a pair has no ceiling above the floor")
        elif not any(cells.gains_enough(cell, cell.test) for cell in (far, near)):
            yield _untestable(f"{_name(far)}: neither pair clearly gains {MIN_GAIN:g} BLEU")
        else:
            figures = f"{_name(far)}: {show_share(own)}, against {near.job.cell.pair} {show_share(other)}"
            yield _decide(holds=own.high < other.low, fails=own.low >= other.high, figures=figures)


@_finding(
    "test-domain",
    "On a test held out of a corpus, training on that corpus gains more than the best other corpus.",
    "cells of two corpora, scored on the test of one of them",
)
def _test_domain(cells: ScoredCells) -> Iterator[FindingCheck]:
    non_parallel = [cell for cell in cells.by_name.values() if is_non_parallel(cell.job.cell)]
    for own in non_parallel:
        pair, test = own.job.cell.pair, own.job.cell.corpus  # The test has its corpus's name.
        rivals = {
            cell: mean
            for cell in non_parallel
            if test in own.job.floors and cell.job.cell.pair == pair and cell.job.cell.corpus != test
            if (mean := cell.mean_bleu_on(test)) is not None
            and signature_of(cell.job, test) == signature_of(own.job, test)
        }
        if not rivals:
            continue
        rival = max(rivals, key=rivals.__getitem__)
        first, second = (cells.analysis.bleu(cell, test) for cell in (own, rival))
        if not any(cells.gains_enough(cell, test) for cell in (own, rival)):
            yield _untestable(f"{_name(own)}: no corpus clearly gains {MIN_GAIN:g} BLEU")
        elif first and second:
            lead = difference(first, second)
            figures = f"{_name(own)}: {show_gain(lead, 0)} over {rival.job.cell.corpus}"
            loser, winner = (rival, own) if lead.value > 0 else (own, rival)
            if has_much_less_text(loser.job, winner.job):
                yield _untestable(f"{figures}, but the better corpus is also much larger")
            else:
                yield _decide(holds=lead.low > ROUNDING, fails=lead.high <= ROUNDING, figures=figures)


@_finding(
    "low-resource",
    f"The gain is under {MIN_GAIN:g} BLEU. With under {MIN_LOW_RESOURCE_TOKENS:,} tokens a side, "
    "another pair must gain that much on as little text of the same corpus.",
    "a low-resource cell",
)
def _low_resource(cells: ScoredCells) -> Iterator[FindingCheck]:
    for outline in LOW_RESOURCE.cells([cell.job.cell for cell in cells.by_name.values()]):
        cell = cells.by_name[outline.id]
        size = too_little_text(cell.job)
        control = _working_pair_of_equal_size(cells, cell) if size else None
        if size and not control:
            yield _untestable(f"{size}, against the paper's 100 million")
        elif gain := cells.analysis.gain(cell, cell.test):
            figures = f"{_name(cell)}: {show_gain(gain)}"
            if control:
                figures += f"; {size}, but so little text is enough for {control.job.cell.pair}"
            yield _decide(holds=gain.high < MIN_GAIN, fails=gain.low >= MIN_GAIN, figures=figures)


def _working_pair_of_equal_size(cells: ScoredCells, cell: CellRuns) -> CellRuns | None:
    """A cell that is not low-resource and clearly gains, with the same corpora and not much more text."""
    own = cell.job.cell
    for other in cells.with_condition(own.condition):
        outline = other.job.cell
        is_alike = (outline.corpus, outline.target_corpus) == (own.corpus, own.target_corpus)
        is_control = is_alike and not (outline.low_resource or has_much_less_text(cell.job, other.job))
        if is_control and cells.gains_enough(other, other.test):
            return other
    return None


@_finding(
    "stages",
    f"The last stage beats the first in most same-domain cells where either gains {MIN_GAIN:g} BLEU.",
    "a system with two stages that translate",
    is_about_text=False,
)
def _stages(cells: ScoredCells) -> Iterator[FindingCheck]:
    changes: list[Interval] = []
    has_stages = False
    for cell in cells.with_condition("parallel", "disjoint", "monolingual"):
        stages = [stage for stage in cells.runs.stages if cell.mean_bleu_on(cell.test, stage) is not None]
        if len(stages) < 2 or cell.job.cell.low_resource:
            continue
        has_stages = True
        first, last = (cells.analysis.bleu(cell, cell.test, stage) for stage in (stages[0], None))
        floor = cells.analysis.floor(cell, cell.test)
        if first and last and floor and max(difference(one, floor).low for one in (first, last)) >= MIN_GAIN:
            changes.append(difference(last, first))
    if has_stages and not changes:
        yield _untestable(f"in no cell does the first or the last stage clearly gain {MIN_GAIN:g} BLEU")
    elif changes:
        better = sum(change.low > ROUNDING for change in changes)
        no_better = sum(change.high <= ROUNDING for change in changes)
        figures = f"{better} of {len(changes)} clearly improve, and {no_better} clearly do not"
        yield _decide(holds=better > len(changes) / 2, fails=no_better >= len(changes) / 2, figures=figures)


@_finding(
    "seeds",
    f"At least one cell is unstable. To rule that out takes {MIN_SEEDS} seeds in each cell.",
    "a cell with two seeds",
    is_about_text=False,
)
def _seeds(cells: ScoredCells) -> Iterator[FindingCheck]:
    outcomes = {cell: outcome for cell in cells.runs.cells.values() if (outcome := stability_of(cell))}
    unstable = sum(outcome is Stability.UNSTABLE for outcome in outcomes.values())
    if not outcomes and all(cell.is_fixed for cell in cells.runs.cells.values()):
        yield _untestable("the system does not depend on the seed")
    elif outcomes and not unstable and Stability.STABLE not in outcomes.values():
        yield _untestable("every cell collapses or is at the floor")
    elif outcomes:
        seeds = min(max(len(cell.bleus), len(cell.blis)) for cell in outcomes)
        figures = f"{unstable} of {len(outcomes)} unstable" + ("" if unstable else f", with {seeds} seeds")
        is_enough = seeds >= MIN_SEEDS and not cells.runs.has_pending_job
        yield _decide(holds=unstable > 0, fails=is_enough, figures=figures)


@_finding(
    "lexicon",
    f"Over {MIN_CELLS} cells or more with one dictionary and test, BLI and BLEU have a rank correlation of "
    f"at least {MIN_CORRELATION:g}, and its interval is above 0.",
    "cells with a lexicon",
    is_about_text=False,
)
def _lexicon(cells: ScoredCells) -> Iterator[FindingCheck]:
    groups: dict[object, list[CellRuns]] = defaultdict(list)
    for cell in cells.by_name.values():
        if cell.blis:
            groups[cell.job.cell.pair, cell.job.dictionary, cell.test, cell.signature].append(cell)
    if 0 < (most := max(map(len, groups.values()), default=0)) < MIN_CELLS:
        reason = f"no dictionary and test is shared by over {most} of the cells"
        yield _untestable(f"{reason}, and BLI on different dictionaries does not compare")
    for group in (group for group in groups.values() if len(group) >= MIN_CELLS):
        pair = group[0].job.cell.pair
        rho = rank_correlation([fmean(cell.blis) for cell in group], [fmean(cell.bleus) for cell in group])
        if rho is None:
            yield _untestable(f"{pair}: every cell has the same BLI or BLEU")
        else:
            value, low, high = (show_beside(number, 0, MIN_CORRELATION, decimals=2) for number in rho)
            holds, fails = rho.value >= MIN_CORRELATION and rho.low > 0, rho.high < MIN_CORRELATION
            figures = f"{pair}: {value} [{low}, {high}] over {len(group)} cells"
            yield _decide(holds=holds, fails=fails, figures=figures)
