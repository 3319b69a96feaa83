"""The tables that open the report: verdicts, gains over the floor, and the paper's findings."""

from collections.abc import Sequence

from umtbench.analysis.findings import FINDINGS, Case, cases
from umtbench.analysis.published import marchisio
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.verdicts import (
    CLEARING,
    QUESTIONS,
    STABILITY,
    QuestionVerdict,
    cleared,
    gain,
    unstable,
    verdicts,
)
from umtbench.html.grid import CLEARED, NOT_APPLICABLE, Entry, Grid, GridRow, figure, signed
from umtbench.html.heat import shaded
from umtbench.report.layout import Layout
from umtbench.report.signatures import HEADING, explained, signature_entry, with_signatures
from umtbench.results.comparable import signature_of
from umtbench.suite.protocol import CellOutline, runs_cell


def verdict_table(layout: Layout, systems: Sequence[SystemRuns]) -> Grid:
    rows: list[GridRow] = []
    for runs in systems:
        page, answers = layout.system_pages[runs], verdicts(runs, layout.evidence.cells_for(runs))
        entries = [
            Entry(v.word, details=[v.reason], kind=v.answer, href=f"{page}#{v.question.key}") for v in answers
        ]
        rows.append(([layout.system(runs)], entries))
    return Grid("Verdicts", CLEARING, ["System"], [question.title for question in QUESTIONS], rows, "words")


def grounds(layout: Layout, runs: SystemRuns, verdict: QuestionVerdict) -> Grid:
    """The figures from which a verdict follows."""
    question = verdict.question
    rows: list[GridRow] = []
    for name in verdict.cells:
        cell = runs.cells.get(name)
        if question is STABILITY and cell:
            spans = [Entry(", ".join(f"{x:.1f}" for x in each) or "n/a") for each in (cell.bleus, cell.blis)]
            failed = figure(sum(result.failed for result in cell.results), digits=0)
            outcome = Entry("unstable", kind="no") if unstable(cell) else Entry("stable", kind="yes")
            entries = [*spans, failed, outcome]
        else:
            entries = [layout.bleu(cell), figure(cell.floor if cell else None, "muted"), _gain(layout, cell)]
        rows.append(([layout.cell(name)], entries))
    columns = (
        ["BLEU", "BLI", "Failed jobs", "Outcome"] if question is STABILITY else ["BLEU", "Floor", "Gain"]
    )
    grid = Grid(f"{question.title}: {verdict.word}", question.rule, ["Cell"], columns, rows)
    return with_signatures(
        layout.evidence.comparable, grid, list(map(layout.evidence.signature, verdict.cells))
    )


def heat_map(layout: Layout) -> Grid:
    evidence = layout.evidence
    kinds = {runs.system.supervision for runs in evidence.tested} or {"none"}
    cells = [cell for cell in evidence.cells if any(runs_cell(kind, cell.condition) for kind in kinds)]
    rows: list[GridRow] = []
    for runs in evidence.systems:
        if runs.system.supervision in kinds:
            own = evidence.cells_for(runs)
            entries = [_gain(layout, runs.cells.get(c.id)) if c in own else NOT_APPLICABLE for c in cells]
            rows.append(([layout.system(runs)], entries))
    ceilings = [_ceiling(layout, cell) for cell in cells]
    if any(entry.value is not None for entry in ceilings):
        rows.append((["Ceiling"], ceilings))
    rows = shaded(rows)
    jobs = [evidence.jobs.get(cell.id) for cell in cells]
    rows.append((["Floor's BLEU"], [figure(j.floor.bleu if j else None, "muted") for j in jobs]))
    caption = (
        "Mean BLEU less that of copying the source. "
        "The ceiling is a supervised system on the same pair and test."
    )
    if evidence.comparable.labels:
        signatures = [evidence.signature(cell.id) for cell in cells]
        rows.append(
            ([HEADING], [signature_entry(evidence.comparable, signature) for signature in signatures])
        )
        caption = explained(caption, signatures)
    return Grid("Gain over the floor", caption, ["System"], [layout.cell(c.id) for c in cells], rows, "heat")


def _gain(layout: Layout, cell: CellRuns | None) -> Entry:
    entry = layout.bleu(cell)
    if cell is None or entry.value is None:
        return entry
    above = gain(entry.value, cell.floor)
    return Entry(signed(above), above, marks=CLEARED * cleared(cell) + entry.marks, href=entry.href)


def _ceiling(layout: Layout, cell: CellOutline) -> Entry:
    job = layout.evidence.jobs.get(cell.id)
    if job is None or cell.condition == "supervised":
        return NOT_APPLICABLE
    test = job.tests[0].name
    same_pair = [other for other in layout.evidence.cells if other.pair == cell.pair]
    found = layout.evidence.ceiling(same_pair, test, signature_of(job))
    if found is None:
        return NOT_APPLICABLE
    entry = layout.bleu(found[1], test)
    if entry.value is None:
        return entry
    above = gain(entry.value, job.floors[test].bleu)
    return Entry(signed(above), above, marks=entry.marks, details=[found[0].title], href=entry.href)


def finding_table(layout: Layout) -> Grid:
    """Only the findings that some system's results bear on."""
    evidence = layout.evidence
    systems = [runs for runs in evidence.tested if not runs.supervised]
    found = [cases(evidence, runs) for runs in systems]
    rows: list[GridRow] = []
    for (key, (rule, _)), *each in zip(FINDINGS.items(), *found, strict=True):
        if any(each):
            finding = marchisio().findings[key]
            quoted = Entry(finding.evidence, kind="quoted")
            rows.append(([finding.claim], [Entry(rule, kind="muted"), quoted, *map(_outcome, each)]))
    caption = "Whether each finding of Marchisio et al. holds in these results. The rules are ours."
    if any(
        len(evidence.cells_for(runs)) > sum(bool(c.scored) for c in runs.cells.values()) for runs in systems
    ):
        caption += " Some cells have no score, and these outcomes rest on the others."
    if evidence.comparable.labels:
        caption += " No outcome rests on comparing figures of different BLEU signatures."
    columns = ["Rule", "The paper (quoted)", *map(layout.system, systems)]
    return Grid("The paper's findings", caption, ["Finding"], columns, rows, "words")


def _outcome(found: Sequence[Case]) -> Entry:
    if not found:
        return Entry("Not tested", kind="untested")
    held, details = sum(case.holds for case in found), [case.figures for case in found]
    if held == len(found):
        return Entry("Holds", details=details, kind="yes")
    if held:
        return Entry(f"Holds in {held} of {len(found)}", details=details, kind="partly")
    return Entry("Does not hold", details=details, kind="no")
