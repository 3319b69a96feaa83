"""A system's verdicts, with the figures and the typical outputs behind each."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from umtbench.analysis.examples import Example, typical_outputs
from umtbench.analysis.gap import Interval
from umtbench.analysis.grades import MAX_UNTRANSLATED, CellFigures, show_beside, show_gain, show_share
from umtbench.analysis.questions import QUESTIONS
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.stability import Stability, stability_of
from umtbench.analysis.verdicts import KIND_OF_GRADE, STABILITY, Answer, Evidence
from umtbench.common.errors import InputError
from umtbench.html.grid import NOT_APPLICABLE, Entry, Grid, GridRow, Label, number_entry
from umtbench.report.section import ReportSection
from umtbench.report.signatures import with_signatures

ALL_QUESTIONS = (*QUESTIONS, STABILITY)


@dataclass(frozen=True)
class TypicalOutputs:
    """Three outputs from the weakest cell of a question."""

    answer: Answer
    cell: Label
    languages: tuple[str, str]
    examples: list[Example]


def verdict_table(section: ReportSection) -> Grid:
    rows: list[GridRow] = []
    for runs in section.analysis.systems_under_test:
        entries = []
        for answer in section.answers(runs):
            verdict, href = answer.verdict, f"{section.system_pages[runs]}#{answer.question.key}"
            details = [verdict.reason, *verdict.caveats]
            entries.append(Entry(verdict.word, details=details, kind=verdict.kind, href=href))
        rows.append(([section.system_link(runs)], entries))
    caption = (
        "From the lowest, the grades are Fails, Beats copying, Halfway to supervised and Near supervised."
    )
    return Grid(
        "Verdicts", caption, ["System"], [question.title for question in ALL_QUESTIONS], rows, "words"
    )


def outputs_behind(section: ReportSection, answer: Answer) -> TypicalOutputs | None:
    """Return None if the question has no scored cell, or its text is lost."""
    if cell := answer.weakest:
        with suppress(InputError):
            examples = typical_outputs(section.analysis.folder, cell)
            return TypicalOutputs(
                answer, section.cell_link(cell.job.cell.id), cell.job.cell.languages, examples
            )
    return None


def evidence_table(section: ReportSection, runs: SystemRuns, answer: Answer) -> Grid:
    """Show the figures on which a verdict is based, with a row for each cell."""
    question, verdict = answer.question, answer.verdict
    rows: list[GridRow] = []
    for one in answer.evidence:
        if question is STABILITY:
            entries = _stability_entries(runs.cells[one.name])
        else:
            entries = [*_cell_entries(section, one), _control_entry(one)]
        rows.append(([section.cell_link(one.name)], entries))
    columns = ["Grade", "BLEU", "Floor", "Gain", "Ceiling", "Gap closed", "Untranslated, %", "BLI", "Control"]
    if question is STABILITY:
        columns = ["BLEU", "BLI", "Failed jobs", "Outcome"]
    caption = f"{question.rule} Reason for the verdict: {'; '.join([verdict.reason, *verdict.caveats])}."
    grid = Grid(f"{question.title}: {verdict.word}", caption, ["Cell"], columns, rows)
    signatures = [section.analysis.signature(one.name) for one in answer.evidence]
    return with_signatures(section.analysis.comparable, grid, signatures)


def _cell_entries(section: ReportSection, evidence: Evidence) -> list[Entry]:
    cell, figures = evidence.cell, evidence.figures
    if cell is None or figures is None or figures.gain is None:
        return [_grade_entry(figures), section.score_entry(cell), *[NOT_APPLICABLE] * 6]
    untranslated = figures.untranslated or 0
    return [
        _grade_entry(figures),
        section.score_entry(cell),
        number_entry(cell.floor, "muted"),
        _interval_entry(show_gain(figures.gain), figures.gain),
        section.ceiling_entry(cell.job, cell.job.system.pretraining),
        _interval_entry(show_share(figures.share), figures.share) if figures.share else NOT_APPLICABLE,
        Entry(show_beside(untranslated, MAX_UNTRANSLATED), untranslated),
        _bli_entry(cell),
    ]


def _grade_entry(figures: CellFigures | None) -> Entry:
    if figures is None:
        return NOT_APPLICABLE
    return Entry(
        figures.grade.value, details=list(map(str, figures.faults)), kind=KIND_OF_GRADE[figures.grade]
    )


def _interval_entry(text: str, interval: Interval) -> Entry:
    return Entry(text, interval.value, interval=(interval.low, interval.high))


def _control_entry(evidence: Evidence) -> Entry:
    figures = evidence.control_figures
    if evidence.control is None:
        return NOT_APPLICABLE
    if figures is None:
        return Entry("no result", details=[evidence.control], kind="muted")
    share = [f"closes {show_share(figures.share)}"] if figures.share else []
    return Entry(figures.grade.value, details=[evidence.control, *share], kind="muted")


def _bli_entry(cell: CellRuns) -> Entry:
    teachable = cell.job.teachable
    details = [f"{teachable:.0f}% teachable"] if cell.blis and teachable is not None else []
    return Entry(_listed(cell.blis), details=details)


def _stability_entries(cell: CellRuns) -> list[Entry]:
    outcome = stability_of(cell)
    return [
        Entry(_listed(cell.bleus)),
        _bli_entry(cell),
        number_entry(sum(result.failed for result in cell.results), digits=0),
        Entry(str(outcome), kind="yes" if outcome is Stability.STABLE else "no"),
    ]


def _listed(scores: Sequence[float]) -> str:
    return ", ".join(f"{score:.1f}" for score in scores) or "n/a"
