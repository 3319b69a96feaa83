"""The gains over the floor in every cell, and the paper's findings."""

from collections import Counter
from collections.abc import Sequence

from umtbench.analysis.findings import FINDINGS, FindingCheck, ScoredCells, Support
from umtbench.analysis.grades import MIN_GAIN, show_beside
from umtbench.analysis.published import load_paper
from umtbench.analysis.runs import CellRuns
from umtbench.html.grid import COLLAPSED, COUNTS, NOT_APPLICABLE, Entry, Grid, GridRow, number_entry, signed
from umtbench.html.heat_map import shaded
from umtbench.report.section import ReportSection
from umtbench.report.signatures import HEADING, name_signatures, signature_entry
from umtbench.suite.protocol import CellOutline, runs_cell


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
        "The ceiling is the same difference for a supervised system on the same language pair and test. "
        "Where the test was held out of a corpus, it was trained on that corpus."
    )
    if comparable.labels:
        signatures = [analysis.signature(cell.id) for cell in cells]
        rows.append(([HEADING], [signature_entry(comparable, name) for name in signatures]))
        caption = name_signatures(caption, signatures)
    columns = [section.cell_link(cell.id) for cell in cells]
    return Grid("Gain over the floor", caption, ["System"], columns, rows, "heat")


def _gain_entry(section: ReportSection, cell: CellRuns | None) -> Entry:
    entry = section.score_entry(cell)
    if cell is None or entry.value is None:
        return entry
    gain, figures = entry.value - cell.floor, section.analysis.figures(cell)
    marks = (
        COUNTS * bool(figures and figures.counts) + entry.marks + COLLAPSED * bool(cell.collapsed_lexicons)
    )
    return Entry(show_beside(gain, MIN_GAIN, sign="+"), gain, marks=marks, href=entry.href)


def _ceiling_gain_entry(section: ReportSection, cell: CellOutline) -> Entry:
    job = section.analysis.jobs.get(cell.id)
    if job is None or cell.condition == "supervised":
        return NOT_APPLICABLE
    entry = section.ceiling_entry(job)
    if entry.value is None:
        return entry
    gain = entry.value - job.floor.bleu
    return Entry(signed(gain), gain, marks=entry.marks, details=entry.details[:1], href=entry.href)


def finding_table(section: ReportSection) -> Grid:
    """Show the findings that the results of at least one system can test."""
    analysis = section.analysis
    systems = [ScoredCells(analysis, runs) for runs in analysis.systems_under_test if not runs.supervised]
    rows: list[GridRow] = []
    for key, rule in FINDINGS.items():
        checks = [rule.checks(cells) for cells in systems]
        if any(checks):
            finding = load_paper().findings[key]
            quoted = Entry(finding.evidence, kind="quoted")
            outcomes = [
                _finding_entry(of_system, rule.needs, cells.is_partial, rule.caveats(cells))
                for of_system, cells in zip(checks, systems, strict=True)
            ]
            rows.append(([finding.claim], [Entry(rule.rule, kind="muted"), quoted, *outcomes]))
    caption = "Whether each finding of Marchisio et al. holds here. The rules are ours, not the paper's."
    caption += " Brackets give 95% intervals. A check is undecided if its interval allows either answer."
    if any(cells.is_partial for cells in systems):
        caption += " Some cells have no score, so the rules use only the other cells."
    if analysis.comparable.labels:
        caption += " No rule compares scores that have different BLEU signatures."
    columns = ["Rule", "The paper (quoted)", *(section.system_link(cells.runs) for cells in systems)]
    return Grid("The paper's findings", caption, ["Finding"], columns, rows, "words")


def _finding_entry(
    checks: Sequence[FindingCheck], needs: str, is_partial: bool, caveats: Sequence[str] = ()
) -> Entry:
    if not checks:
        return Entry("Not tested", details=[f"needs {needs}"], kind="untested")
    counts = Counter(check.support for check in checks)
    held, refuted = counts[Support.HOLDS], counts[Support.DOES_NOT_HOLD]
    tested = len(checks) - counts[Support.UNTESTABLE]
    details = [check.figures + (f" ({check.support})" if len(counts) > 1 else "") for check in checks]
    if not tested:
        return Entry("Cannot be tested here", details=details, kind="untested")
    details += caveats
    if tested in (held, refuted):
        where = "" if tested == len(checks) else f" in the {tested} of {len(checks)} that can be tested"
        word = ("Holds" if held else "Does not hold") + (" so far" if is_partial else "")
        return Entry(word + where, details=details, kind="yes" if held else "no")
    undecided = f", undecided in {count}" if (count := counts[Support.UNDECIDED]) else ""
    if held:
        return Entry(f"Holds in {held} of {len(checks)}{undecided}", details=details, kind="partly")
    if refuted:
        return Entry(f"Does not hold in {refuted} of {len(checks)}{undecided}", details=details, kind="no")
    return Entry("Undecided", details=details, kind="open")
