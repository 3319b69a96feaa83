"""The tables that open the report: verdicts, gains over the floor, and the paper's findings."""

from collections.abc import Sequence

from umtbench.analysis import verdicts
from umtbench.analysis.findings import FINDINGS, FindingCheck, ScoredCells
from umtbench.analysis.published import load_paper
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.html.grid import CLEARED, NOT_APPLICABLE, Entry, Grid, GridRow, number_entry, signed
from umtbench.html.heat_map import shaded
from umtbench.report.section import ReportSection
from umtbench.report.signatures import HEADING, name_signatures, signature_entry, with_signatures
from umtbench.results.comparable import signature_of
from umtbench.suite.protocol import CellOutline, runs_cell


def verdict_table(section: ReportSection) -> Grid:
    rows: list[GridRow] = []
    for runs in section.analysis.systems_under_test:
        page = section.system_pages[runs]
        entries = [
            Entry(v.word, details=[v.reason], kind=v.kind, href=f"{page}#{v.question.key}")
            for v in verdicts.judge_system(runs, section.analysis.cells_for(runs))
        ]
        rows.append(([section.system_link(runs)], entries))
    columns = [question.title for question in verdicts.QUESTIONS]
    return Grid("Verdicts", verdicts.CLEARING_RULE, ["System"], columns, rows, "words")


def verdict_details(section: ReportSection, runs: SystemRuns, verdict: verdicts.QuestionVerdict) -> Grid:
    """Show the scores on which a verdict is based, with a row for each cell."""
    question, is_stability = verdict.question, verdict.question is verdicts.STABILITY
    rows: list[GridRow] = []
    for name in verdict.cells:
        cell = runs.cells.get(name)
        if is_stability and cell:
            entries = [_listed(cell.bleus), _listed(cell.blis)]
            entries.append(number_entry(sum(result.failed for result in cell.results), digits=0))
            is_unstable = verdicts.is_unstable(cell)
            entries.append(Entry("unstable", kind="no") if is_unstable else Entry("stable", kind="yes"))
        else:
            floor = number_entry(cell.floor if cell else None, "muted")
            entries = [section.bleu_entry(cell), floor, _gain_entry(section, cell)]
        rows.append(([section.cell_link(name)], entries))
    columns = ["BLEU", "BLI", "Failed jobs", "Outcome"] if is_stability else ["BLEU", "Floor", "Gain"]
    grid = Grid(f"{question.title}: {verdict.word}", question.rule, ["Cell"], columns, rows)
    signatures = list(map(section.analysis.signature, verdict.cells))
    return with_signatures(section.analysis.comparable, grid, signatures)


def _listed(scores: Sequence[float]) -> Entry:
    return Entry(", ".join(f"{score:.1f}" for score in scores) or "n/a")


def heat_map(section: ReportSection) -> Grid:
    analysis, comparable = section.analysis, section.analysis.comparable
    kinds = {runs.system.supervision for runs in analysis.systems_under_test} or {"none"}
    cells = [cell for cell in analysis.cells if any(runs_cell(kind, cell.condition) for kind in kinds)]
    rows: list[GridRow] = []
    for runs in analysis.systems:
        if runs.system.supervision in kinds:
            gains = {c.id: _gain_entry(section, runs.cells.get(c.id)) for c in analysis.cells_for(runs)}
            rows.append(([section.system_link(runs)], [gains.get(cell.id, NOT_APPLICABLE) for cell in cells]))
    ceilings = [_ceiling_gain_entry(section, cell) for cell in cells]
    if any(entry.value is not None for entry in ceilings):
        rows.append((["Ceiling"], ceilings))
    jobs = [analysis.jobs.get(cell.id) for cell in cells]
    rows = shaded(rows)
    rows.append((["Floor's BLEU"], [number_entry(job.floor.bleu if job else None, "muted") for job in jobs]))
    caption = (
        "Mean BLEU minus the BLEU of copying the source (the floor). "
        "The ceiling is the same difference for a supervised system on the same language pair and test."
    )
    if comparable.labels:
        signatures = [analysis.signature(cell.id) for cell in cells]
        rows.append(([HEADING], [signature_entry(comparable, name) for name in signatures]))
        caption = name_signatures(caption, signatures)
    columns = [section.cell_link(cell.id) for cell in cells]
    return Grid("Gain over the floor", caption, ["System"], columns, rows, "heat")


def _gain_entry(section: ReportSection, cell: CellRuns | None) -> Entry:
    entry = section.bleu_entry(cell)
    if cell is None or entry.value is None:
        return entry
    gain = verdicts.gain(entry.value, cell.floor)
    marks = CLEARED + entry.marks if verdicts.is_cleared(cell) else entry.marks
    return Entry(signed(gain), gain, marks=marks, href=entry.href)


def _ceiling_gain_entry(section: ReportSection, cell: CellOutline) -> Entry:
    job = section.analysis.jobs.get(cell.id)
    if job is None or cell.condition == "supervised":
        return NOT_APPLICABLE
    test = job.tests[0].name
    same_pair = [other for other in section.analysis.cells if other.pair == cell.pair]
    ceiling = section.analysis.ceiling(same_pair, test, signature_of(job))
    entry = section.bleu_entry(ceiling[1], test) if ceiling else NOT_APPLICABLE
    if ceiling is None or entry.value is None:
        return entry
    gain = verdicts.gain(entry.value, job.floors[test].bleu)
    return Entry(signed(gain), gain, marks=entry.marks, details=[ceiling[0].title], href=entry.href)


def finding_table(section: ReportSection) -> Grid:
    """Show the findings that the results of at least one system can test."""
    analysis = section.analysis
    systems = [ScoredCells(analysis, runs) for runs in analysis.systems_under_test if not runs.supervised]
    rows: list[GridRow] = []
    for key, (rule, check) in FINDINGS.items():
        checks = [list(check(cells)) for cells in systems]
        if any(checks):
            finding = load_paper().findings[key]
            quoted = Entry(finding.evidence, kind="quoted")
            rows.append(([finding.claim], [Entry(rule, kind="muted"), quoted, *map(_finding_entry, checks)]))
    caption = "Whether each finding of Marchisio et al. holds here. The rules are ours, not the paper's."
    if any(len(analysis.cells_for(cells.runs)) > len(cells.bleu) for cells in systems):
        caption += " Some cells have no score, so the rules use only the other cells."
    if analysis.comparable.labels:
        caption += " No rule compares scores that have different BLEU signatures."
    columns = ["Rule", "The paper (quoted)", *(section.system_link(cells.runs) for cells in systems)]
    return Grid("The paper's findings", caption, ["Finding"], columns, rows, "words")


def _finding_entry(checks: Sequence[FindingCheck]) -> Entry:
    if not checks:
        return Entry("Not tested", kind="untested")
    held, details = sum(check.holds for check in checks), [check.figures for check in checks]
    if held == len(checks):
        return Entry("Holds", details=details, kind="yes")
    if held:
        return Entry(f"Holds in {held} of {len(checks)}", details=details, kind="partly")
    return Entry("Does not hold", details=details, kind="no")
