"""A system's verdict on the four questions of Marchisio et al. (2020, section 4), and on stability."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from umtbench.analysis.equal_text import has_much_less_text, text_differences, too_little_text
from umtbench.analysis.grades import (
    COUNTING_RULE,
    GRADING_RULE,
    MAX_UNTRANSLATED,
    MIN_GAIN,
    CellFigures,
    Fault,
    Grade,
    show_share,
)
from umtbench.analysis.questions import DOMAINS, LANGUAGES, LOW_RESOURCE, QUESTIONS, Question
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.stability import STABILITY_RULE, Stability, stability_of
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.units import counted
from umtbench.results.system_records import SystemDescription
from umtbench.suite.protocol import CellOutline

VERDICT_RULE = (
    f"{COUNTING_RULE} {GRADING_RULE} A question's verdict is the lowest grade of its cells if all of them "
    "count. Otherwise it says in how many cells the system fails."
)
NO_TEXT = "it got no training text, so its scores say nothing about the data conditions"
STABILITY = Question("stability", "Stability", STABILITY_RULE, list, lambda cells, cell: [])

VerdictKind = Literal["yes", "partly", "no", "failed", "open", "untested"]
KIND_OF_GRADE: dict[Grade, VerdictKind] = {
    Grade.FAILS: "no",
    Grade.BEATS_COPYING: "partly",
    Grade.HALFWAY: "partly",
    Grade.NEAR: "yes",
}


@dataclass(frozen=True)
class Verdict:
    kind: VerdictKind
    word: str
    reason: str
    caveats: list[str] = field(default_factory=list)
    """What the figures do not show."""


@dataclass(frozen=True)
class Evidence:
    """One cell of a question, beside its control."""

    name: str
    cell: CellRuns | None = None
    figures: CellFigures | None = None
    """None if the cell has not finished, or if its stored text cannot be read."""
    control: str | None = None
    control_figures: CellFigures | None = None
    differences: Sequence[str] = ()
    """The ways in which the control differs, besides the one that the question varies."""


@dataclass(frozen=True)
class Answer:
    question: Question
    evidence: list[Evidence]
    verdict: Verdict

    @property
    def weakest(self) -> CellRuns | None:
        """The scored cell with the lowest grade, and among those the lowest gain."""
        order = {
            one.cell: (one.figures.grade.rank, one.figures.gain.value)
            for one in self.evidence
            if one.cell and one.figures and one.figures.gain
        }
        return min(order, key=order.__getitem__, default=None)


def judge_system(analysis: SuiteAnalysis, runs: SystemRuns) -> list[Answer]:
    """Answer each of QUESTIONS, and then STABILITY."""
    answers = []
    for question in QUESTIONS:
        cells = question.cells(analysis.cells_for(runs))
        evidence = [gather_evidence(analysis, runs, question, cell) for cell in cells]
        verdict = judge_cells(question, evidence)
        if runs.supervised:
            verdict = replace(verdict, reason="the question is about unsupervised systems")
        elif evidence and not runs.system.reads_text:
            verdict = Verdict("untested", "Does not read the training text", NO_TEXT)
        else:
            caveats = _ceiling_caveats(analysis, evidence)
            if verdict.kind in KIND_OF_GRADE.values():
                caveats += pretraining_caveats(runs.system)
            verdict = replace(verdict, caveats=[*verdict.caveats, *caveats])
        answers.append(Answer(question, evidence, verdict))
    compared = {name: outcome for name, cell in runs.cells.items() if (outcome := stability_of(cell))}
    evidence = [Evidence(name, runs.cells[name]) for name in compared]
    return [*answers, Answer(STABILITY, evidence, _judge_stability(runs, compared))]


def pretraining_caveats(system: SystemDescription) -> list[str]:
    """What must stand beside any statement about how the training text affects this system."""
    caveat = "its pretraining may include parallel text, so this may not show what it learns from the cell"
    return [caveat] if system.pretraining == "parallel-or-unknown" else []


def gather_evidence(
    analysis: SuiteAnalysis, runs: SystemRuns, question: Question, outline: CellOutline
) -> Evidence:
    """Of the possible controls, take one that was run, on the same test if there is such a one."""
    cell = runs.cells.get(outline.id)
    evidence = Evidence(outline.id, cell, analysis.figures(cell) if cell else None)
    names = [control.id for control in question.controls(analysis.cells, outline)]
    if cell is None or not names:
        return evidence
    tests = {name: runs.cells[name].test for name in names if name in runs.cells}
    name = min(names, key=lambda name: (name not in tests, tests.get(name) != cell.test))
    control, differences = runs.cells.get(name), []
    if question is LANGUAGES and name in analysis.jobs:
        differences = text_differences(cell.job, analysis.jobs[name])
    elif question is DOMAINS and control:
        differs = {"tests": control.test != cell.test, "BLEU signatures": control.signature != cell.signature}
        differences = [what for what, applies in differs.items() if applies]
    if question is not LANGUAGES and control and has_much_less_text(cell.job, control.job):
        differences.append("training sizes")
    figures = analysis.figures(control) if control else None
    return replace(evidence, control=name, control_figures=figures, differences=differences)


def _ceiling_caveats(analysis: SuiteAnalysis, evidence: Sequence[Evidence]) -> list[str]:
    """Say where a cell fails by a rule that even supervised training on its text does not meet."""
    faults = Counter[str]()
    for cell in (one.cell for one in evidence if one.cell and one.figures and not one.figures.counts):
        if chosen := analysis.ceiling_of(cell.job):
            ceiling = chosen[1]
            if (gain := analysis.gain(ceiling, cell.test)) and gain.low < MIN_GAIN:
                faults[f"may gain under {MIN_GAIN:g} BLEU"] += 1
            if (analysis.untranslated(ceiling, cell.test) or 0) > MAX_UNTRANSLATED:
                faults[f"leaves {Fault.UNTRANSLATED}"] += 1
    return [
        f"in {counted(count, 'failing cell')}, the supervised ceiling itself {fault}"
        for fault, count in faults.items()
    ]


def judge_cells(question: Question, evidence: Sequence[Evidence]) -> Verdict:
    if not evidence:
        return Verdict("untested", "Not tested", "the suite has no such cells")
    if any(one.cell and one.cell.has_ended and not one.figures for one in evidence):
        return Verdict("open", "Not judged", "a stored text cannot be read; repeat `bench run`")
    ended = [one.figures for one in evidence if one.figures]
    if not ended:
        word = "Not finished" if any(one.cell for one in evidence) else "Not run"
        return Verdict("open", word, f"{counted(len(evidence), 'cell')} to run")
    if len(ended) < len(evidence):
        failing, left = sum(not figures.counts for figures in ended), len(evidence) - len(ended)
        reason = f"fails in {failing} of {counted(len(ended), 'cell')}; {left} more to run"
        return Verdict("open", "Incomplete", reason)
    if all(figures.gain is None for figures in ended):
        return Verdict("failed", "Jobs failed", f"no score in {counted(len(ended), 'cell')}")
    verdict = _grade(ended)
    differences = " and ".join(dict.fromkeys(what for one in evidence for what in one.differences))
    if differences and question is LANGUAGES:
        reason = f"the two language pairs differ in their {differences}"
        alone = f"the cells alone: {verdict.word}; {verdict.reason}"
        return Verdict("untested", "No conclusion", reason, [alone])
    return replace(verdict, caveats=_caveats(question, evidence, differences))


def _grade(cells: Sequence[CellFigures]) -> Verdict:
    if failing := [figures for figures in cells if not figures.counts]:
        word = "Fails" if len(failing) == len(cells) else f"Fails in {len(failing)} of {len(cells)} cells"
        counts = Counter(fault for figures in failing for fault in figures.faults)
        faults = [f"{fault} in {counted(counts[fault], 'cell')}" for fault in Fault if counts[fault]]
        return Verdict("no", word, "; ".join(faults))
    grade = min((figures.grade for figures in cells), key=lambda grade: grade.rank)
    shares = [figures.share for figures in cells if figures.share]
    if len(shares) < len(cells):
        reason = f"no ceiling above the floor in {len(cells) - len(shares)} of {counted(len(cells), 'cell')}"
    else:
        where = f"the lowest of {len(cells)} cells" if len(cells) > 1 else "its 1 cell"
        reason = f"closes {show_share(min(shares, key=lambda share: share.low))} of the gap in {where}"
    return Verdict(KIND_OF_GRADE[grade], grade.value, reason)


def _caveats(question: Question, evidence: Sequence[Evidence], differences: str) -> list[str]:
    """Say where a failure may have another cause than the one that the question varies."""
    failing = [one for one in evidence if one.figures and not one.figures.counts]
    no_cause = "so the figures do not show the cause"
    if question is LOW_RESOURCE:
        sizes = dict.fromkeys(size for one in failing if one.cell and (size := too_little_text(one.cell.job)))
        return [f"{' and '.join(sizes)}, {no_cause}"] if sizes else []
    controls = {one.control for one in evidence}
    failing = [one for one in failing if one.name not in controls]
    applies = {
        "the control fails too": sum(
            one.control_figures is not None and not one.control_figures.counts for one in failing
        ),
        "no control has a result": sum(one.control_figures is None for one in failing),
        f"the control differs in its {differences}": sum(bool(one.differences) for one in failing),
    }
    return [
        f"{text}{'' if count == len(failing) else f' for {count} of them'}, {no_cause}"
        for text, count in applies.items()
        if count
    ]


def _judge_stability(runs: SystemRuns, outcomes: dict[str, Stability]) -> Verdict:
    fixed = sum(cell.is_fixed for name, cell in runs.cells.items() if name not in outcomes)
    one_run = f"all seeds are one run in {counted(fixed, 'cell')}"
    if fixed == len(runs.cells):
        return Verdict("untested", "Does not depend on the seed", one_run)
    if not outcomes:
        return Verdict("untested", "Not tested", "no cell has two scored seeds", [one_run] * bool(fixed))
    counts, total = Counter(outcomes.values()), counted(len(outcomes), "cell")
    cells = [runs.cells[name] for name in outcomes]
    is_by_bli = all(len(cell.bleus) < 2 for cell in cells) and any(cell.blis for cell in cells)
    caveats = ["by BLI alone"] if is_by_bli else []
    if runs.system.network and (failed := sum(result.failed for result in runs.results)):
        caveats.append(f"without {counted(failed, 'failed job')}, whose cause may be the network")
    caveats += [one_run] * bool(fixed)
    words = {
        Stability.UNSTABLE: "Unstable",
        Stability.ALWAYS_COLLAPSED: "Collapses",
        Stability.COLLAPSED: "Collapses",
        Stability.AT_FLOOR: "At the floor",
    }
    if faults := [outcome for outcome in words if counts[outcome]]:
        reason = "; ".join(f"{outcome} in {counts[outcome]} of {total}" for outcome in faults)
        return Verdict("no", words[faults[0]], reason, caveats)
    if runs.has_pending_job:
        return Verdict("open", "Incomplete", f"stable so far in {total}", caveats)
    return Verdict("yes", "Stable", f"in {total}", caveats)
