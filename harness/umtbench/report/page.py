"""The report: a first page for a results folder, and one for each system and each cell."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.published import marchisio
from umtbench.analysis.verdicts import QUESTIONS, RULE
from umtbench.common.written import INDEX
from umtbench.html.grid import Grid
from umtbench.html.heat import heat_chart
from umtbench.html.ownership import check_site
from umtbench.html.site import RenderedTable, Site
from umtbench.report import comparisons, overview, paper_tables, quoted, remarks, resources, stability
from umtbench.report.cell_page import write_cell_page
from umtbench.report.layout import Layout
from umtbench.report.study_section import study_section
from umtbench.report.system_page import write_system_page
from umtbench.results.comparable import ComparableResults, split_comparable
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import JobResult, signatures


def write_report(out: Path | str = "runs", to: Path | str | None = None) -> Path:
    """Write `index.html` and its files into `to` (by default OUT/report), and give its path."""
    folder, root = ResultsFolder.open(Path(out)), Path(to or Path(out) / "report")
    check_site(root, "report")
    return draw_report(folder, current_results(folder), root).finish("report")


def draw_report(folder: ResultsFolder, results: Sequence[JobResult], root: Path) -> Site:
    site = Site(root)
    comparable_sets, sections = split_comparable(results), []
    for number, comparable in enumerate(comparable_sets, 1):
        prefix = f"part {number}" * (number > 1)
        if comparable.is_sweep:
            own = study_section(site, prefix, comparable, folder)
        else:
            own = _section(Layout(Evidence(folder, comparable), site, prefix))
        sections.append(_common(comparable) | own)
    stressed = not all(comparable.is_sweep for comparable in comparable_sets)
    published = [site.table(grid) for grid in quoted.quoted_tables() if stressed]
    rules = {"rule": RULE, "questions": QUESTIONS}
    site.page(INDEX, "report", sections=sections, paper=marchisio(), quoted=published, **rules)
    return site


def _section(layout: Layout) -> dict[str, object]:
    """Write a section's other pages and files, and give what the first page shows of it."""
    evidence, site = layout.evidence, layout.site
    cells = [cell.id for cell in evidence.cells]

    def tables(grids: Iterable[Grid]) -> list[RenderedTable]:
        return [site.table(grid, layout.prefix) for grid in grids if grid.rows]

    for name in evidence.jobs:
        write_cell_page(layout, name)
    heat = overview.heat_map(layout)
    bleu = [paper_tables.conditions(layout), paper_tables.datasets(layout), *paper_tables.by_test(layout)]
    corpora = resources.corpus_sizes(resources.jobs_of(evidence))
    return {
        "systems": [write_system_page(layout, runs) for runs in evidence.systems],
        "verdicts": tables([overview.verdict_table(layout, evidence.tested)]),
        "heat": site.table(heat, layout.prefix, drawn=heat_chart(heat)),
        "protocol": evidence.protocol,
        "findings": tables([overview.finding_table(layout)]),
        "bleu": tables(bleu),
        "scores": tables([comparisons.scores(layout, cells), *comparisons.paired_tests(layout, cells)]),
        "stability": tables([stability.summary(layout)]),
        "data": tables([resources.cell_sizes(layout), *resources.overlaps(evidence), corpora]),
        "cost": tables([resources.costs({runs: layout.system(runs) for runs in evidence.everyone})]),
        "hashes": tables([resources.hashes(layout)]),
    }


def _common(comparable: ComparableResults) -> dict[str, object]:
    results = comparable.results
    return {
        "comparable": comparable,
        "pending": sum(result.status == "pending" for result in results),
        "failures": [result for result in results if result.failed],
        "warnings": remarks.warnings(results),
        "commands": remarks.Provenance.of(results).commands,
        "signatures": signatures(results),
        "credits": {name: text for result in results for name, text in result.job.data.credits.items()},
    }
